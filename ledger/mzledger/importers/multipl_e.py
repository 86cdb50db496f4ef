"""MultiPL-E's `<problem>.results.json`, plain or gzipped. A folder is a run, and a completion a seed."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.events.json_reader import json_document
from mzledger.importers.archives import gunzipped
from mzledger.importers.documents import has_members
from mzledger.importers.formats import importer
from mzledger.importers.records import PartialRecord, parsed
from mzledger.importers.runs import Header, folder_run_name, grouped, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.settings import config_of, public_settings
from mzledger.importers.source import Source
from mzledger.importers.stated import Stated

_AIDERS = ".aider.results.json"
_FOLDER = re.compile(r"(?:humaneval|mbpp)-[^-]+-(?P<model>.+)-\d+\.\d+-(?:keep|remove|reworded|transform)")


class _Result(PartialRecord):
    status: str
    exit_code: int | None = None
    program: str = ""
    stdout: str | None = None
    stderr: str | None = None
    timestamp: datetime | None = None


class _Problem(PartialRecord):
    name: str
    language: str
    prompt: str = ""
    tests: str = ""
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    results: list[Any]


def _recognises(source: Source) -> bool:
    return any(
        file.name.lower().endswith(".results.json.gz")
        or has_members(file, "language", "results", "exit_code")
        for file in source.files("*.results.json", "*.results.json.gz")
    )


@importer(_recognises)
def read(source: Source) -> Iterator[Entry]:
    files = [file for file in source.files("*.results.json", "*.results.json.gz") if file.name != _AIDERS]
    folders = grouped(sorted(files, key=lambda file: file.parent), lambda file: file.parent)
    for folder, group in folders.items():
        named = _FOLDER.fullmatch(folder.name)
        rates: list[float] = []
        samples = Samples(source, _samples(source, group, rates))
        header = Header(
            folder_run_name(source, folder),
            folder.name,
            may_grow=True,
            one_of_many=len(folders) > 1,
            likely_model=named and named["model"],
            likely_model_from="the folder's name",
            stated=[Stated("pass@1", sum(rates) / len(rates), "mean over problems")] if rates else (),
        )
        yield from run_events(source, header, samples)


def _is_gzip(file: Path) -> bool:
    return file.suffix.lower() == ".gz"


def _samples(source: Source, files: list[Path], rates: list[float]) -> Iterator[Sample]:
    """Adds each problem's pass rate to `rates`."""
    seen: dict[str, tuple[str, str]] = {}
    for file in files:
        name = source.name_of(file)
        document = json_document(gunzipped(source, file) if _is_gzip(file) else source.read(file), name)
        problem = parsed(_Problem, document, name, "a MultiPL-E results file")
        task, digest = f"{problem.language}/{problem.name}", content_digest(problem.results)
        if task not in seen:
            seen[task] = name, digest
            found = list(_completions(source, name, task, problem))
            if problem.results:
                rates.append(sum(sample.marks[0].passed or 0 for sample in found) / len(found))
            yield from found
        elif seen[task][1] != digest:
            raise RefusedError(
                f"{name} and {seen[task][0]} hold different results for {task}; keep one of them."
            )


def _completions(source: Source, name: str, task: str, problem: _Problem) -> Iterator[Sample]:
    sampling = {"temperature": problem.temperature, "top_p": problem.top_p, "max_tokens": problem.max_tokens}
    settings = public_settings({"sampling": sampling})
    sample = Sample(
        name,
        task,
        content=content_digest(problem.prompt, problem.tests) if problem.prompt or problem.tests else None,
        family="multipl-e/mbpp" if problem.name.lower().startswith("mbpp") else "multipl-e/humaneval",
        arm=source.options.arm or problem.language,
        config=config_of(settings),
        settings=settings or None,
        tags={"language": problem.language},
    )
    if not problem.results:
        yield sample
    for seed, value in enumerate(problem.results, 1):
        place = f"{name} result {seed}"
        result = parsed(_Result, value, place, "a MultiPL-E result")
        status = result.status.strip().lower()
        # MultiPL-E's own pass_k.py asks for both.
        passed = status == "ok" and result.exit_code in (0, None)
        mark = Mark(
            "tests",
            1,
            int(passed),
            broke=status == "syntaxerror",
            reason=None if passed else f"{result.status}, exit code {result.exit_code}",
            diagnostics=None if passed else "\n".join(filter(None, (result.stdout, result.stderr))),
        )
        candidate = result.program.removesuffix(problem.tests)
        moment = result.timestamp if result.timestamp and result.timestamp.tzinfo else None
        yield sample._replace(
            place=place,
            seed=seed,
            marks=[mark],
            occurred_at=moment,
            artefacts={"candidate": candidate},
            limit_hit="time" if status == "timeout" else None,
        )
