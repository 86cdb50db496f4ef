import json
import shutil

import pytest

from mzledger import RefusedError, plans
from tests.runner.arms.support import write_arm
from tests.runner.authors.server import chat, fenced
from tests.runner.runs.support import events
from tests.runner.suites.exercises import in_shell
from tests.runner.suites.support import HALF, PROBLEMS, evalplus, multipl_e, outcomes, samples, write_lines

pytestmark = pytest.mark.usefixtures("own_cache")
RIGHT, WRONG = ("HumanEval/0", "    return n / 2"), ("HumanEval/0", "    return n")


def register(ledger, *entries, models=("m",), **family):
    plan = {"name": "p", "commit": "c1", "resolution": "smoke", "models": [*models], "seeds": [1, 2]}
    plans.register(ledger, plan | {"headline_model": models[0], "family": [{"tasks": [*entries]} | family]})
    return plans.registered(ledger.views(), "p").plan


def test_samples_take_seeds_in_order_and_a_task_with_none_is_not_run(cli, ledger, tmp_path):
    run = ("run", "--suite", evalplus(tmp_path), "--samples", samples(tmp_path, WRONG, RIGHT))
    first, again = (cli(*run, "--model", "m", "--resolution", "coarse") for _ in range(2))
    assert "Nothing is left to do" in again.stderr
    assert "No sample was given for 1 cell" in again.stderr
    assert first.stdout == again.stdout
    assert list(outcomes(ledger).values()) == ["disagreed", "working", "not_run"]
    assert ledger.views().sql("select citable, status, not_run from runs").fetchall() == [
        (True, "completed", 1)
    ]
    assert {(each["sampling"], each["enforced"]) for each in events(ledger, "start", "settings")} == {
        (None, False)
    }
    cli("verify")


def test_the_closing_table_gives_each_scorers_mean_over_tasks(cli, model, tmp_path):
    base_only, words = ("HumanEval/0", "    return n // 2"), ("HumanEval/1", "    return text.split()")
    run = ("run", "--suite", evalplus(tmp_path), "--model", "m")
    judged = (*run, "--samples", samples(tmp_path, base_only, WRONG, words), "--run", "r")
    assert "50.0% (1/3)  75.0% (2/3)" in cli(*judged).stdout
    [row] = json.loads(cli(*judged, "--format", "json").stdout)
    assert (row["plus"], row["base"], row["working"]) == (0.5, 0.75, 1)
    model.answer = lambda body: (
        fenced(f"{HALF}{RIGHT[1]}\n") if HALF in body["messages"][-1]["content"] else chat("")
    )
    assert "50.0% (1/2)  50.0% (1/2)" in cli(*run, "--endpoint", model.url).stdout


def test_a_sample_that_is_no_program_is_broke_and_never_left_out(cli, ledger, tmp_path):
    odd = [
        ("HumanEval/0", text) for text in ("    return '\ud800", "\0", "(" * 5000, "#" * 5 * 2**20 + "\n(")
    ]
    cli(
        "run",
        "--suite",
        evalplus(tmp_path),
        "--first",
        1,
        "--samples",
        samples(tmp_path, *odd),
    )
    assert events(ledger, "score", "broke") == [True] * 2 * len(odd)


def test_a_run_is_never_resumed_with_other_samples(cli, tmp_path):
    run = ("run", "--suite", evalplus(tmp_path), "--run", "r", "--samples")
    cli(*run, samples(tmp_path, WRONG))
    for others in ([RIGHT], [WRONG, ("HumanEval/1", "    pass")]):
        assert "was given other samples" in cli(*run, samples(tmp_path, *others), status=2).stderr


def test_a_plan_closes_once_each_models_samples_are_in_though_some_are_missing(cli, ledger, tmp_path):
    register(ledger, {"suite": evalplus(tmp_path), "first": 1}, models=["a", "b"])
    run = ("run", "p", "--samples", samples(tmp_path, RIGHT), "--model")
    assert "a part of evalplus/humaneval (1 of 2 tasks)" in cli(*run, "a").stderr
    assert "The run p is complete" in cli(*run, "b").stderr


def test_aborting_does_not_blame_the_harness_for_a_missing_sample(cli, ledger, tmp_path):
    register(ledger, {"suite": evalplus(tmp_path), "first": 1}, models=["a", "b"])
    cli("run", "p", "--samples", samples(tmp_path, RIGHT), "--model", "a")
    cli("run", "p", "--abort", "b has no samples")
    assert events(ledger, "finish", "ended_by") == ["clean"]


