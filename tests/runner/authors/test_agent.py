import json

import pytest

from mzledger_runner.episodes.iterations import texts_of
from tests.runner.runs.support import events
from tests.runner.sandbox.support import confined
from tests.runner.suites.exercises import RIGHT, in_shell

# It writes a wrong factor and a test of its own, and corrects the factor once it is told what came out.
AGENT = """
find . -type f | sort
echo '{"prompt_tokens": 7, "cost_usd": 0.5}' > "$MZLEDGER_USAGE"
if grep -q 'twice 3 gave 9' && grep -q 'twice 3 gave 9' "$1"; then
    echo FACTOR=2 > factor.sh
else
    echo 'twice() { echo $((FACTOR * $1)); }' > twice.sh
    echo FACTOR=3 > factor.sh
    echo 'echo @DONE@' > twice_test.sh
fi
"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    confined()
    monkeypatch.setenv("MZLEDGER_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    in_shell(tmp_path)
    given = ("run", "--suite", "aider:suite", "--model", "m", "--agent")
    return lambda *words, status=0: cli(*given, *words, status=status)


def test_an_agent_edits_a_copy_without_tests_and_its_changes_are_judged(run, cli, ledger, tmp_path):
    (tmp_path / "agent.sh").write_text(AGENT)
    run("sh agent.sh {prompt}")
    first, second = (texts_of(row) for row in ledger.events(contents=True) if row["kind"] == "iteration")
    assert first["reply"].split() == second["reply"].split() == ["./factor.sh", "./notes.txt", "./twice.sh"]
    kept = {name.removeprefix("candidate/"): text for name, text in second.items() if name != "reply"}
    assert kept == RIGHT
    assert ledger.views().sql("select outcome, prompt_tokens, cost_usd from episodes").fetchall() == [
        ("working", 14, 1.0)
    ]
    assert events(ledger, "start", "settings")[0]["enforced"] is False
    assert events(ledger, "iteration", "extra")[0]["command"] == ["sh", "agent.sh", "{prompt}"]
    found = json.loads(cli("rejudge", "--suite", "aider:suite", "--arm", "arms", "--format", "json").stdout)
    assert (found["judged"], found["without_reply"], found["differences"]) == (1, 1, [])


def test_an_agent_that_fails_or_changes_nothing_is_broke_and_a_link_is_not_read(run, ledger, tmp_path):
    (tmp_path / "private").write_text("FACTOR=2 # private\n")
    for command in ("true", "false", f"ln -sf {tmp_path}/private factor.sh"):
        run(command, "--iterations", 1)
    assert events(ledger, "iteration", "reason") == [
        "the agent changed none of the files that it may write",
        "the agent exited with 1",
        None,
    ]
    outcomes = ledger.views().sql("select outcome from episodes order by first_seq").fetchall()
    assert outcomes == [("broke",), ("broke",), ("disagreed",)]
    assert len(set(events(ledger, "start", "config"))) == 3
    assert "# private" not in repr(list(ledger.events(contents=True)))


def test_a_slip_is_refused_before_any_episode(run, cli, ledger):
    assert "there is no program no-such-agent" in run("no-such-agent", status=2).stderr
    assert "is not a command" in run("sh 'open", status=2).stderr
    assert "--temperature does not apply" in run("true", "--temperature", 1, status=2).stderr
    cell = ("--task", "routing", "--arm", "python-stdlib", "--model", "m")
    assert "has no working copy" in cli("run", *cell, "--agent", "true", status=2).stderr
    assert not events(ledger, "start")
