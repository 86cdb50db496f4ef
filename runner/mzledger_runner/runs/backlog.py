"""What is left of a grid, and the run to do it in. It is read from the ledger each time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

from blake3 import blake3

from mzledger import Ledger, RefusedError
from mzledger.events import may_retry
from mzledger.harness import locked
from mzledger.plans import Cell
from mzledger_runner.episodes.assignment import Assignment, cell_name
from mzledger_runner.episodes.journal import Journal
from mzledger_runner.episodes.records import EpisodeRecord, RunRecord, declared_runs, recorded_episodes
from mzledger_runner.runs.grid import Grid
from mzledger_runner.runs.provenance import Provenance


@dataclass(frozen=True)
class Work:
    assignment: Assignment
    attempt: int = 1
    record: EpisodeRecord | None = None
    """Of the episode to resume."""


@dataclass(frozen=True)
class Backlog:
    run: str
    existing: RunRecord | None
    work: list[Work]
    """Episodes to resume, then new cells, then retries."""
    elsewhere: list[EpisodeRecord]
    """Under way in another run, or driven by an outside agent."""
    episodes: list[EpisodeRecord]
    """All that the plan's runs, or this run, hold so far."""

    def work_of(self, models: Collection[str]) -> list[Work]:
        return [each for each in self.work if each.assignment.cell.model in models]


def backlog_of(ledger: Ledger, grid: Grid, name: str | None = None) -> Backlog:
    runs = declared_runs(ledger)
    plan = grid.plan.name if grid.plan else None
    related = [run for run, record in runs.items() if plan and record.plan == plan]
    name = name or next((run for run in reversed(related) if not runs[run].closed), None)
    name = name or _unused_name(ledger, plan or f"{grid.resolution}-{datetime.now(UTC):%Y%m%d-%H%M%S}", runs)
    episodes = recorded_episodes(ledger, {*related, name})
    existing = runs.get(name)
    is_another = existing and (existing.plan != plan or (not plan and existing.resolution != grid.resolution))
    if is_another if existing else any(e.key["run"] == name for e in episodes):
        raise RefusedError(f"there is a run {name} already, made for something else; choose another --run")
    tries: dict[Cell, list[EpisodeRecord]] = defaultdict(list)
    for episode in episodes:
        tries[episode.cell].append(episode)
    work, elsewhere = [], []
    for assignment in grid.assignments:
        earlier = tries.get(assignment.cell, [])
        newest = earlier[-1] if earlier else None
        if newest is None or may_retry(
            newest.finish, len(newest.iterations), tries=len(earlier), retries=grid.retries
        ):
            work.append(Work(assignment, len(earlier) + 1))
        elif (is_ours := newest.key == assignment.key(name, newest.key["attempt"])) or plan:
            if assignment.sample and newest.sample not in (None, assignment.sample):
                raise RefusedError(
                    f"the run {newest.key['run']} was given other samples for {cell_name(assignment.cell)}; "
                    f"judge these in another {'plan' if plan else '--run'}"
                )
            if newest.is_settled or runs[newest.key["run"]].closed:
                continue
            if is_ours and newest.start:
                work.append(Work(assignment, newest.key["attempt"], newest))
            else:
                elsewhere.append(newest)
        else:
            raise RefusedError(
                f"the run {name} has {cell_name(assignment.cell)} with another commit, task or settings; "
                "choose another --run"
            )
    if work and existing and existing.closed:
        raise RefusedError(f"the run {name} is closed; choose another --run")
    work.sort(key=lambda each: (each.record is None, each.attempt))
    return Backlog(name, existing, work, elsewhere, episodes)


def open_run(
    journal: Journal, grid: Grid, backlog: Backlog, provenance: Provenance, planned: int | None
) -> None:
    """Declare the run, or make sure that what it declared still holds."""
    if backlog.existing is None:
        journal.append(
            {
                "kind": "run",
                "run": backlog.run,
                "resolution": grid.resolution,
                "plan": grid.plan.name if grid.plan else None,
                "dirty": provenance.dirty,
                "planned": planned,
                "extra": {"head": provenance.head} if provenance.head else None,
            }
        )
    elif provenance.dirty and not backlog.existing.dirty:
        raise RefusedError(
            f"the run {backlog.run} began on a clean tree, but now {provenance.changes}. "
            "Restore the tree to resume it, or name a new run with --run."
        )


@contextmanager
def run_lock(ledger: Ledger, name: str) -> Iterator[None]:
    """Two runners on one plan would each call the model for the same cell."""
    folder = ledger.scratch_folder() / "runs" / blake3(name.encode(errors="replace")).hexdigest(8)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False) as got:
        if not got:
            raise RefusedError(f"another process is running {name}; wait for it, or stop it and run again")
        yield


def _unused_name(ledger: Ledger, stem: str, runs: Mapping[str, RunRecord]) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in runs and not recorded_episodes(ledger, [name]))
