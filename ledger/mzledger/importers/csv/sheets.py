"""The rows of a delimited file from its header down, as the user's options amend them."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice, pairwise
from pathlib import Path

from mzledger import limits
from mzledger.errors import RefusedError
from mzledger.importers.csv.cells import OUTCOMES, folded
from mzledger.importers.csv.columns import FIELDS, candidates, checked_map, is_header, plain, positions_of
from mzledger.importers.source import Source
from mzledger.validation_errors import quoted

LARGEST_TABLE_BYTES = 256 * limits.MIB
MOST_ROWS = 1_000_000
_LONGEST_ROW = 16 * limits.MIB
_Row = tuple[int, list[str]]


@dataclass
class Sheet:
    name: str
    separator: str
    headings: list[str]
    positions: dict[str, int]
    mapped: dict[str, str]
    kept: Sequence[str]
    rows: dict[int, list[str]]
    """By the line on which each starts."""

    def at(self, *fields: str) -> list[int]:
        return [self.positions[field] for field in fields if field in self.positions]

    def column(self, field: str) -> list[str]:
        return [row[at] for at in self.at(field) for row in self.rows.values()]

    def refusal(self, line: int, cause: str, field: str | None = None) -> RefusedError:
        if field is None:
            return RefusedError(f"{self.name} line {line}: {cause}.")
        cell, heading = self.rows[line][self.positions[field]], self.headings[self.positions[field]]
        cause = cause.replace("{map_value}", f"--map-value {quoted(f'{field}:{cell}=VALUE')}")
        shown = quoted(cell) if cell else "the empty cell"
        return RefusedError(f"{self.name} line {line}, column {quoted(heading)}: {shown} {cause}.")


def sheet_of(source: Source, file: Path) -> Sheet:
    name, mapped = source.name_of(file), checked_map(source.options.columns)
    if (content := source.read(file, LARGEST_TABLE_BYTES)).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RefusedError(f'{name} is a workbook; save the sheet as "CSV UTF-8".')
    separator, top, headings = _header(source, name, content[: limits.MIB], mapped)
    positions, kept = positions_of(f"{name} line {top}", headings, mapped), source.option_values("keep-row")
    sheet = Sheet(name, separator, headings, positions, mapped, kept, {})
    width, task, skipped = len(headings), sheet.positions["task"], source.option_values("skip-row")
    if not (most := source.option("max-rows") or str(MOST_ROWS)).isdecimal():
        raise RefusedError("--max-rows takes a whole number.")
    for line, found in _rows(source, name, content, separator, is_whole=True):
        cells, is_lone = (found + [""] * width)[:width], len(found) - found.count("") == 1
        # Tables that were pasted together repeat their header.
        is_repeat = cells[task].casefold() == headings[task].casefold()
        is_repeat = is_repeat and list(map(plain, cells)) == list(map(plain, headings))
        if line <= top or is_repeat or (is_lone and cells[0].startswith(("#", "```"))):
            continue
        if skipped and any(_is_named(each, line, cells[task]) for each in skipped):
            source.note(f"{name}: left out rows by --skip-row {', '.join(skipped)}.")
        elif any(found[width:]):
            remedy = f"put quotes around a cell that holds {quoted(separator)}, or give --skip-row {line}"
            raise sheet.refusal(line, f"has {len(found)} cells, and the header has {width}; {remedy}")
        elif is_lone and (width > 2 or len(found) == 1) and max(cells) not in kept:
            remedy = f"--skip-row {line} if it is a note, or --keep-row {quoted(max(cells))} if it is a task"
            raise sheet.refusal(line, f"holds only {quoted(max(cells))}; give {remedy}")
        elif (len(sheet.rows) + 1) * max(width, 10) > int(most) * 10:
            limit = f"{int(most):,} rows or {int(most) * 10:,} cells"
            raise RefusedError(f"{name} is over the limit of {limit}; split it, or give --max-rows.")
        else:
            sheet.rows[line] = cells
    if not sheet.rows:
        raise RefusedError(f"{name} has a header on line {top}, and no rows under it.")
    return sheet


def _is_named(given: str, line: int, task: str) -> bool:
    """A number is a line, though a task may be called by one too."""
    return given == str(line) if given.isdigit() else given == task or fnmatchcase(task, given)


def _header(source: Source, name: str, start: bytes, mapped: dict[str, str]) -> tuple[str, int, list[str]]:
    """The separator and row that best name a task and a result. Sniffers fail on titles and short rows."""
    given = re.sub(r"^(?:tab|\\t)$", "\t", source.option("separator") or "")
    if len(given) > 1 or given in ('"', "\n", "\r"):
        raise RefusedError("--separator takes one character, or the word tab.")
    ranked = []
    for separator in given or ",;\t|":
        for line, row in islice(_rows(source, name, start, separator, is_whole=False), 50):
            found = candidates(row, mapped)
            rank = (is_header(found), len(found), len(row) - row.count(""), -line)
            ranked.append((rank, separator, line, row))
            if is_header(found):
                break
    if not ranked:
        raise RefusedError(f"{name} is empty.")
    return max(ranked, key=lambda each: each[0])[1:]


def _rows(source: Source, name: str, content: bytes, separator: str, *, is_whole: bool) -> Iterator[_Row]:
    """The rows that are not blank, with their cells trimmed."""
    line, size, encoding = 1, 0, source.option("encoding")

    def lines() -> Iterator[str]:
        nonlocal size
        errors = "strict" if is_whole else "replace"
        stream = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig", errors, "")
        while text := stream.readline(_LONGEST_ROW + 1):
            if line == 1 and "\0" in text[:100]:
                raise UnicodeError  # UTF-16 can decode as UTF-8.
            if (size := size + len(text)) > _LONGEST_ROW:
                raise csv.Error(f"the row is over the limit of {limits.in_mib(_LONGEST_ROW)}")
            yield text.rstrip("\x1a")
        if size and is_whole:
            raise csv.Error("a quote is opened and never closed")

    csv.field_size_limit(limits.LINE_BYTES)
    try:
        for row in (reader := csv.reader(lines(), delimiter=separator, skipinitialspace=True)):
            if any(cells := [sys.intern(cell.strip().lstrip("\ufeff")) for cell in row]):
                yield line, cells
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        raise RefusedError(f"{name} line {line}: {error}.") from None
    except (UnicodeError, LookupError):
        remedy = 'save it as "CSV UTF-8", or name its encoding, as in --encoding cp1252 or --encoding utf-16'
        raise RefusedError(f"{name} is not {encoding or 'UTF-8'} text; {remedy}.") from None


def replace_values(source: Source, sheet: Sheet) -> None:
    """Without a field, --map-value is about outcomes, in any letter case, and * is any unknown word."""
    for each in sorted(source.option_values("map-value"), key=lambda each: each.startswith("*=")):
        left, equals, value = each.rpartition("=")
        field, colon, text = left.partition(":")
        if not equals:
            raise RefusedError(f"--map-value takes TEXT=VALUE or FIELD:TEXT=VALUE, and not {quoted(each)}.")
        is_named = colon and field in FIELDS
        for name in sheet.positions.keys() & ({field} if is_named else {"outcome", "passed"}):
            at, found = sheet.positions[name], set(sheet.column(name))
            unknown = {cell for cell in found if folded(cell) not in OUTCOMES and folded(cell)[0].isalpha()}
            alike = {cell for cell in found if folded(cell) == folded(left)}
            old = {text} if is_named else unknown if left == "*" else alike
            for row in sheet.rows.values():
                row[at] = value if row[at] in old else row[at]


def fill_down(source: Source, sheet: Sheet) -> None:
    for field in source.option_values("fill-down"):
        if (at := sheet.positions.get(field)) is None:
            raise RefusedError(f"--fill-down takes a field of {sheet.name}: {', '.join(sheet.positions)}.")
        for above, row in pairwise(sheet.rows.values()):
            row[at] = row[at] or above[at]
