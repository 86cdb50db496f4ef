"""The `<samples>_results.jsonl` of OpenAI's human-eval and its forks, with a line for each completion."""

import re
from collections.abc import Iterator
from pathlib import Path

from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.importers.documents import has_member, has_members
from mzledger.importers.formats import importer
from mzledger.importers.model_names import model_name
from mzledger.importers.pass_at_k import Passes
from mzledger.importers.records import Record, parsed
from mzledger.importers.runs import Header, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.source import Source

_ENDING = re.compile(r"(?:\.jsonl)?(?:\.gz)?(?:_results)?\.jsonl$")


class _Line(Record):
    task_id: str | int
    passed: bool
    result: str | None = None
    completion: str | None = None


def _is_results(file: Path) -> bool:
    return has_members(file, "task_id", "passed") and has_member(file, "result", "completion")


def _recognises(source: Source) -> bool:
    return any(file.suffix.lower() == ".jsonl" and _is_results(file) for file in source.files("*.jsonl"))


@importer(_recognises)
def read(source: Source) -> Iterator[Entry]:
    files = [file for file in source.files("*.jsonl") if file == source.path or _is_results(file)]
    for file in files:
        name, passes, label = source.name_of(file), Passes(), _ENDING.sub("", file.name)
        samples = Samples(source, (_sample(source, *line, passes) for line in source.json_lines(file)))
        if not samples.count:
            raise RefusedError(f"{name} is empty.")
        model, found_in = model_name(file, label)
        header = Header(
            f"{label}-{samples.digest[:6]}",
            name,
            one_of_many=len(files) > 1,
            likely_model=model,
            likely_model_from=found_in,
            status="completed",
            stated=passes.stated({}),
        )
        yield from run_events(source, header, samples)


def _sample(source: Source, place: str, given: object, passes: Passes) -> Sample:
    line = parsed(_Line, given, place, "a line of the results that evaluate_functional_correctness writes")
    task, result, others = str(line.task_id), line.result or "", line.model_extra or {}
    passed = line.passed and not result.startswith(("failed", "timed out"))
    if passed != line.passed or (result == "passed" and not passed):
        source.mismatches.append(f"{place} states both a pass and a failure; it counts as a failure")
    texts = {
        name: others.pop(name)
        for name in ("prompt", "full_response", "model")
        if type(others.get(name)) is str
    }
    suite = task.partition("/")[0].lower() if "/" in task else "humaneval"
    return Sample(
        place,
        task,
        passes.add(task, passed),
        [Mark("tests", 1, int(passed), reason=None if passed else result)],
        # A prompt alone may be one model's own, but with its tests it is the task.
        content=content_digest(texts.get("prompt"), others["test"]) if "test" in others else None,
        family="human-eval" if suite == "humaneval" else f"human-eval/{suite}",
        model=texts.get("model"),
        artefacts={
            "candidate": line.completion,
            "prompt": texts.get("prompt"),
            "reply": texts.get("full_response"),
        },
        tags=others if source.options.artefacts else None,
        limit_hit="time" if result == "timed out" else None,
    )
