"""The blocks that only a page can show, beside those of `text/blocks.py`."""

from collections.abc import Sequence
from typing import NamedTuple

from mzledger.text.blocks import Block, Conclusion, Figure, Table


class Mark(NamedTuple):
    """One episode."""

    seq: int
    outcome: str
    label: str


class Point(NamedTuple):
    label: str
    works: Figure
    checks: Figure
    has_checks: bool
    left_out: Figure
    group: str
    notes: Sequence[str]
    marks: Sequence[Mark] = ()
    change: str = ""
    """What changed since the point before it in a timeline."""


class Plot(NamedTuple):
    """Intervals, one above another."""

    title: str
    subtitle: str
    points: Sequence[Point]


class Timeline(Plot):
    """Intervals, oldest on the left."""


class Tally(NamedTuple):
    outcome: str
    label: str
    meaning: str
    episodes: int
    selection: str


class Headline(NamedTuple):
    sentence: str
    selection: str = ""
    facts: Sequence[tuple[str, str]] = ()
    tallies: Sequence[Tally] = ()
    conclusion: Conclusion | None = None
    eyebrow: str = "Latest run"
    leads: bool = True
    """Whether it is its page's title."""
    detail: str = ""
    words: Sequence[str] = ()
    """The glossary's terms to explain under it."""


class Cautions(NamedTuple):
    items: Sequence[str]
    more: int
    """How many others the section of warnings has."""


class Terms(NamedTuple):
    meanings: Sequence[tuple[str, str]]


class Link(NamedTuple):
    """A cell that leads to another page."""

    text: str
    address: str


class Links(NamedTuple):
    label: str
    links: Sequence[Link]
    downloads: bool = False


class Chart(NamedTuple):
    """A figure that charts.js draws from a leaderboard's data."""

    kind: str
    source: str
    title: str
    subtitle: str


class Ranks(Table):
    """A leaderboard's table, which has a layout of its own."""


PageBlock = Block | Plot | Headline | Cautions | Terms | Links | Chart