def test_samples_for_another_version_are_judged_on_request_and_results_beside_them_never(
    cli, ledger, tmp_path
):
    folder = tmp_path / "out"
    samples(folder, ("HumanEval/7", ""), RIGHT, ("HumanEval/8", ""))
    write_lines(folder / "samples.raw.jsonl", [{"task_id": RIGHT[0], "solution": "Sure!"}])
    write_lines(folder / "samples_eval_results.json", [{"eval": {}}])
    write_lines(folder / "HumanEval_0.results.json.gz", [{"name": RIGHT[0], "results": []}])
    run = ("run", "--suite", evalplus(tmp_path), "--samples")
    assert "`mzledger import`" in cli(*run, folder / "samples_eval_results.json", status=2).stderr
    refusal = cli(*run, folder, status=2).stderr
    assert all(words in refusal for words in ("line 1", "lacks 2 of the tasks", "--skip-unknown"))
    assert "2 tasks that the suite lacks" in cli(*run, folder, "--skip-unknown").stderr
    assert events(ledger, "score", "scorer", "passed") == [("plus", 2), ("base", 1)]


def test_some_of_the_languages_are_a_part_in_a_plan_too(cli, ledger, tmp_path):
    suite = multipl_e(tmp_path, "python-plain", "rust-tests")
    register(ledger, {"suite": suite, "languages": ["python"]})
    assert "(1 of 2 tasks)" in cli("run", "p", "--dry").stderr
    whole = {"name": "whole", "commit": "c1", "resolution": "smoke", "models": ["m"], "seeds": [1, 2]}
    plans.register(ledger, whole | {"family": [{"tasks": [{"suite": suite}]}]})
    assert "a part" not in cli("run", "whole", "--dry").stderr


def test_a_folder_inside_a_clone_is_a_part(cli, tmp_path):
    exercise = in_shell(tmp_path)
    shutil.copytree(exercise, exercise.with_name("again"))
    run = ("run", "--replay-references", "--dry", "--suite")
    assert "a part of aider/polyglot (1 of 2 tasks)" in cli(*run, f"aider:{exercise}").stderr
    assert "a part" not in cli(*run, "aider:suite").stderr


def test_a_suites_code_never_runs_outside_the_sandbox(cli, ledger, tmp_path):
    run = ("run", "--suite", evalplus(tmp_path), "--first", 1, "--replay-references", "--run", "r")
    assert "only in the sandbox" in cli(*run, "--no-sandbox", status=2).stderr
    assert not events(ledger, "run")
    cli(*run)
    assert "only in the sandbox" in cli("rescore", "r", "--scorer", "again", "--no-sandbox", status=2).stderr


def test_setup_installs_what_is_missing_once(cli, ledger, tmp_path):
    log, keys = tmp_path / "log", {"family": "tests", "task_families": ["tests"], "check": None}
    arm = write_arm(tmp_path / "own", setup=["sh", "-c", f"echo >> {log}"], extension="py", **keys)
    with (arm / "arm.toml").open("a") as file:
        file.write('[suites.evalplus]\nlanguage = "python"\n')
    run = ("run", "--suite", evalplus(tmp_path), "--arm", arm, "--first", 1, "--replay-references")
    assert "mzledger arms setup mine" in cli(*run, status=2).stderr
    assert not events(ledger, "run")
    for _ in range(2):
        cli(*run, "--setup")
    assert (log.read_text(), events(ledger, "finish", "ended_by")) == ("\n", ["clean"] * 2)


def test_a_model_is_asked_once_and_greedily_and_a_part_says_that_it_is_one(cli, ledger, model, tmp_path):
    model.answer = lambda body: fenced(f"{HALF}{RIGHT[1]}\n")
    run = ("run", "--suite", evalplus(tmp_path), "--model", "m", "--endpoint", model.url)
    assert "a part of evalplus/humaneval (1 of 2 tasks)" in cli(*run, "--first", 1).stderr
    assert (model.chats[-1]["temperature"], HALF in model.chats[-1]["messages"][-1]["content"]) == (0, True)
    [(config, tags)] = events(ledger, "start", "config", "tags")
    assert (config[:5], dict(tags)) == ("part-", {"part": "1 of 2 tasks"})
    assert events(ledger, "score", "scorer", "passed") == [("plus", 2), ("base", 1)]
    cli(*run)
    assert [config.startswith("part-") for config in events(ledger, "start", "config")] == [
        True,
        False,
        False,
    ]
    assert len(events(ledger, "iteration")) == 3


