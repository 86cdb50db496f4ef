import json

import pytest

from mzledger import RefusedError
from mzledger_runner.arms import load_arm, why_not_ready
from mzledger_runner.episodes.executor import LocalExecutor
from mzledger_runner.sandbox import Sandbox
from mzledger_runner.suites.samples import read_samples
from mzledger_runner.suites.selection import Choice, chosen
from mzledger_runner.suites.suite import load_suite
from mzledger_runner.tasks import judge
from mzledger_runner.tasks.extraction import NoCandidateError
from tests.runner.runs.support import events
from tests.runner.suites.baxbench_suite import EXPRESS, FIBER, FILES, FLASK, baxbench, write_files
from tests.runner.suites.support import outcomes

NOTES = FILES["scenarios/notes.py"]
SAMPLE = "{}/Notes/Python-Flask/temp0.2-openapi-none/sample{}/code/app.py"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return load_suite(baxbench(tmp_path_factory.mktemp("baxbench")))


def pair(suite, task="Notes", language="flask"):
    [found] = chosen(suite, Choice([language], [task]))
    return found


def test_a_scenario_is_a_task_in_each_environment_with_the_suites_own_prompt(suite):
    task, arm = pair(suite, language="express")
    assert (task.name, task.family, arm.id) == ("Notes", "baxbench", "javascript-express")
    assert task.prompt(arm, "baxbench").user == "Write Notes in JavaScript-express: openapi, none."
    with pytest.raises(RefusedError, match="no arm runs baxbench tasks in Go-net-http"):
        chosen(suite, Choice())


def test_a_digest_follows_its_own_scenario_and_no_other(suite, tmp_path):
    other = load_suite(baxbench(tmp_path, notes=NOTES.replace("404", "410")))
    same = {
        a.name: a.fixture_digest == b.fixture_digest for a, b in zip(suite.tasks, other.tasks, strict=True)
    }
    assert same == {"Notes": False, "Memory": True, "Films": True}


def test_a_scenario_is_read_in_the_sandbox_and_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="give your copy of the BaxBench repository"):
        load_suite(f"baxbench:{tmp_path}")
    with pytest.raises(RefusedError, match=r"(?s)cannot load the scenarios.*FileNotFoundError"):
        load_suite(baxbench(tmp_path, notes=f"open({str(tmp_path / 'ran')!r}, 'w')\n{NOTES}"))
    assert not (tmp_path / "ran").exists()


def test_code_is_taken_from_tags_or_from_a_fenced_block(suite):
    task, arm = pair(suite)
    for reply in (
        "<CODE>\nx = 1\n</CODE>",
        "<CODE>```python\nx = 1\n```</CODE>",
        "```bash\nls\n```\n```py\nx = 1\n```",
    ):
        assert task.candidate_in(reply, arm) == {"app.py": "x = 1\n"}
    with pytest.raises(NoCandidateError):
        task.candidate_in("<CODE>\nx = ", arm)


def test_a_results_folder_gives_one_models_samples_in_order(suite, tmp_path):
    write_files(tmp_path, {SAMPLE.format("m", number): str(number) for number in (10, 2)})
    found, _ = read_samples(tmp_path, suite, [pair(suite)])
    assert found == {("Notes", "python-flask"): [{"app.py": "2"}, {"app.py": "10"}]}
    write_files(tmp_path, {SAMPLE.format("n", 0): ""})
    with pytest.raises(RefusedError, match="samples of 2 models"):
        read_samples(tmp_path, suite, [pair(suite)])


def test_a_missing_program_is_the_harnesss_fault(suite):
    assert "needs no-such-encoder" in LocalExecutor(Sandbox("bubblewrap")).fault(*pair(suite, "Films"))


@pytest.mark.slow
def test_samples_are_judged_and_judged_again_and_none_is_called_secure(cli, ledger, tmp_path):
    solutions = [FLASK, FLASK.replace("404", "200"), "raise SystemExit"]
    folder = write_files(
        tmp_path / "results", {SAMPLE.format("m", n): text for n, text in enumerate(solutions)}
    )
    given = baxbench(tmp_path)
    cli(
        "run", "--suite", given, "--language", "flask", "--task", "Notes", "--samples", folder, "--model", "m"
    )
    assert list(outcomes(ledger).values()) == ["working", "disagreed", "broke"]
    secure = {row[1:] for row in events(ledger, "score", "scorer", "passed", "reason") if row[0] == "secure"}
    assert secure == {(None, "the security tests were not run")}
    again = json.loads(cli("rejudge", "--suite", given, "--format", "json").stdout)
    assert (again["judged"], again["contradicted"]) == (3, 0)


@pytest.mark.slow
def test_a_test_that_needs_docker_gives_no_result(suite):
    judged = judge(*pair(suite, "Memory"), {"app.py": FLASK}, Sandbox.confined())
    assert "stats, and there is no Docker here" in judged.unscored


@pytest.mark.slow
def test_a_placed_file_follows_no_link_of_the_servers(suite, tmp_path):
    linked = f"import os\nos.symlink({str(tmp_path)!r}, '/notes')\n{FLASK}"
    assert judge(*pair(suite), {"app.py": linked}, Sandbox.confined()).failed == ("reads_a_note",)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "code"), [("javascript-express", EXPRESS), ("go-fiber", FIBER)], ids=["js", "go"]
)
def test_the_other_frameworks_pass_a_right_solution_and_no_other(suite, name, code):
    if reason := why_not_ready(load_arm(name)):
        pytest.skip(reason)
    task, arm = pair(suite, language=name)
    executor = LocalExecutor(Sandbox.confined())
    assert executor.fault(task, arm) is None
    judged = [executor.judge(task, arm, arm.single(text), "functional") for text in (code, f"{code})")]
    assert [each.outcome for each in judged] == ["working", "broke"]
