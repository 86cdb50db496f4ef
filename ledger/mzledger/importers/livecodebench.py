"""LiveCodeBench's `*_eval_all.json`, with the totals in the `*_eval.json` beside it."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field, StrictBool

from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.events.json_reader import json_values
from mzledger.importers.documents import has_member, has_members
from mzledger.importers.formats import importer
from mzledger.importers.model_names import model_name
from mzledger.importers.pass_at_k import Passes
from mzledger.importers.records import PartialRecord, parsed
from mzledger.importers.runs import Header, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.source import Source
from mzledger.validation_errors import quoted

_ENDING, _TIMEOUT = "_eval_all.json", -3
_NAME = re.compile(r"(?:Scenario\.)?(?P<scenario>[a-z]+)_\d+_(?P<temperature>\d+(?:\.\d+)?)(?P<cot>_cot)?_")
_TAGS = {"platform", "difficulty", "contest_id", "contest_date"}


class _Problem(PartialRecord):
    question_id: str | int
    test_id: str | int | None = None
    id: str | None = None
    question_content: str | None = None
    starter_code: str | None = None
    platform: str | None = None
    difficulty: str | None = None
    contest_id: str | int | None = None
    contest_date: datetime | None = None
    """Figures are filtered by it as text, so it must have one spelling."""
    graded_list: list[StrictBool]
    output_list: list[str | None] = Field(default_factory=list)
    code_list: list[str | None] = Field(default_factory=list)
    metadata: Any = None
    pass_at_1: float | None = Field(None, alias="pass@1")


def _results(source: Source) -> list[Path]:
    """A problem's replies can push its verdicts far from the file's start, so the name counts too."""
    if source.path.name.endswith("_eval.json"):
        whole = source.path.with_name(source.path.name.removesuffix("_eval.json") + _ENDING)
        return [whole] if whole.is_file() else []
    return [
        file
        for file in source.files("*.json")
        if has_members(file, "question_id", "graded_list")
        or (file.name.endswith(_ENDING) and has_member(file, "question_id", "question_title"))
    ]


@importer(lambda source: bool(_results(source)))
def read(source: Source) -> Iterator[Entry]:
    files = _results(source) or ([source.path] if source.path.is_file() else [])
    for file in files:
        name, samples, passes = source.name_of(file), Samples(source), Passes()
        for place, given in source.json_lines(file):
            problem = parsed(_Problem, given, place, f"a problem of LiveCodeBench's *{_ENDING}")
            for sample in _samples(source, name, problem, passes):
                samples.add(sample)
        if not samples.count:
            raise RefusedError(f"{name} lists no problems.")
        beside = file.with_name(file.name.removesuffix(_ENDING) + "_eval.json")
        totals = _totals(source, beside) if beside.is_file() else {}
        source.mismatches.extend(passes.mismatches(source.name_of(beside), totals))
        named = _NAME.match(file.name)
        model, found_in = model_name(file, "")
        scenario = named["scenario"] if named else "codegeneration"
        header = Header(
            f"{model or 'livecodebench'}-{samples.digest[:6]}",
            name,
            "livecodebench" if scenario == "codegeneration" else f"livecodebench/{scenario}",
            one_of_many=len(files) > 1,
            likely_model=model,
            likely_model_from=found_in,
            likely_arm="cot" if named and named["cot"] else None,
            settings={"sampling": {"temperature": float(named["temperature"])}} if named else None,
            status="completed",
            stated=passes.stated(totals),
        )
        yield from run_events(source, header, samples)


def _totals(source: Source, file: Path) -> dict[str, Any]:
    """The first of the file's three parts. The others are large, and repeat the verdicts."""
    source.record(file)
    with file.open("rb") as stream:
        _, first = next(json_values(stream, source.name_of(file)), (0, None))
    return first if isinstance(first, dict) else {}


def _samples(source: Source, name: str, problem: _Problem, passes: Passes) -> Iterator[Sample]:
    task = "/".join(
        str(part) for part in (problem.question_id, problem.test_id, problem.id) if part is not None
    )
    place, verdicts = f"{name} problem {task}", problem.graded_list
    if task in passes.samples:
        raise RefusedError(f"{name}: has problem {quoted(task)} twice; keep one of them.")
    content = problem.question_content and content_digest(problem.question_content, problem.starter_code)
    tags = problem.model_dump(include=_TAGS)
    if not verdicts:
        yield Sample(place, task, content=content, tags=tags)
    elif problem.pass_at_1 is not None and not math.isclose(
        problem.pass_at_1, sum(verdicts) / len(verdicts), abs_tol=5e-4
    ):
        source.mismatches.append(
            f"{place} states pass@1 {problem.pass_at_1:.4g}, and {sum(verdicts)} of {len(verdicts)} pass"
        )
    for at, passed in enumerate(verdicts):
        code, error = _item(problem.code_list, at), {} if passed else _error(_item(problem.metadata, at))
        mark = Mark(
            "tests",
            1,
            int(passed),
            reason=str(error.get("error_message") or ""),
            diagnostics=json.dumps(error) if error else None,
        )
        yield Sample(
            place,
            task,
            passes.add(task, passed),
            [
                Mark("tests", broke=True, reason="the reply holds no code")
                if code == "" and not passed
                else mark
            ],
            content or None,
            artefacts={
                "prompt": problem.question_content,
                "reply": _item(problem.output_list, at),
                "candidate": code,
            },
            tags=tags,
            limit_hit="time" if error.get("error_code") == _TIMEOUT else None,
        )


def _item(items: object, at: int) -> Any:
    return items[at] if isinstance(items, list) and at < len(items) else None


def _error(metadata: object) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        metadata = json.loads(metadata) if isinstance(metadata, str) else metadata
    return metadata if isinstance(metadata, dict) else {}
