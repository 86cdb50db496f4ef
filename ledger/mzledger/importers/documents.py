"""A JSON object too large to hold, read one member at a time."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

from mzledger.errors import RefusedError
from mzledger.events.json_reader import MultilineReader
from mzledger.importers.source import Source

_LONGEST_NUMBER = 400


def members(
    source: Source, file: Path, large: Collection[str], rest: dict[str, Any]
) -> Iterator[tuple[str, Any]]:
    """Each `large` name with each of its array's items, or its object's pairs. The others go in `rest`."""
    with source.stream(file) as stream:
        yield from members_in(stream, source.name_of(file), large, rest)


def members_in(
    stream: IO[bytes], name: str, large: Collection[str], rest: dict[str, Any]
) -> Iterator[tuple[str, Any]]:
    try:
        yield from _Document(stream, name, 1, stream.read(_LONGEST_NUMBER)).members(large, rest)
    except RefusedError as error:
        raise RefusedError(str(error).replace("; give large artefacts by path", "")) from None


def offsets_of(pattern: re.Pattern[bytes], stream: IO[bytes]) -> list[int]:
    """Where a pattern of under 1,000 bytes occurs. The stream is read to its end."""
    found, tail = set[int](), b""
    while block := stream.read(1 << 20):
        block = tail + block
        start, tail = stream.tell() - len(block), block[-1000:]
        found.update(start + match.start() for match in pattern.finditer(block))
    return sorted(found)


def start_of(file: Path | str) -> bytes:
    with open(file, "rb") as stream:
        return stream.read(1 << 16)


def has_member(file: Path | str, *names: str) -> bool:
    """Whether one of the names is a key near the file's start, which tells a harness's files from others."""
    return _key_pattern(names).search(start_of(file)) is not None


def has_members(file: Path | str, *names: str) -> bool:
    """The same, for all of the names."""
    start = start_of(file)
    return all(_key_pattern((name,)).search(start) for name in names)


@cache
def _key_pattern(names: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(rf'"(?:{"|".join(map(re.escape, names))})"\s*:'.encode())


class _Document(MultilineReader):
    def members(self, large: Collection[str], rest: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        if self._peek() != "{":
            raise self._refusal("is not a JSON object; check the format and the path.")
        for _ in self._items("}"):
            name = self._key()
            mark = self._peek() if name in large else ""
            if mark == "[":
                yield from ((name, self._whole_value()) for _ in self._items("]"))
            elif mark == "{":
                yield from ((name, (self._key(), self._whole_value())) for _ in self._items("}"))
            elif (value := self._whole_value()) is not None:
                if name in large:
                    yield name, value
                else:
                    rest[name] = value
        if self._peek():
            raise self._refusal("is not valid JSON (more follows the object).")

    def _items(self, closing: str) -> Iterator[None]:
        self._position += 1
        while self._peek() != closing:
            yield None
            if self._peek() != closing:
                self._expect(",")
        self._position += 1

    def _key(self) -> str:
        if self._peek() != '"':
            self._expect('"')
        key: str = self._value()
        self._expect(":")
        return key

    def _expect(self, mark: str) -> None:
        found = self._peek()
        if found != mark:
            raise self._refusal(f"is not valid JSON ({mark} is missing)." if found else "is cut short.")
        self._position += 1

    def _whole_value(self) -> Any:
        # A number that straddles two blocks would otherwise end at the first.
        if self._peek() and len(self._text) - self._position < _LONGEST_NUMBER:
            self._take(self._stream.read(1 << 16))
        return self._value()
