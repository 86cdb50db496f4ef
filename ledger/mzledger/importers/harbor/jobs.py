"""A Harbor job: a folder with a `result.json` of totals, and a folder for each trial."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.importers.documents import has_member, has_members
from mzledger.importers.formats import importer
from mzledger.importers.harbor.totals import REWARD, Job, checked_figures, job_mismatches, only_listed
from mzledger.importers.harbor.trials import Trial, tool_calls, trial_in
from mzledger.importers.runs import Header, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.settings import config_of
from mzledger.importers.source import Source
from mzledger.importers.workers import read_each

_RESULT = "result.json"


def _is_trial(file: str) -> bool:
    return has_members(file, "task_name", "trial_name", "agent_info")


def _is_job(file: str) -> bool:
    return has_member(file, "n_total_trials")


def _results(source: Source) -> Sequence[str]:
    """A job's own folder is not walked, since its trials hold thousands of logs."""
    own = source.path if source.path.is_file() else source.path / _RESULT
    if not (own.is_file() and _is_job(str(own))):
        return source.paths(_RESULT)
    return [str(own), *(f"{own.parent}/{name}/{_RESULT}" for name in sorted(os.listdir(own.parent)))]


def _trial_or_job(known: dict[str, dict[str, Any]], source: Source, file: str) -> Trial | bool:
    """The file's trial, or else whether it is a job's."""
    try:
        return trial_in(source, file, known)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except RefusedError:
        source.digests.pop(source.name_of(file), None)
        if _is_job(file):
            return True
        # A trial's file that was cut short must not pass for a side file.
        if file == str(source.path) or "__" in Path(file).parent.name or _is_trial(file):
            raise
        return False


@importer(lambda source: any(_is_job(file) or _is_trial(file) for file in _results(source)))
def read(source: Source) -> Iterator[Entry]:
    jobs: defaultdict[str, list[Trial]] = defaultdict(list)
    files, totals = _results(source), {}
    for file, found in zip(files, read_each(source, partial(_trial_or_job, {}), files), strict=True):
        if isinstance(found, Trial):
            jobs[file.rsplit(os.sep, 2)[0]].append(found)
        elif found:
            totals[os.path.dirname(file)] = Path(file)
            jobs.setdefault(os.path.dirname(file), [])
    for folder, trials in jobs.items():
        yield from _run(source, folder, trials, totals.get(folder), one_of_many=len(jobs) > 1)


def _run(
    source: Source, folder: str, trials: list[Trial], totals: Path | None, *, one_of_many: bool
) -> Iterator[Entry]:
    job = source.parse(Job, totals, "a Harbor job") if totals else Job()
    name = source.name_of(totals) if totals else trials[0].sample.place
    for at, trial in enumerate(trials):
        # An agent can learn its model's name after the job has counted the trial without one.
        if (
            trial.key not in job.stats.evals
            and (key := f"{trial.sample.arm}__{trial.sample.family}") in job.stats.evals
        ):
            trials[at] = trial._replace(key=key)
    trials += only_listed(source, name, job, trials)
    if not trials:
        source.note(f"{name} has no finished trials.")
        return
    source.mismatches.extend(job_mismatches(name, job, trials))
    stated = list(checked_figures(source, name, job, trials))
    identity = job.id or trials[0].job_id
    # The order in which trials finished stays the same as a job grows.
    trials.sort(key=lambda trial: (trial.finished_at, trial.name), reverse=True)
    samples = Samples(source, _samples(source, trials), digested=not identity)
    identity = content_digest("harbor", identity or samples.digest)
    header = Header(
        f"{os.path.basename(folder)}-{identity[:6]}",
        name,
        identity=identity,
        one_of_many=one_of_many,
        planned=job.n_total_trials,
        scorer=REWARD,
        status="completed" if job.finished_at and samples.count == job.n_total_trials else None,
        stated=stated,
        named_by_source=True,
    )
    yield from run_events(source, header, samples)


def _samples(source: Source, trials: list[Trial]) -> Iterator[Sample]:
    """Empties the list from its end. A reward that a trial lacks counts as 0."""
    names: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for trial in reversed(trials):
        for name, value in trial.rewards.items():
            names[trial.key][name] = names[trial.key].get(name, True) and value in (0, 1)
    seeds: Counter[object] = Counter()
    configs: dict[int, str] = {}
    while trials:
        trial = trials.pop()
        sample, rewards = trial.sample, trial.rewards
        marks = [
            Mark(name, value=rewards[name], reason=sample.reason)
            if math.isfinite(rewards.get(name, math.nan))
            else Mark(
                name,
                value=None if is_binary else 0,
                broke=is_binary,
                reason=sample.reason or "it has no reward",
            )
            for name, is_binary in (names[trial.key] or {REWARD: True}).items()
        ]
        cell = (sample.family, sample.arm, sample.model, sample.task)
        seeds[cell] += 1
        if id(sample.settings) not in configs:
            configs[id(sample.settings)] = config_of(sample.settings)
        yield sample._replace(
            seed=seeds[cell],
            marks=marks,
            config=configs[id(sample.settings)],
            tool_calls=tool_calls(source, trial.trajectory) if trial.trajectory else None,
        )
