"""Reads ready-made completions, as the suites' own harnesses take them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mzledger import RefusedError
from mzledger_runner.arms import Arm, Files
from mzledger_runner.suites.records import Record
from mzledger_runner.suites.selection import names_of, unknown_task
from mzledger_runner.suites.suite import FORMATS, Suite, SuiteTask

Samples = dict[tuple[str, str], list[Files]]
"""The candidates in order, by the task's name and the arm's id."""


def read_samples(
    path: Path, suite: Suite, pairs: Sequence[tuple[SuiteTask, Arm]], *, skip_unknown: bool = False
) -> tuple[Samples, list[str]]:
    """Those of the chosen tasks, and the names in the file that the suite lacks."""
    if (candidates := FORMATS[suite.format].candidates) is None:
        raise RefusedError(f"the format {suite.format} takes no samples")
    named: dict[str, list[SuiteTask]] = defaultdict(list)
    for task in suite.tasks:
        for name in names_of(task):
            named[name].append(task)
    arms: dict[tuple[str, str], list[Arm]] = defaultdict(list)
    for task, arm in pairs:
        arms[task.name, task.language].append(arm)
    samples: Samples = defaultdict(list)
    unknown: dict[str, str] = {}
    for record in FORMATS[suite.format].sample_records(path):
        name = _name_in(record)
        if not (tasks := named.get(name.strip().lower())):
            unknown.setdefault(name, record.place)
            continue
        meant = [task for task in _in_its_language(record, tasks) if (task.name, task.language) in arms]
        if len(meant) > 1:
            raise RefusedError(f'{record.place} has no "language"; add it, or choose one with --language')
        for task in meant:
            for arm in arms[task.name, task.language]:
                try:
                    samples[task.name, arm.id] += candidates(task, arm, record.values)
                except ValueError as error:
                    raise RefusedError(f"{record.place}: {error}") from None
    if unknown and not (skip_unknown and samples):
        name, place = next(iter(unknown.items()))
        remedy = (
            f". The suite lacks {len(unknown):,} of the tasks in the samples, which may be for another "
            "version of it. Give that version as --suite, or add --skip-unknown to judge the rest."
        )
        raise RefusedError(f"{place}: {unknown_task(name, suite.tasks)}{remedy * bool(samples)}")
    if not any(samples.values()):
        raise RefusedError(f"{path} has no sample of the chosen tasks")
    return dict(samples), list(unknown)


def _name_in(record: Record) -> str:
    keys = record.values.keys()
    if keys & {"eval", "results"} and keys.isdisjoint({"solution", "completion", "completions"}):
        raise RefusedError(f"{record.place} holds results, not samples; record them with `mzledger import`")
    name = record.values.get("task_id", record.values.get("name"))
    if not isinstance(name, str):
        raise RefusedError(f'{record.place} is not a sample: it needs a task\'s name in "task_id" or "name"')
    return name


def _in_its_language(record: Record, tasks: list[SuiteTask]) -> list[SuiteTask]:
    language = str(record.values.get("language") or "").lower()
    # MultiPL-E calls Go `go_test.go`, and its file names say `go`.
    same = [task for task in tasks if language in ("", task.language.lower(), task.language.split(".")[-1])]
    if not same:
        raise RefusedError(
            f"{record.place}: the suite has {tasks[0].name} in {tasks[0].language}, not in {language[:40]}"
        )
    return same
