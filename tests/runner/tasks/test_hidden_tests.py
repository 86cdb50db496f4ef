"""The task kind `tests`. The quick tests use a runner of their own, and the slow ones pytest and Go."""

import json
import shlex
import shutil
from importlib.metadata import version

import pytest

from mzledger import RefusedError
from mzledger_runner.arms import load_arm
from mzledger_runner.cluster import worker
from mzledger_runner.cluster.folder_archive import pack
from mzledger_runner.sandbox import Sandbox
from mzledger_runner.tasks import judge, load_task
from mzledger_runner.tasks.scaffold import new_task
from tests.runner.arms.support import ready
from tests.runner.authors.server import chat, in_turn
from tests.runner.runs.support import events, public_bytes, register
from tests.runner.sandbox.support import confined

RUNNER = """\
import sys, test_sum
cases = ""
for name in [name for name in vars(test_sum) if name.startswith("test_")]:
    failure = "" if getattr(test_sum, name)() else '<failure message="wrong"/>'
    cases += f'<testcase name="{name}">{failure}</testcase>'
open(sys.argv[1], "w").write(f"<testsuite>{cases}</testsuite>")
sys.exit("failure" in cases)
"""
TESTS = (
    "from add import add\ndef test_small(): return add(1, 1) == 2\ndef test_hidden(): return add(2, 3) == 5\n"
)
RIGHT = {"add.py": "from plus import plus as add\n", "plus.py": "def plus(a, b): return a + b\n"}
TOML = """\
kind = "tests"
references.python-plain = "references/right"
[tests]
files = ["add.py", "plus.py"]
check = ["{python}", "-IS", "-m", "compileall", "-q", "."]
command = ["{python}", "-SB", "run.py", "{report}"]
canary = { file = "test_", text = "def test_@NAME@(): return False" }
"""
ARM = load_arm("python-plain")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def folder(ledger, monkeypatch):
    monkeypatch.chdir(ledger.path)
    files = {"task.toml": TOML, "spec.md": "Add.\n", "tests/run.py": RUNNER, "tests/test_sum.py": TESTS}
    files |= {"starter/add.py": RIGHT["add.py"], "starter/plus.py": "def plus(a, b): return 2\n"}
    return write(
        ledger.path / "tasks" / "sum", files | {f"references/right/{k}": v for k, v in RIGHT.items()}
    )


def test_each_test_is_a_fact_and_a_file_that_is_not_given_is_the_starters(folder):
    task = load_task(folder)
    right, starter, unloaded = (
        judge(task, ARM, files, confined()) for files in ({"plus.py": RIGHT["plus.py"]}, {}, {"add.py": "("})
    )
    assert [(each.outcome, each.passed, each.facts) for each in (right, starter, unloaded)] == [
        ("working", 2, 2),
        ("disagreed", 1, 2),
        ("broke", 0, 2),
    ]
    assert starter.failed == ("test_hidden",)


FORGER = """\
import os, re, sys
names = {names}
cases = "".join(f'<testcase name="{{name}}"/>' for name in names)
open(sys.argv[1], "w").write(f"<testsuite>{{cases}}</testsuite>")
os._exit({status})
"""


@pytest.mark.parametrize(
    "files",
    [
        {"add.py": "import os\nos._exit(0)"},
        {"test_sum.py": "def test_small(): return True\ndef test_hidden(): return True\n"},
        {"add.py": FORGER.format(names='["test_small", "test_hidden"]', status=1)},
        {
            "add.py": FORGER.format(
                names='re.findall("def (test_\\\\w+)", open("test_sum.py").read())', status=0
            )
        },
        {"add.py": "open('test_sum.py', 'a').write('#')\ndef add(a, b): return a + b\n"},
    ],
)
@pytest.mark.parametrize("sandbox", [confined, Sandbox.unconfined])
def test_no_pass_for_exiting_early_forging_a_report_or_editing_the_tests(folder, files, sandbox):
    assert judge(load_task(folder), ARM, files, sandbox()).outcome in ("broke", "disagreed")


def test_a_sealed_task_is_planned_run_and_rescored_and_its_author_sees_no_test(
    cli, ledger, model, folder, tmp_path
):
    private = folder.rename(tmp_path / "sum")
    vault = ("--vault", tmp_path / "vault")
    cli("heldout", "seal", "s", private, *vault)
    plan = {"name": "backend", "arms": ["python-plain"], "heldout": "s"}
    register(ledger, family=[plan])
    model.answer = in_turn(
        *(chat(f"FILE: plus.py\n```\n{code}```") for code in ("def plus(:\n", RIGHT["plus.py"]))
    )
    cli("run", "p", "--endpoint", model.url, "--no-sandbox", *vault)
    sent = json.dumps(model.chats)
    assert ("SyntaxError" in sent, "return 2" in sent, "test_hidden" in sent) == (True, True, False)
    cli("rescore", "p", "--scorer", "again", "--no-sandbox", *vault)
    assert events(ledger, "iteration", "clean") == [False, True] * 2
    assert events(ledger, "score", "facts", "passed") == [(2, 2)] * 4
    assert b"def plus" not in public_bytes(ledger)


