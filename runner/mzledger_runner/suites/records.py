"""Reads the JSON records of suites and samples: one a line, or one document, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mzledger import RefusedError

MAX_BYTES = 512 * 2**20
_SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")
# What the harnesses write beside samples: their results, and the replies before they were cleaned.
_BESIDE_SAMPLES = (".results.json", "eval_results.json", ".raw.jsonl")


class Record(NamedTuple):
    place: str
    values: dict[str, Any]
    text: str


def record_files(path: Path) -> list[Path]:
    """The file, or those of a folder. Where a file is there both plain and gzipped, the plain one."""
    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.iterdir()) if file.name.lower().endswith(_SUFFIXES)]
    plain = {f"{file.name}.gz" for file in files}
    return [file for file in files if file.name not in plain and not file.name.startswith(".")]


def records_at(path: Path) -> Iterator[Record]:
    for file in record_files(path):
        if file == path or not file.name.lower().removesuffix(".gz").endswith(_BESIDE_SAMPLES):
            yield from records_in(text_of(file), file)


def text_of(file: Path) -> str:
    """With no byte-order mark, and with LF line ends."""
    try:
        with file.open("rb") as stream:
            source = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
            content = bytearray()
            while len(content) <= MAX_BYTES and (chunk := source.read(2**20)):
                content += chunk
        if len(content) > MAX_BYTES:
            raise RefusedError(f"{file} holds more than {MAX_BYTES // 2**20} MiB, the limit for one file")
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise RefusedError(f"{file} is not JSON Lines in UTF-8, plain or gzipped") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RefusedError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from None


def records_in(text: str, file: Path) -> Iterator[Record]:
    decoder, position, line, counted = json.JSONDecoder(), 0, 1, 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise RefusedError(f"{file} line {line} is not JSON: {getattr(error, 'msg', error)}") from None
        is_list = isinstance(value, list)
        for number, each in enumerate(value if is_list else [value], 1):
            place = f"{file} item {number}" if is_list else f"{file} line {line}"
            if not isinstance(each, dict):
                raise RefusedError(f"{place} is not a JSON object")
            yield Record(place, each, json.dumps(each) if is_list else text[position:end])
        position = end
