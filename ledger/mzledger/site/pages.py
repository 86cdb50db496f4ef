"""Blocks as HTML. What does not fit on the first page goes on to further pages and data files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from math import isfinite
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mzledger.reports.selections import matching
from mzledger.site.blocks import Link, PageBlock, Ranks
from mzledger.site.data import DataFiles
from mzledger.site.folder import Draft
from mzledger.site.outline import Chapter
from mzledger.site.sections.guide import TERMS
from mzledger.text.blocks import Bullets, Column, Figure, Heading, Paragraph, Row, Table
from mzledger.text.escape import for_terminal
from mzledger.text.tables import cell_text

_ROWS_PER_PAGE = 25
_ROWS_UNDER_A_LEADERBOARD = 10
_TABLE_BYTES = 56_000
_ITEMS_PER_LIST = 12
_FURTHER_PAGE_BYTES = 500_000
_MEANINGS = dict(TERMS)


class Cell(NamedTuple):
    text: str
    address: str = ""
    """Where it leads, if not to its row's episodes."""
    value: float | None = None
    """What it sorts by."""
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class RenderedChapter:
    """A chapter's blocks as HTML: those on the first page, then those on each further page."""

    name: str
    label: str
    pages: list[list[Markup]]

    def file(self, number: int) -> str:
        return f"{self.name}-{number + 1}.html" if number else "index.html"


class Pages:
    def __init__(self, draft: Draft, data: DataFiles, *, ranks_lead: bool, **shared: object) -> None:
        self._draft, self._data = draft, data
        self._page_rows = _ROWS_UNDER_A_LEADERBOARD if ranks_lead else _ROWS_PER_PAGE
        self._tables = count(1)
        self._templates = Environment(
            loader=PackageLoader("mzledger.site"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_printable,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals.update(shared)
        self._templates.filters["percent"] = lambda share: f"{round(share * 100, 1):g}%"
        self._templates.filters["explained"] = _explained
        self._templates.filters["around_counts"] = re.compile(r"(\d[\d,]* of [\d,]*\d)").split
        self._macros: Any = self._templates.get_template("blocks.html").module

    def render(self, chapter: Chapter, blocks: Iterable[PageBlock]) -> RenderedChapter:
        pages: list[list[Markup]] = [[]]
        room = chapter.most_bytes
        subheading, opened = Markup(), False
        for block in _divided(blocks):
            html = subheading + (self._table(block) if isinstance(block, Table) else self._plain(block))
            # A subheading and its introduction stay on the page of what follows them.
            if (isinstance(block, Heading) and block.level > 2) or (isinstance(block, Paragraph) and opened):
                subheading, opened = html, isinstance(block, Heading)
                continue
            subheading, opened = Markup(), False
            size = len(html.encode())
            if size > room and pages[-1]:
                pages.append([])
                room = _FURTHER_PAGE_BYTES
            pages[-1].append(html)
            room -= size
        if subheading:
            pages[-1].append(subheading)
        return RenderedChapter(chapter.name, chapter.label, pages)

    def write(self, chapters: list[RenderedChapter], apart: list[RenderedChapter]) -> None:
        """Those `apart` are not on the first page."""
        self._page("index.html", "index.html", chapters=chapters)
        for chapter in chapters:
            for number in range(1, len(chapter.pages)):
                self._page(
                    chapter.file(number), "further.html", chapters=chapters, chapter=chapter, number=number
                )
        for chapter in apart:
            self._page(f"{chapter.name}.html", "family.html", chapters=chapters, chapter=chapter)
        for name in ("episodes.html", "episode.html", "pair.html"):
            self._page(name, name, chapters=chapters)

    def _page(self, file: str, template: str, **values: object) -> None:
        self._draft.write(file, self._templates.get_template(template).render(file=file, **values).encode())

    def _plain(self, block: PageBlock) -> Markup:
        return Markup(getattr(self._macros, type(block).__name__.lower())(block))

    def _table(self, table: Table) -> Markup:
        """However long a table is, every row can be reached."""
        columns = [(column.label, column.kind, _link_subset(column)) for column in table.columns]
        rows = [
            Row(selection, list(map(_cell, table.columns, cells)), set_aside)
            for selection, cells, set_aside in table.rows
        ]
        shown: list[Markup] = []
        room = _TABLE_BYTES
        is_ranks = isinstance(table, Ranks)
        page_rows = _ROWS_PER_PAGE if is_ranks else self._page_rows
        for row in rows if len(rows) <= 2 * page_rows else rows[:page_rows]:
            html = Markup(self._macros.table_row(columns, row))
            room -= len(html.encode())
            if room < 0:
                break
            shown.append(html)
        source = None
        if len(shown) < len(rows):
            source = f"table-{next(self._tables)}"
            places: dict[object, int] = {}
            placed = [
                (row.selection, [places.setdefault(cell, len(places)) for cell in row.cells], +row.set_aside)
                for row in rows
            ]
            self._data.write(source, {"columns": columns, "cells": list(places), "rows": placed})
        terms = _explained(label for label, _, _ in columns)
        return Markup(self._macros.table(table, shown, source, terms, is_ranks, page_rows))


def _explained(words: Iterable[str]) -> list[tuple[str, str]]:
    return [(word, _MEANINGS[word]) for word in words if word in _MEANINGS]


def _link_subset(column: Column) -> str | None:
    """What a cell's link adds to its row's selection. None if the column's cells are not links."""
    return column.subset if column.subset or column.kind in ("figure", "rate") else None


def _cell(column: Column, value: object) -> Cell:
    match value:
        case Figure():
            size = value.value if value.value is not None and isfinite(value.value) else None
            address = value.selection and f"episodes.html#{value.selection}"
            return Cell(value.as_percent or value.text, address, size, value.low, value.high)
        case Link():
            return Cell(*value)
        case str() if column.label == "task":
            return Cell(value, f"episodes.html#{matching({}, task=value)}")
        case str() if column.kind == "figure" and re.fullmatch(r"-?\d+\.\d+", value):
            return Cell(value, value=float(value))
        case int() | float() if column.kind == "figure":
            return Cell(f"{value:,}", value=value)
    return Cell(cell_text(value))


def _divided(blocks: Iterable[PageBlock]) -> Iterator[PageBlock]:
    """Long lists in pieces, so that a page can end within one."""
    for block in blocks:
        if isinstance(block, Bullets):
            for start in range(0, len(block.items), _ITEMS_PER_LIST):
                yield Bullets(block.items[start : start + _ITEMS_PER_LIST])
        else:
            yield block


def _printable(value: object) -> object:
    """A browser obeys the marks that reorder text, as a terminal does."""
    return for_terminal(value) if type(value) is str else value
