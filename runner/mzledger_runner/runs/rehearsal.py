"""Tries an arm on code that is known to be right, so that a broken toolchain is never blamed on a model."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mzledger import RefusedError
from mzledger.heldout import is_sealed
from mzledger_runner.arms import Arm, Files
from mzledger_runner.episodes.executor import Executor
from mzledger_runner.suites.suite import SuiteTask
from mzledger_runner.tasks import Task, bundled_tasks, load_task, scorers

# One stale reference is its task's fault. Several that fail alike are the arm's.
_MOST_REFERENCES = 3
_SHOWN_CHARACTERS = 600
_WITHHELD = "the reference of a held-out task fails. The cause is withheld."
_EXAMPLE = re.compile(r"^```[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_NO_PROGRAMS = ("", "\n\n)( this is no program\n")


class Rehearsal(NamedTuple):
    ok: bool
    detail: str


def refuse_broken_arms(uses: Iterable[tuple[str, Task, Arm]], executor: Executor) -> None:
    """Each use is a task's public name, the task and an arm."""
    by_arm: dict[Path, tuple[Arm, dict[Path, Task]]] = {}
    sealed = set()
    for name, task, arm in sorted(uses, key=lambda use: is_sealed(use[0])):
        if isinstance(task, SuiteTask) and executor.sandbox_name == "none":
            raise RefusedError(
                "a suite's code runs only in the sandbox. Leave out --no-sandbox, and install bubblewrap."
            )
        by_arm.setdefault(arm.folder, (arm, {}))[1][task.folder] = task
        sealed.update([task.folder] * is_sealed(name))
    for arm, tasks in by_arm.values():
        if not (found := rehearse(arm, list(tasks.values()), executor, sealed)).ok:
            raise RefusedError(
                f"the arm {arm.id} does not work here: {found.detail}\nNothing was recorded. Fix the arm or "
                f"the reference; `mzledger arms doctor {arm.id}` and `mzledger task verify` try them."
            )


def rehearse(arm: Arm, tasks: Sequence[Task], executor: Executor, sealed: Collection[Path] = ()) -> Rehearsal:
    """By the references of `tasks`, else a bundled task's, else the guide's example, else by nonsense."""
    if arm.family == "tests":
        return Rehearsal(True, "each task's reference is tried when a run starts")
    faults = []
    for task, files in islice(_references(arm, tasks), _MOST_REFERENCES):
        if (fault := _fault(task, arm, files, executor)) is None:
            return Rehearsal(
                True, "a reference checks clean and runs" if arm.has_check else "a reference runs"
            )
        faults.append(_WITHHELD if task.folder in sealed else fault)
    if faults:
        return Rehearsal(False, faults[0])
    if not arm.has_check:
        return Rehearsal(True, "no checker; the task's runtime contract starts the candidate")
    bundled = bundled_tasks()
    if not arm.several_files and (sample := next(_references(arm, bundled), None)):
        fault = _fault(sample[0], arm, sample[1], executor)
        # An arm of the user's may take a bundled arm's id, and have other libraries.
        if fault is None or arm.folder.parent.parent == sample[0].folder.parent.parent:
            return Rehearsal(fault is None, fault or "a reference checks clean and runs")
    return _without_reference([*tasks, *bundled][0], arm, executor)


def local_tasks() -> list[Task]:
    """Those under ./tasks that load. `task verify` says what is wrong with the others."""
    tasks = []
    for file in sorted(Path("tasks").glob("*/task.toml")):
        with suppress(RefusedError):
            tasks.append(load_task(file))
    return tasks


def _references(arm: Arm, tasks: Sequence[Task]) -> Iterator[tuple[Task, Files]]:
    for task in tasks:
        try:
            files = task.reference(arm)
        except RefusedError:
            continue
        if not task.unsuited(arm) and not task.malformed():
            yield task, files


def _fault(task: Task, arm: Arm, files: Files, executor: Executor) -> str | None:
    if arm.has_check and not (checked := executor.check(task, arm, files)).clean:
        return f"the reference of {task.name} does not check: {_start_of(checked.diagnostics)}"
    judged = executor.judge(task, arm, files, scorers(task, [arm])[0])
    if judged.broke or (judged.facts and not judged.passed):
        why = judged.reason or judged.results[0].got
        return f"the reference of {task.name} does not run: {why}\n{judged.log[-_SHOWN_CHARACTERS:]}".strip()
    return None


def _without_reference(task: Task, arm: Arm, executor: Executor) -> Rehearsal:
    """A checker that fails in the same words whatever it is given, and names no file, has read none."""
    example = max(_EXAMPLE.findall(arm.guide_text), key=len, default=None)
    results = []
    for text in [*filter(None, [example]), *_NO_PROGRAMS]:
        results.append(executor.check(task, arm, arm.single(text)))
        if results[-1].clean and text is example:
            return Rehearsal(True, "the guide's example checks clean; no task has a reference to run")
    # A crash may print a process id, an address or a time.
    said = {re.sub(r"0x[0-9a-f]+|\d{3,}", "", result.diagnostics).strip() for result in results}
    is_blind = len(said) == 1 and said != {""} and arm.file_name.rpartition("/")[2] not in min(said)
    statuses = {result.status for result in results}
    if statuses == {"harness_error"} or (is_blind and "clean" not in statuses):
        return Rehearsal(
            False, f"its checker fails whatever it is given: {_start_of(results[0].diagnostics)}"
        )
    return Rehearsal(True, "the checker starts; no task has a reference to try it on")


def _start_of(output: str) -> str:
    return output.strip()[:_SHOWN_CHARACTERS] or "it printed nothing"