def test_a_planned_suite_runs_from_a_moved_copy_and_is_rescored(cli, ledger, tmp_path):
    plan = register(ledger, {"suite": evalplus(tmp_path), "tasks": ["HumanEval/0"]})
    [family] = plan.families
    assert (family.name, family.arm_names, family.scorer, family.gating) == (
        "evalplus/humaneval",
        ["python-plain"],
        "plus",
        False,
    )
    run = ("run", "p", "--samples", samples(tmp_path, RIGHT))
    moved = shutil.move(tmp_path / "HumanEvalPlus.jsonl.gz", tmp_path / "moved.gz")
    evalplus(tmp_path, PROBLEMS[:1])
    assert "as it was registered" in cli(*run, status=2).stderr
    cli(*run, "--suite", f"evalplus:{moved}")
    assert outcomes(ledger) == {("HumanEval/0", 1): "working", ("HumanEval/0", 2): "not_run"}
    assert events(ledger, "start", "config")[0].startswith("part-")
    cli("rescore", "p", "--scorer", "again", "--suite", f"evalplus:{moved}")
    assert events(ledger, "score", "scorer", "passed") == [("plus", 2), ("base", 1), ("again", 2)]


def test_a_run_outside_a_plan_is_rescored_from_the_copy_that_it_used(cli, ledger, tmp_path):
    cli(
        "run",
        "--suite",
        evalplus(tmp_path),
        "--replay-references",
        "--task",
        "humaneval/1",
        "--run",
        "r",
    )
    cli("rescore", "r", "--scorer", "again", "--judge", "base")
    assert events(ledger, "score", "scorer", "passed")[-1] == ("again", 1)


def test_a_plan_has_a_family_for_each_language_and_none_of_them_gates(ledger, tmp_path):
    entry = {"suite": multipl_e(tmp_path, "python-plain", "rust-tests")}
    with pytest.raises(RefusedError, match="never gates"):
        register(ledger, entry | {"languages": ["rust"]}, name="mine", gating=True, subject="rust-tests")
    plan = register(ledger, entry, name="mine", completion=True)
    found = [(family.name, family.arm_names, family.completion) for family in plan.families]
    assert found == [("mine/py", ["python-plain"], True), ("mine/rs", ["rust-tests"], True)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--suite HumanEvalPlus.jsonl.gz --replay-references", "FORMAT is one of"),
        ("--suite evalplus:absent.jsonl --replay-references", "absent.jsonl does not exist"),
        ("--suite evalplus:samples.jsonl --replay-references", "line 1 is not an EvalPlus task"),
        ("--suite evalplus:cut.gz --replay-references", "cannot read"),
        ("--suite multipl-e:HumanEvalPlus.jsonl.gz --replay-references", "is not a MultiPL-E problem"),
        ("--suite evalplus:. --replay-references --task HumanEval/9", "no task 'HumanEval/9'"),
        ("--suite evalplus:. --replay-references --language go", "no task in go, only in Python"),
        ("--suite evalplus:. --replay-references --arm go", "the arm go runs none"),
        ("--suite evalplus:. --samples unknown.jsonl", "unknown.jsonl line 1: there is no task 'Mbpp/2'"),
        ("--suite evalplus:. --samples HumanEvalPlus.jsonl.gz", 'needs text in "solution" or "completion"'),
        ("--suite evalplus:. --samples samples.jsonl --seed 3", "--seed does not apply"),
        ("--suite evalplus:. --samples unknown.jsonl --skip-unknown", "there is no task 'Mbpp/2'"),
        ("--suite evalplus:. --samples samples.jsonl --omit seed", "--omit does not apply"),
        ("--suite evalplus:. --setup --scheduler unused", "on each worker's machine"),
        ("--suite evalplus:. --agent true", "--agent needs --model"),
        ("--suite evalplus:.", "say who answers"),
        ("--samples samples.jsonl", "--samples needs --suite"),
        ("--suite multipl-e:prompts --language py --replay-references", "has no reference solution"),
        ("--suite multipl-e:prompts --language go --samples go.jsonl", "the arm go-tests "),
    ],
)
def test_bad_input_is_refused_before_any_episode(cli, ledger, tmp_path, words, message):
    evalplus(tmp_path)
    samples(tmp_path, RIGHT)
    multipl_e(tmp_path, "python-plain", "go-tests")
    write_lines(tmp_path / "unknown.jsonl", [{"task_id": "Mbpp/2", "solution": ""}])
    write_lines(tmp_path / "go.jsonl", [{"name": "HumanEval_7_twice", "completion": ""}])
    (tmp_path / "cut.gz").write_bytes((tmp_path / "HumanEvalPlus.jsonl.gz").read_bytes()[:-20])
    result = cli("run", *words.split(), status=2)
    assert message in result.stderr
    assert not events(ledger, "run")
