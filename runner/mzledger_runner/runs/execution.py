"""Runs a grid: opens or resumes its run, works through what is left, and closes it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue

from mzledger import Ledger, Progress, no_progress
from mzledger.events import OUTSIDE_FAILURES, may_retry
from mzledger.plans import Cell
from mzledger.text import dollars
from mzledger_runner.authors import Author, Reply, UnreachableError
from mzledger_runner.episodes.assignment import NO_SAMPLE, cell_name
from mzledger_runner.episodes.episode import Episode, EpisodeResult
from mzledger_runner.episodes.executor import Executor, ExecutorLostError
from mzledger_runner.episodes.journal import Journal
from mzledger_runner.episodes.loop import run_episode
from mzledger_runner.runs.backlog import Work, backlog_of, open_run, run_lock
from mzledger_runner.runs.grid import Grid
from mzledger_runner.runs.provenance import Provenance
from mzledger_runner.runs.readiness import author_for, check_ready
from mzledger_runner.runs.servers import Described, describe_authors
from mzledger_runner.runs.tally import Summary
from mzledger_runner.tasks.prompts import Prompt

_FAILURES_IN_A_ROW = 3
_PROGRESS_SECONDS = 1.0


def run_grid(
    ledger: Ledger,
    grid: Grid,
    authors: Mapping[str, Author],
    executor: Executor,
    provenance: Provenance,
    *,
    name: str | None = None,
    models: Collection[str] = (),
    jobs: int = 1,
    max_cost: float | None = None,
    progress: Progress = no_progress,
    say: Callable[[str], None] = lambda message: None,
) -> Summary:
    """Do what is left, for `models` or for all. Calling it again resumes, and repeats nothing."""
    models = grid.chosen_models(models)
    name = name if name or grid.plan else backlog_of(ledger, grid).run
    with run_lock(ledger, f"the plan {grid.plan.name}" if grid.plan else f"the run {name}"):
        backlog = backlog_of(ledger, grid, name)
        work = backlog.work_of(models)
        journal, summary = Journal(ledger), Summary.so_far(backlog.run, backlog.episodes)
        if work and (reason := _over_the_limit(summary, max_cost)):
            summary.left, summary.stopped = len(work), reason
        elif work:
            check_ready(work, authors, executor)
            described = describe_authors(
                ledger, grid, backlog, work, authors, say, needs_cost=max_cost is not None
            )
            open_run(journal, grid, backlog, provenance, len(backlog.work))
            verb = "Resuming" if backlog.existing else "Starting"
            say(f"{verb} the run {backlog.run}: {len(work):,} to do.")
            pool = _Pool(
                journal, executor, authors, described, grid.retries, max_cost, summary, progress, say
            )
            pool.run(work, jobs)
        summary.left += len(backlog.work) - len(work) + len(backlog.elsewhere)
        is_open = not backlog.existing.closed if backlog.existing else bool(work)
        if is_open and not summary.left and not summary.stopped:
            journal.append({"kind": "close", "run": backlog.run, "status": "completed"})
            summary.closed = True
        return summary


def _over_the_limit(summary: Summary, max_cost: float | None) -> str | None:
    spent = summary.spent or 0
    if max_cost is None or spent < max_cost:
        return None
    return f"it has cost {dollars(spent)}, and --max-cost is {dollars(max_cost)}"


@dataclass
class _Pool:
    journal: Journal
    executor: Executor
    authors: Mapping[str, Author]
    described: Described
    retries: int
    max_cost: float | None
    summary: Summary
    progress: Progress
    say: Callable[[str], None]
    stopping: threading.Event = field(default_factory=threading.Event)
    failures_in_a_row: int = 0
    answered: set[Cell] = field(default_factory=set)
    """Cells that have had a reply in this call."""
    faulty: set[Cell] = field(default_factory=set)
    """Cells whose task can judge no candidate."""

    def run(self, work: Sequence[Work], jobs: int) -> None:
        waiting = deque(work)
        threads: dict[Cell, threading.Thread] = {}
        results: SimpleQueue[tuple[Work, Episode | Exception]] = SimpleQueue()
        left, began = len(work), time.monotonic()
        set_aside: str | None = None

        def run_one(each: Work) -> None:
            try:
                results.put((each, self._episode(each)))
            except Exception as error:
                results.put((each, error))

        try:
            while threads or (waiting and not self.stopping.is_set()):
                while waiting and len(threads) < jobs and not self.stopping.is_set():
                    each = waiting.popleft()
                    # A daemon, so that a second Ctrl-C need not wait for a model.
                    thread = threading.Thread(target=run_one, args=(each,), daemon=True)
                    thread.start()
                    threads[each.assignment.cell] = thread
                self._show_progress(len(work) - left, len(work), time.monotonic() - began)
                try:
                    each, done = results.get(timeout=_PROGRESS_SECONDS)
                except Empty:
                    continue
                del threads[each.assignment.cell]
                if isinstance(done, UnreachableError) and self._fails_alone(each, done):
                    set_aside = (
                        f"{cell_name(each.assignment.cell)} failed again: {self._shown(each, str(done))}"
                    )
                    self.say(f"{set_aside}\nIt stays open. To give up on it, close the run with --abort.")
                elif isinstance(done, UnreachableError | ExecutorLostError):
                    self._stop(self._shown(each, str(done)))
                elif isinstance(done, Exception):
                    raise done
                elif done.result is not None:
                    if self._note(each, done, done.result):
                        waiting.append(Work(each.assignment, each.attempt + 1))
                    else:
                        left -= 1
        except BaseException as error:
            self._wind_down(list(threads.values()), is_interrupt=isinstance(error, KeyboardInterrupt))
            raise
        self.summary.left = left
        self.summary.stopped = (self.summary.stopped or set_aside) if left else None

    def _show_progress(self, done: int, total: int, seconds: float) -> None:
        so_far = self.summary.in_words(seconds / done * (total - done) if done else None)
        self.progress(f"episodes of {self.summary.run}" + f" ({so_far})" * bool(so_far), done, total)

    def _fails_alone(self, work: Work, error: UnreachableError) -> bool:
        """The request that stopped the run has failed again, though the server answered the trial."""
        return not error.down and work.record is not None and work.assignment.cell not in self.answered

    def _spend(self, work: Work, reply: Reply) -> None:
        cell = work.assignment.cell
        self.answered.add(cell)
        self.summary.spend(cell, reply.cost_usd)
        if reason := _over_the_limit(self.summary, self.max_cost):
            self._stop(reason)
        elif self.max_cost is not None and reply.cost_usd is None and reply.generate_ms is not None:
            self._stop(f"the cost of a reply to {cell_name(cell)} is unknown, so --max-cost cannot be kept")

    def _episode(self, work: Work) -> Episode:
        assignment = work.assignment
        author = author_for(assignment, self.authors)
        unanswered = assignment.sample == NO_SAMPLE
        fault = None if unanswered else self.executor.fault(assignment.task, assignment.arm)
        prompt = Prompt("", "") if fault else assignment.prompt()
        key = assignment.key(self.summary.run, work.attempt)
        episode = Episode(self.journal, self.executor, assignment, key, prompt)
        if work.record is not None:
            episode.restore(work.record)
        else:
            episode.start(author.describe() if assignment.arm.is_pipeline else self.described[key["model"]])
        if unanswered:
            episode.result = EpisodeResult(None, "not_run")
        elif fault:
            self.faulty.add(assignment.cell)
            episode.finish(None, "harness_error", fault)
        else:
            run_episode(
                episode, author, self.stopping, partial(self._spend, work), is_resumed=work.record is not None
            )
        return episode

    def _note(self, work: Work, episode: Episode, result: EpisodeResult) -> bool:
        """Count an episode that ended, and say whether its cell is to be tried again."""
        cell = work.assignment.cell
        self.summary.outcomes[cell] = result.outcome
        self.summary.scores[cell] = result.scores
        self.summary.ended_now.add(cell)
        if result.ended_by not in OUTSIDE_FAILURES:
            self.failures_in_a_row = 0
            if result.judgement is not None and result.judgement.unscored is not None:
                self.say(f"{cell_name(cell)}: unscored: {self._shown(work, result.judgement.unscored)}")
            return False
        reason = self._shown(work, result.reason or "")
        self.say(f"{cell_name(cell)}: {result.ended_by}: {reason}")
        if cell in self.faulty:
            return False
        self.failures_in_a_row += 1
        if self.failures_in_a_row >= _FAILURES_IN_A_ROW:
            self._stop(f"{_FAILURES_IN_A_ROW} episodes in a row failed through no fault of their candidates")
        finish = {"ended_by": result.ended_by}
        return may_retry(finish, len(episode.iterations), tries=work.attempt, retries=self.retries)

    def _stop(self, reason: str) -> None:
        self.summary.stopped = self.summary.stopped or reason
        self.stopping.set()

    def _wind_down(self, threads: Sequence[threading.Thread], *, is_interrupt: bool) -> None:
        self.stopping.set()
        try:
            if is_interrupt:
                self.say(
                    "Recording the iterations under way; press Ctrl-C again to leave at once. "
                    f"To resume, give the same command with --run {self.summary.run}."
                )
            for thread in threads:
                thread.join()
        finally:
            self.journal.close()

    @staticmethod
    def _shown(work: Work, reason: str) -> str:
        return "the reason is withheld, because the task is held out" if work.assignment.is_sealed else reason
