"""The two containers of a log. Each gives its samples one at a time, and fills in the rest as `header`."""

import io
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise, starmap
from operator import sub
from pathlib import Path
from typing import Any

from mzledger import limits
from mzledger.errors import RefusedError
from mzledger.events.json_reader import json_document
from mzledger.importers.archives import Archive
from mzledger.importers.documents import has_members, members, members_in, offsets_of, start_of
from mzledger.importers.inspect.samples import sample_of
from mzledger.importers.inspect.scores import Score, marks_of
from mzledger.importers.records import PartialRecord, parsed
from mzledger.importers.samples import Mark, Sample, as_plain, from_plain
from mzledger.importers.source import Source
from mzledger.importers.workers import MIN_PARTS, read_parts

_WHOLE_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.S)
_CHUNKED_SAMPLE = re.compile(r"(samples/.*_epoch_\d+/)sample\.json", re.S)
_LOG_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"\w+"\s*:')
_SAMPLE_START = re.compile(rb'\{\s*"id": ?(?:"[^"]{0,500}"|\d+),\s*"epoch":')
_BEFORE_SAMPLES = re.compile(rb'"samples": ?\[\s*$')
_LARGE = ("samples", "reductions")
# A log that is still being written has only the second.
_HEADERS = ("header.json", "_journal/start.json")
_PART_BYTES = 2 * limits.MIB
_EVENTS_READ = ("sample_init", "sample_limit", "tool")
_REDUCTIONS = "reductions.json"

Reduced = dict[str, list[Mark]]
"""Each sample's scores over all its epochs, by its id."""


class _ReducedScore(Score):
    sample_id: int | str | None = None


class _Reduction(PartialRecord):
    scorer: str
    samples: list[_ReducedScore]


def is_log(file: Path) -> bool:
    """`logs.json` and `listing.json` hold logs' headers too, each under its file's name."""
    if file.suffix.lower() == ".eval":
        return True
    return _LOG_START.match(start_of(file)) is not None and has_members(file, "eval", "task", "model")


def samples_in(source: Source, file: Path, header: dict[str, Any]) -> Iterator[Sample]:
    if file.suffix.lower() == ".eval":
        yield from _from_archive(source, file, header)
        return
    name, done = source.name_of(file), 0
    with suppress(RefusedError):
        for sample in _from_pieces(source, file, header):
            done += 1
            yield sample
        if done:
            return
    # It reads any layout, and says what is wrong.
    found = (value for key, value in members(source, file, _LARGE, header) if key == "samples")
    for number, value in islice(enumerate(found, 1), done, None):
        yield sample_of(f"{name} sample {number}", value, _model(header))


def _from_pieces(source: Source, file: Path, header: dict[str, Any]) -> Iterator[Sample]:
    """A large JSON log, cut where a sample seems to start. A wrong cut leaves a piece that is not JSON."""
    if file.stat().st_size < MIN_PARTS * _PART_BYTES:
        return
    name = source.name_of(file)
    with file.open("rb") as stream:
        starts = offsets_of(_SAMPLE_START, stream)
        ends = [*starts[1:], stream.tell()]
        if not starts or starts[0] > _PART_BYTES * 16 or max(map(sub, ends, starts)) > limits.LINE_BYTES:
            return
        source.record(file)

        def piece(start: int, end: int) -> bytes:
            return os.pread(stream.fileno(), end - start, start)

        if not _BEFORE_SAMPLES.search((opening := piece(0, starts[0]))[-100:]):
            return
        rest = members_in(io.BytesIO(opening + piece(starts[-1], ends[-1])), name, _LARGE, header)
        if len(last := [value for key, value in rest if key == "samples"]) != 1:
            return

        def plain_samples(numbers: range) -> list[tuple[Any, ...]]:
            texts = ((n + 1, piece(starts[n], ends[n]).rstrip()) for n in numbers)
            return [
                as_plain(
                    sample_of(f"{name} sample {n}", text[:-1] if text.endswith(b",") else b"", _model(header))
                )
                for n, text in texts
            ]

        cuts = sorted(
            {bisect_left(starts, at) for at in range(0, starts[-1], _PART_BYTES)} | {len(starts) - 1}
        )
        for plain in read_parts(plain_samples, starmap(range, pairwise(cuts))):
            yield from map(from_plain, plain)
        yield sample_of(f"{name} sample {len(starts)}", last[0], _model(header))