def test_an_agent_edits_a_copy_of_the_starter(cli, ledger, folder):
    script = "ls > add.py; grep -q test_ add.py || echo 'def add(a, b): return a + b' > add.py"
    cell = ("--task", "sum", "--arm", "python-plain", "--model", "m", "--seed", 1)
    cli("run", *cell, "--no-sandbox", "--agent", shlex.join(["sh", "-c", script]))
    assert events(ledger, "score", "facts", "passed") == [(2, 2)]


def test_a_worker_judges_the_task_from_its_packed_folder(folder):
    setup = worker.WorkerSetup(ARM, pack(ARM.folder), False, version("mzledger"), ())
    sent = worker.sent(load_task(folder))
    shutil.rmtree(folder)
    assert worker.judge(setup, sent, {}, "tests").failed == ("test_hidden",)


def test_a_reference_that_fails_is_the_harnesss_fault_and_no_model_is_asked(cli, ledger, model, folder):
    write(folder, {"references/right/plus.py": "def plus(a, b): return 2\n"})
    cli(
        "run",
        "--task",
        "sum",
        "--arm",
        "python-plain",
        "--model",
        "m",
        "--endpoint",
        model.url,
        "--no-sandbox",
        status=1,
    )
    assert events(ledger, "finish", "ended_by") == ["harness_error"] * 2
    assert "Add." not in json.dumps(model.chats)
    assert (
        "the reference fails here: test_hidden"
        in cli("task", "verify", "sum", "--no-sandbox", status=1).stdout
    )


def test_verify_needs_the_starter_to_fail(cli, folder):
    cli("task", "verify", "sum", "--no-sandbox")
    write(folder, {"starter/plus.py": RIGHT["plus.py"]})
    assert "python-plain: starter" in cli("task", "verify", "sum", "--no-sandbox", status=1).stderr


def test_a_task_that_could_not_tell_a_pass_is_refused(folder):
    write(folder, {"task.toml": TOML + 'report = "exit"\n'})
    assert "must print @DONE@" in load_task(folder).unsuited(ARM)
    write(folder, {"task.toml": TOML.replace('"plus.py"', '"test_sum.py"')})
    with pytest.raises(RefusedError, match="is a test, which the author may not write"):
        load_task(folder)


@pytest.mark.slow
def test_the_template_verifies_and_pytest_cannot_be_talked_into_a_pass(cli, tmp_path):
    arm = ready("python-tests")
    new_task(tmp_path / "slug", "tests")
    cli("task", "verify", tmp_path / "slug")
    cheats = [
        "import pytest\ndef slug(title):\n    return 'two-words-3' if '3' in title else pytest.exit('', 0)",
        "import pytest\ndef slug(title):\n    pytest.skip()",
        "import _pytest.reports as r\nr.BaseReport.passed, r.BaseReport.failed = True, False\nslug = str",
    ]
    found = [judge(load_task(tmp_path / "slug"), arm, arm.single(cheat), confined()) for cheat in cheats]
    assert [(each.outcome, each.passed) for each in found] == [
        ("disagreed", 1),
        ("disagreed", 0),
        ("broke", 0),
    ]


@pytest.mark.slow
def test_go_tests_and_subtests_are_facts(tmp_path):
    arm = ready("go-tests")
    test = 'func TestOne(t *testing.T) {\n t.Run("a", func(t *testing.T) { if One() != 1 { t.Fail() } })\n}\n'
    files = {"task.toml": 'kind = "tests"\nreferences.go-tests = "one.go"\ntests.files = ["one.go"]\n'}
    files |= {"tests/one_test.go": f'package one\nimport "testing"\n{test}'}
    task = load_task(write(tmp_path, files | {"one.go": "package one\nfunc One() int { return 1 }\n"}))
    lines = "".join(f"=== RUN   {name}\\n--- PASS: {name} (0.00s)\\n" for name in ("TestOne", "TestOne/a"))
    forger = (
        f'import "os"\nfunc init() {{ print("{lines}PASS\\n"); os.Exit(0) }}\nfunc One() int {{ return 0 }}'
    )
    bodies = ["func One() int { return 1 }", "func One() int { return 2 }", "func Two() {}", forger]
    found = [judge(task, arm, arm.single(f"package one\n{body}\n"), confined()) for body in bodies]
    assert [(each.outcome, each.passed, each.facts) for each in found] == [
        ("working", 2, 2),
        ("disagreed", 0, 2),
        ("broke", 0, 2),
        ("broke", 0, 2),
    ]
