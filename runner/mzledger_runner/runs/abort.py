"""Gives up on an open run. What it recorded still counts."""

from mzledger import Ledger, RefusedError
from mzledger_runner.episodes.journal import Journal
from mzledger_runner.episodes.privacy import publishable
from mzledger_runner.episodes.records import declared_runs, recorded_episodes
from mzledger_runner.runs.backlog import run_lock


def abort(ledger: Ledger, reason: str, *, plan: str | None = None, run: str | None = None) -> str:
    """Close the named run, or the plan's newest open one, and return its name."""
    open_runs = {
        name: record.plan
        for name, record in declared_runs(ledger).items()
        if not record.closed and run in (None, name) and plan in (None, record.plan)
    }
    if not open_runs or not (plan or run):
        raise RefusedError("there is no such open run; give its plan, or its name with --run")
    name, plan = open_runs.popitem()
    journal = Journal(ledger)
    with run_lock(ledger, f"the plan {plan}" if plan else f"the run {name}"):
        finishes = []
        for episode in recorded_episodes(ledger, [name]):
            if episode.iterations or episode.is_settled:
                continue
            # A cell that never got a reply may be tried in a later run. One that did keeps it, and may not.
            finish = episode.key | {
                "kind": "finish",
                "ended_by": "harness_error",
                "reason": "the run was aborted",
            }
            if reply := journal.unchecked_reply(episode.key):
                finish["artefacts"] = {"reply": publishable(reply.text) if reply.files else reply.text}
            finishes.append(finish)
        journal.append(*finishes, {"kind": "close", "run": name, "status": "aborted", "reason": reason})
    return name