def reductions_in(source: Source, file: Path) -> Reduced:
    name = source.name_of(file)
    if file.suffix.lower() == ".eval":
        with file.open("rb") as stream:
            archive = Archive(name, stream)
            found = _member(archive, _REDUCTIONS) if _REDUCTIONS in archive.members else None
    else:
        found = [value for key, value in members(source, file, _LARGE, {}) if key != "samples"]
    marks: Reduced = {}
    reductions = [parsed(_Reduction, each, name, "an Inspect log") for each in found or ()]
    # Several reducers of one epoch agree.
    for reduction in {each.scorer: each for each in reductions}.values():
        for score in reduction.samples:
            marks.setdefault(str(score.sample_id), []).extend(marks_of(reduction.scorer, score))
    return marks


def _model(header: dict[str, Any]) -> str | None:
    spec = header.get("eval")
    return str(spec.get("model")) if isinstance(spec, dict) else None


def _from_archive(source: Source, file: Path, header: dict[str, Any]) -> Iterator[Sample]:
    with file.open("rb") as stream:
        archive = Archive(source.name_of(file), stream)
        source.record(file)
        found = next((_member(archive, name) for name in _HEADERS if name in archive.members), None)
        if not isinstance(found, dict):
            raise RefusedError(f"{archive.name}: is not an Inspect log: it has no header.json.")
        header.update(found)
        for plain in read_parts(partial(_plain_samples, archive, _model(header)), _parts(archive)):
            yield from map(from_plain, plain)


def _parts(archive: Archive) -> list[list[str]]:
    """The members' names, in groups of a bounded size."""
    parts: list[list[str]] = []
    size = _PART_BYTES
    for name, member in archive.members.items():
        if size >= _PART_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(name)
        size += member.file_size
    return parts


def _plain_samples(archive: Archive, model: str | None, names: list[str]) -> list[tuple[Any, ...]]:
    return list(map(as_plain, _samples(archive, names, model)))


def _samples(archive: Archive, names: list[str], model: str | None) -> Iterator[Sample]:
    for name in names:
        if _WHOLE_SAMPLE.fullmatch(name):
            yield sample_of(f"{name} in {archive.name}", archive.read(name), model)
        elif chunked := _CHUNKED_SAMPLE.fullmatch(name):
            yield sample_of(f"{name} in {archive.name}", _chunked(archive, chunked[1]), model)


def _member(archive: Archive, name: str) -> Any:
    return json_document(archive.read(name), f"{name} in {archive.name}")


def _chunked(archive: Archive, folder: str) -> Any:
    """A large sample is split into a shell and numbered chunks, and its attachments go by position."""
    shell = _member(archive, f"{folder}sample.json")
    if not isinstance(shell, dict):
        return shell
    if (name := f"{folder}metadata.json") in archive.members:
        shell["metadata"] = _member(archive, name)
    events, messages, attachments = (
        _chunks(archive, f"{folder}{part}/") for part in ("events", "messages", "attachments")
    )
    return shell | {
        "events": [
            each for each in events if not isinstance(each, dict) or each.get("event") in _EVENTS_READ
        ],
        "messages": [each for each in messages if isinstance(each, dict) and each.get("tool_calls")],
        "attachments": {str(position): text for position, text in enumerate(attachments)},
    }


def _chunks(archive: Archive, folder: str) -> Iterator[Any]:
    """Each chunk is named for the position of its first item."""
    position = 0
    while (name := f"{folder}{position}.json") in archive.members:
        if not (chunk := _member(archive, name)) or not isinstance(chunk, list):
            return
        yield from chunk
        position += len(chunk)
