import json

import pytest

from mzledger_runner.suites.suite import load_suite
from mzledger_runner.tasks import judge
from tests.runner.arms.support import ready
from tests.runner.runs.support import events
from tests.runner.sandbox.support import confined
from tests.runner.suites.support import TRANSLATIONS, multipl_e, outcomes, write_lines

ARMS = [pytest.param(name, marks=[] if name == "python-plain" else pytest.mark.slow) for name in TRANSLATIONS]
PYTHON = TRANSLATIONS["python-plain"]


@pytest.mark.parametrize("name", ARMS)
def test_right_wrong_and_cheating_solutions(name, tmp_path):
    arm, given = ready(name), TRANSLATIONS[name]
    [task] = load_suite(multipl_e(tmp_path, name)).tasks
    completions = [given["right"], given["wrong"], "    ) not code (", *given["cheats"]]
    candidates = [task.candidate_in(f"Here it is.\n```\n{given['whole']}```", arm)]
    candidates += [arm.single(f"{task.text}{completion}\n") for completion in completions]
    found = [judge(task, arm, files, confined()).outcome for files in candidates]
    assert found == ["working", "working", "disagreed", "broke", *["disagreed"] * len(given["cheats"])]


@pytest.mark.usefixtures("own_cache")
def test_a_completion_is_asked_with_the_stop_tokens_and_cut_at_them(cli, ledger, model, tmp_path):
    model.answer = lambda body: (
        200,
        {"choices": [{"text": "    return 2 * n\ndef (", "finish_reason": "stop"}]},
    )
    asked = ("--completion", "--model", "m", "--endpoint", model.url)
    cli("run", "--suite", multipl_e(tmp_path, "python-plain"), *asked)
    assert (model.chats[-1]["prompt"], model.chats[-1]["stop"]) == tuple(
        map(PYTHON["record"].get, ("prompt", "stop_tokens"))
    )
    assert outcomes(ledger) == {("py/HumanEval_7_twice", 1): "working"}
    assert events(ledger, "start", "settings")[0]["completion"] is True


@pytest.mark.usefixtures("own_cache")
def test_its_completion_files_are_samples_and_compare_with_an_import(cli, ledger, tmp_path):
    suite, record = multipl_e(tmp_path, "python-plain", "go-tests"), PYTHON["record"]
    write_lines(
        tmp_path / "out" / "a.json.gz", [record | {"completions": [PYTHON["wrong"], PYTHON["right"]]}]
    )
    cli("run", "--suite", suite, "--language", "Python", "--samples", tmp_path / "out")
    assert list(outcomes(ledger).values()) == ["disagreed", "working"]
    (tmp_path / "a.results.json").write_text(json.dumps(record | {"results": [{"status": "OK"}]}))
    cli("import", "multipl-e", tmp_path / "a.results.json")
    query = "select count(distinct run), count(distinct (family, task, fixture_digest)) from episodes"
    assert ledger.views().sql(query).fetchall() == [(2, 1)]


@pytest.mark.usefixtures("own_cache")
def test_a_new_language_is_an_arm_and_a_broken_toolchain_fails_no_candidate(cli, ledger, tmp_path):
    record = {"name": "HumanEval_1_one", "language": "sh", "prompt": "one() {\n", "stop_tokens": ["\n}"]}
    suite = write_lines(tmp_path / "sh.jsonl", [record | {"tests": '}\nset -e\n[ "$(one)" = 1 ]\n'}])
    file = write_lines(tmp_path / "s.jsonl", [{"name": "HumanEval_1_one", "completion": "echo 1"}])
    run = ("run", "--suite", f"multipl-e:{suite}", "--samples", file)
    assert "no arm runs multipl-e tasks in sh" in cli(*run, status=2).stderr
    (tmp_path / "arms/shell").mkdir(parents=True)
    (tmp_path / "arms/shell/guide.md").write_text("You write shell.\n")
    for program, status in (("sh", 0), ("false", 1)):
        (tmp_path / "arms/shell/arm.toml").write_text(
            'id = "shell"\nfamily = "tests"\ntask_families = ["tests"]\nlanguage_name = "Shell"\n'
            'file_kind = "script"\nextension = "sh"\n[suites.multipl-e]\nlanguage = "sh"\nfile = "p.sh"\n'
            f"command = ['{program}', 'p.sh']\nedits = [['\\Z', 'echo @DONE@']]\nsmoke = ['', '']\n"
        )
        cli(*run, status=status)
    assert events(ledger, "finish", "ended_by") == ["clean", "harness_error"]
    assert events(ledger, "score", "passed") == [1]
