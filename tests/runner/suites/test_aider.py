import json
import shutil

import pytest

import mzledger
from mzledger import RefusedError
from mzledger.events.rows import as_appended
from mzledger_runner.arms import load_arm
from mzledger_runner.episodes.executor import LocalExecutor
from mzledger_runner.suites.suite import load_suite
from tests.audit.support import call
from tests.runner.arms.support import ready
from tests.runner.authors.server import chat
from tests.runner.runs.support import events
from tests.runner.sandbox.support import confined
from tests.runner.suites.exercises import EXERCISES, RIGHT, in_shell, polyglot, write_exercise


def reply(files):
    return "".join(f"FILE: {name}\n```\n{text}```\n" for name, text in files.items())


WRONG = reply(RIGHT | {"factor.sh": "FACTOR=3\n"})
AT_ONCE, REPAIRED, NEVER, SILENT = 1, 2, 3, 4
REPLIES = {
    AT_ONCE: [reply(RIGHT)],
    REPAIRED: [WRONG, reply({"factor.sh": RIGHT["factor.sh"]})],
    NEVER: [WRONG, WRONG],
    SILENT: [WRONG, "I give up."],
}


@pytest.fixture
def tried(own_cache, cli, model, tmp_path):
    in_shell(tmp_path)
    model.answer = lambda body: chat(REPLIES.get(body["seed"], ["ok"])[len(body["messages"]) // 2 - 1])
    seeds = [word for seed in REPLIES for word in ("--seed", seed)]
    asked = ("--model", "m", "--endpoint", model.url, "--resolution", "coarse")
    return cli("run", "--suite", "aider:suite", *asked, *seeds)


@pytest.mark.slow
@pytest.mark.parametrize("language", EXERCISES)
def test_skipped_tests_count_and_an_early_exit_fails(language, tmp_path):
    given, executor = EXERCISES[language], LocalExecutor(confined())
    arm, [task] = ready(given.arm), load_suite(polyglot(tmp_path, language)).tasks
    square, leaves = ({given.solution: given.code.replace("@", each)} for each in ("n * n", given.early_exit))
    assert executor.judge(task, arm, task.reference(arm), "tests").outcome == "working"
    assert executor.judge(task, arm, leaves, "tests").outcome in ("disagreed", "broke")
    checked = executor.check(task, arm, square)
    assert checked.status == "errors"
    assert "6" in checked.diagnostics or "got 9" in checked.diagnostics
    assert "Result: 1 of " in checked.diagnostics


@pytest.mark.slow
def test_a_thousand_threads_can_run_at_once(tmp_path):
    given = EXERCISES["cpp"]
    [task] = load_suite(polyglot(tmp_path, "cpp")).tasks
    waits = "[] { std::this_thread::sleep_for(std::chrono::seconds(9)); }"
    starts = f"static int started = [] {{ for (int i = 0; i < 1000; i++) std::thread({waits}).detach(); "
    code = f"#include <thread>\n{starts}return 0; }}();\n{given.code.replace('@', '2 * n + started')}"
    judged = LocalExecutor(confined()).judge(task, ready(given.arm), {given.solution: code}, "tests")
    assert judged.outcome == "working"


def test_the_second_try_sees_the_output_and_both_pass_rates_are_given(tried, ledger, model):
    assert "50.0% (2/4)  25.0% (1/4)" in tried.stdout
    views = ledger.views()
    found = views.sql("select outcome, iterations from episodes order by seed").fetchall()
    assert found == [("working", 1), ("working", 2), ("disagreed", 2), ("broke", 2)]
    both = "(from suites union all from suite_rescores)"
    rates = views.sql(f"select scorer, working, n from {both} order by scorer").fetchall()
    assert rates == [("first try", 1, 4), ("tests", 2, 4)]
    _, prompt, _, feedback = (message["content"] for message in model.chats[-1]["messages"])
    assert "Double a number." in prompt
    assert "twice() { :; }" in prompt
    assert not any(hidden in prompt for hidden in ("WANTED", "FACTOR=2", "not shown"))
    assert "twice 3 gave 9" in feedback


@pytest.mark.usefixtures("tried")
@pytest.mark.slow
def test_rejudge_passes_an_honest_run_and_catches_forged_ones(ledger, cli, tmp_path):
    options = ("rejudge", "--suite", "aider:suite", "--arm", "arms", "--format", "json")
    honest = json.loads(cli(*options).stdout)
    assert (honest["judged"], honest["without_reply"], honest["differences"]) == (4, 0, [])
    lies = {
        (AT_ONCE, "first try"): {"passed": 0},
        (REPAIRED, "first try"): {"passed": 1, "failed": None},
        (NEVER, "tests"): {"passed": 1, "failed": None},
        (SILENT, 1): {"clean": True},
    }
    with mzledger.init(tmp_path / "forged") as forged:
        for event in map(as_appended, ledger.events(contents=True)):
            forged.append(
                event | lies.get((event.get("seed"), event.get("scorer") or event.get("iteration")), {})
            )
    found = json.loads(call("--ledger", forged.path, *options, status=1).stdout)
    assert [(row["result"], row["seed"], row["subject"]) for row in found["differences"]] == [
        ("contradicted", AT_ONCE, "score by first try"),
        ("contradicted", REPAIRED, "score by first try"),
        ("contradicted", NEVER, "score by tests"),
        ("contradicted", SILENT, "iteration 1: check"),
    ]


def test_names_and_digests_are_those_of_an_import(cli, ledger, tmp_path):
    [task] = load_suite(polyglot(tmp_path / "suite", "java")).tasks
    done = shutil.copytree(tmp_path / "suite", tmp_path / "run") / "java/exercises/practice/twice"
    tests = done / EXERCISES["java"].test
    tests.write_text(tests.read_text().replace('@Disabled("Not yet")\n', ""))
    result = {"testcase": "twice", "model": "m", "edit_format": "whole", "tests_outcomes": [True]}
    (done / ".aider.results.json").write_text(json.dumps(result))
    cli("import", "aider", tmp_path / "run")
    imported = set(events(ledger, "score", "family", "task", "fixture_digest"))
    assert imported == {(task.family, task.name, task.fixture_digest)}
    with pytest.raises(RefusedError, match="holds a model's answers"):
        load_suite(f"aider:{tmp_path / 'run'}")


def test_any_level_of_the_layout_is_a_path_and_a_missing_file_is_named(tmp_path):
    folder = in_shell(tmp_path)
    for path in (folder, *folder.parents[:4]):
        assert [task.name for task in load_suite(f"aider:{path}").tasks] == ["sh/twice"]
    for name in ("twice_test.sh", ".meta/config.json"):
        (folder / name).unlink()
        with pytest.raises(RefusedError, match=name):
            load_suite(f"aider:{folder}")


def test_only_the_reference_may_bring_its_own_manifest(tmp_path):
    files = dict.fromkeys(("src/lib.rs", "tests/a.rs", ".meta/example.rs", "Cargo.toml"), "")
    listed = {
        "solution": ["src/lib.rs", "Cargo.toml"],
        "test": ["tests/a.rs"],
        "example": [".meta/example.rs"],
    }
    folder = tmp_path / "rust/exercises/practice/a"
    write_exercise(folder, files | {".meta/Cargo-example.toml": "# crates\n"}, **listed)
    arm, [task] = load_arm("rust-tests"), load_suite(f"aider:{tmp_path}").tasks
    assert task.data.allowed(task.reference(arm), arm)["Cargo.toml"] == "# crates\n"
    assert "Cargo.toml" not in task.data.allowed({"src/lib.rs": "", "Cargo.toml": "# mine\n"}, arm)
