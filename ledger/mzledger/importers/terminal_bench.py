"""Terminal-Bench 1: a run's `results.json` and `run_metadata.json`. Later versions are run by Harbor."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt

from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.importers.documents import has_members, members, start_of
from mzledger.importers.formats import importer
from mzledger.importers.pass_at_k import Passes
from mzledger.importers.records import PartialRecord, Time, parsed
from mzledger.importers.runs import Header, run_events
from mzledger.importers.samples import Mark, Sample, Samples, ScorerTotals, content_digest
from mzledger.importers.settings import public_settings
from mzledger.importers.source import Source
from mzledger.importers.stated import Stated
from mzledger.importers.tags import milliseconds
from mzledger.importers.tallies import count_mismatch, mean_mismatch

_ATTEMPT = re.compile(r"\.(\d{1,6})-of-\d+(?:\.|$)")
_RUN_ID = re.compile(rb'\s*\{\s*"id"\s*:\s*"[^"]')
_LIMITS = {
    "agent_timeout": "time",
    "test_timeout": "time",
    "context_length_exceeded": "context",
    "output_length_exceeded": "output",
}


class _Trial(PartialRecord):
    task_id: str
    trial_name: str = ""
    instruction: str | None = None
    is_resolved: bool | None
    failure_mode: str | None = None
    parser_results: dict[str, str] | None = None
    total_input_tokens: NonNegativeInt | None = None
    total_output_tokens: NonNegativeInt | None = None
    trial_started_at: Time | None = None
    trial_ended_at: Time | None = None


class _Totals(PartialRecord):
    id: str | None = None
    n_resolved: int | None = None
    n_unresolved: int | None = None
    resolved_ids: list[str] | None = None
    unresolved_ids: list[str] | None = None
    accuracy: float | None = None
    pass_at_k: dict[str, float | None] | None = None


class _Metadata(_Totals):
    uuid: str | None = None
    model_name: str | None = None
    agent_name: str | None = None
    agent_kwargs: dict[str, Any] | None = None
    dataset_name: str | None = None
    dataset_version: str | None = None
    dataset_size: NonNegativeInt = 0
    n_attempts: NonNegativeInt = Field(1, le=10**4)
    commit_hash: str | None = None


def _runs(source: Source) -> Iterator[Path]:
    """Each trial's own folder has a `results.json` too, which repeats what its run's holds."""
    return (
        file
        for file in source.files("*results*.json")
        if has_members(file, "results", "task_id", "is_resolved")
    )


@importer(lambda source: any(_runs(source)))
def read(source: Source) -> Iterator[Entry]:
    files = list(_runs(source)) or ([source.path] if source.path.is_file() else [])
    for file in files:
        yield from _run(source, file, one_of_many=len(files) > 1)


def _run(source: Source, file: Path, *, one_of_many: bool) -> Iterator[Entry]:
    # A run that has an id needs no digest of its samples.
    samples = Samples(source, digested=not _RUN_ID.match(start_of(file)))
    name, passes = source.name_of(file), Passes()
    rest: dict[str, Any] = {}
    taken: set[tuple[str, int]] = set()
    for _, given in members(source, file, ("results",), rest):
        place = f"{name} trial {samples.count + 1}"
        trial = parsed(_Trial, given, place, "a Terminal-Bench trial")
        number, attempt = (
            passes.add(trial.task_id, bool(trial.is_resolved)),
            _ATTEMPT.search(trial.trial_name),
        )
        seed = int(attempt[1]) if attempt else number
        # Several runs that were joined into one file each have a 1-of-1.
        while (trial.task_id, seed) in taken:
            seed = max(seed + 1, number)
        taken.add((trial.task_id, seed))
        samples.add(_sample(place, seed, trial))
    if not samples.count:
        raise RefusedError(f'{name}: has no trials under "results"; give the run\'s own results.json.')
    beside = file.with_name("run_metadata.json")
    run = (
        source.parse(_Metadata, beside, "Terminal-Bench's run metadata") if beside.is_file() else _Metadata()
    )
    totals, planned = (
        parsed(_Totals, rest, name, "a Terminal-Bench result"),
        run.dataset_size * run.n_attempts or None,
    )
    source.mismatches.extend(_mismatches(name, totals, passes))
    source.mismatches.extend(_mismatches(source.name_of(beside), run, passes))
    source.mismatches.extend(count_mismatch(source.name_of(beside), planned, samples.count, "trial"))
    settings = public_settings(run.agent_kwargs or {})
    model, identity = settings.pop("model_name", None), content_digest(totals.id or samples.digest)
    resolved = passes.passes.total()
    accuracy = resolved / samples.count if totals.accuracy is None else totals.accuracy
    header = Header(
        f"{file.parent.name}-{identity[:6]}",
        name,
        run.dataset_name or "terminal-bench",
        identity,
        one_of_many=one_of_many,
        model=run.model_name or (model if isinstance(model, str) else None),
        likely_arm=run.agent_name,
        commit=None if run.commit_hash == "unknown" else run.commit_hash,
        planned=planned,
        settings=settings,
        tasks_version=run.dataset_version,
        status="completed" if samples.count >= (planned or 0) else None,
        stated=[
            Stated("accuracy", accuracy, "resolved trials over all trials"),
            *(passes.stated(totals.pass_at_k) if totals.pass_at_k else ()),
        ],
        named_by_source=totals.id is not None,
    )
    yield from run_events(source, header, samples)


_instruction_digest = lru_cache(maxsize=256)(content_digest)


def _sample(place: str, seed: int, trial: _Trial) -> Sample:
    mode = None if trial.failure_mode in ("unset", "none") else trial.failure_mode
    tests = trial.parser_results or {}
    failed = [test for test, status in tests.items() if status.strip().lower() != "passed"]
    mark = Mark("tests", len(tests), len(tests) - len(failed), failed=failed)
    if not tests or bool(failed) == trial.is_resolved:
        mark = Mark("tests", 1, int(bool(trial.is_resolved)))
    start, end = trial.trial_started_at, trial.trial_ended_at
    usage = {"prompt_tokens": trial.total_input_tokens, "completion_tokens": trial.total_output_tokens}
    return Sample(
        place,
        trial.task_id,
        seed,
        [
            Mark("tests", broke=True, reason=mode or "it has no verdict")
            if trial.is_resolved is None
            else mark
        ],
        _instruction_digest(trial.instruction) if trial.instruction else None,
        # An agent that does not count its tokens reports 0.
        usage={name: count for name, count in usage.items() if count},
        occurred_at=start,
        artefacts={"prompt": trial.instruction},
        tags={"failure_mode": mode} if mode else None,
        duration_ms=milliseconds((end - start).total_seconds()) if start and end else None,
        limit_hit=_LIMITS.get(mode or ""),
    )


def _mismatches(name: str, totals: _Totals, passes: Passes) -> Iterator[str]:
    for word, found in (("resolved", +passes.passes), ("unresolved", passes.samples - passes.passes)):
        yield from count_mismatch(name, getattr(totals, f"n_{word}"), found.total(), f"{word} trial")
        if (ids := getattr(totals, f"{word}_ids")) is not None and Counter(ids) != found:
            yield f"{name} lists other tasks under {word}_ids than its trials give"
    scale = ScorerTotals(passes.samples.total(), passes.passes.total())
    yield from mean_mismatch(name, "accuracy", totals.accuracy, scale)
    yield from passes.mismatches(name, totals.pass_at_k or {})
