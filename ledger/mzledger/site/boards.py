"""A family's leaderboard as blocks, as files to download, and as data for charts.js and pair.js."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
from blake3 import blake3

from mzledger.progress import Progress
from mzledger.reports.leaders import ranked, worth_showing
from mzledger.reports.selections import episodes_of, matching
from mzledger.site.blocks import Cautions, Chart, Headline, Link, Links, PageBlock
from mzledger.site.data import DataFiles, coded
from mzledger.site.folder import Draft
from mzledger.site.sections.ranks import finding, ranks_table, scope, selection_of
from mzledger.statistics.leaderboards.leaderboard import Leaderboard
from mzledger.statistics.leaderboards.selection import leaderboards
from mzledger.statistics.leaderboards.task_stats import FLAGS, TaskStats, task_stats
from mzledger.statistics.units import amount, difference_text, metric_words, p_text
from mzledger.statistics.v2.ranking import MOST_TESTED, Entry
from mzledger.text.blocks import Bullets, Column, Figure, Heading, Paragraph, Table, table
from mzledger.text.tables import write_rows
from mzledger.views.formats import Figures, day, dotted, percent, short, unless_default, version_note
from mzledger.views.session import Views

_MANY_FAMILIES = 4
_MOST_ENTRIES = 200
"""In the heat map and on the page for two entries."""
_MOST_IN_THE_MATRIX = 50
_MOST_TRENDS = 6
_MOST_PREVIEWS = 3
_PREVIEW_ROWS = 10


def page_name(board: Leaderboard) -> str:
    """It depends on the family alone, so that its address lasts."""
    words = re.sub("[^a-z0-9]+", "-", board.family.lower())[:40].strip("-")
    return f"family-{words}-{blake3(board.family.encode()).hexdigest()[:8]}"


class Boards:
    def __init__(self, views: Views, draft: Draft, data: DataFiles, progress: Progress) -> None:
        self._draft, self._data = draft, data
        self.all = leaderboards(views, progress=progress)
        self.shown = worth_showing(self.all)
        self.apart = self.all if len(self.shown) > 1 or len(self.all) >= _MANY_FAMILIES else []
        """Those that have a page of their own."""
        self._trends: dict[str, list[Figures]] = defaultdict(list)
        for row in views.rows("FROM _trends ORDER BY model, arm, config, dated_at, first_seq"):
            self._trends[row["family"]].append(row)
        self._task_stats = task_stats(views) if self.shown and views.rules > 1 else TaskStats([], [])

    def on_the_first_page(self, *, leads: bool) -> Iterator[PageBlock]:
        if not self.apart:
            for board in self.shown:
                yield from self.whole(board, leads=leads)
            return
        for place, board in enumerate(self.shown[:_MOST_PREVIEWS]):
            headline = _headline(board, leads=leads and not place)
            yield headline._replace(detail=scope(board)) if place else headline
            yield ranks_table(board, _PREVIEW_ROWS)
            yield Bullets(board.notes)
            text = f"All {len(board.entries):,} entries of {board.family}, with pairs and tasks"
            yield Links("", [Link(text, f"{page_name(board)}.html")])
        yield Heading("Every family")
        yield table(_FAMILIES, self.apart)

    def whole(self, board: Leaderboard, *, leads: bool) -> Iterator[PageBlock]:
        name = page_name(board)
        trends = list(_trends(board, self._trends[board.family]))
        self._data.write(name, _chart_data(board) | {"trends": trends[:_MOST_TRENDS]})
        yield _headline(board, leads=leads)
        yield ranks_table(board)
        yield Links("Save the table as", list(self._downloads(board)), downloads=True)
        yield Bullets(board.notes)
        count = len(ranked(board))
        if sum(_has_cost(entry) for entry in ranked(board)) > 1:
            about = "The line is the best score for the money. An entry is drawn if all its costs are known."
            yield Chart("cost", name, f"{metric_words(board.metric).capitalize()} against cost", about)
        if 1 < count <= MOST_TESTED:
            about = "Row against column, corrected for all pairs. Choose a square to see where two disagree."
            yield Chart("pairs", name, "Which entries differ", about + _first(_MOST_IN_THE_MATRIX, count))
        elif count:
            yield Paragraph(f"Pairs are tested among {MOST_TESTED} entries or fewer.")
        if board.tasks:
            about = "A column for each task, easiest first. Choose a cell to see its episodes."
            yield Chart("tasks", name, "Tasks by entries", about + _first(_MOST_ENTRIES, len(board.entries)))
        if trends:
            about = "Each run, with its 95% interval. The line breaks where the tasks changed."
            yield Chart("trend", name, "Pass rate by date", about + _first(_MOST_TRENDS, len(trends)))
        if len(board.entries) > 1:
            yield Links("", [Link("Compare two entries, task by task", f"pair.html#board={name}")])
        yield from self._flagged_tasks(board)

    def _flagged_tasks(self, board: Leaderboard) -> Iterator[PageBlock]:
        tasks, setups = (
            [row for row in rows if row["family"] == board.family]
            for rows in (self._task_stats.tasks, self._task_stats.setups)
        )
        counts = {flag: count for flag in FLAGS if (count := sum(row[flag] for row in tasks))}
        if board not in self.shown or not (setups or counts):
            return
        yield Heading("Tasks that may be broken, flaky or too easy", 3)
        stats = TaskStats(tasks, setups, len(tasks))
        if setups:
            yield Cautions(stats.warnings, 0)
        yield Bullets(
            [f"{count:,} {flag.replace('_', ' ')}: {FLAGS[flag]}." for flag, count in counts.items()]
        )
        yield from (block for block in stats.blocks() if isinstance(block, Table))

    def _downloads(self, board: Leaderboard) -> Iterator[Link]:
        rows, sheet = board.rows(), io.StringIO()
        write_rows(sheet, list(rows[0]), [list(row.values()) for row in rows], "csv")
        forms = {
            "Markdown": ("md", board.to_markdown()),
            "CSV": ("csv", sheet.getvalue()),
            "LaTeX": ("tex", board.to_latex()),
        }
        for label, (extension, text) in forms.items():
            file = f"tables/{page_name(board)}.{extension}"
            self._draft.write(file, text.encode())
            yield Link(label, file)


def _best_score(board: Leaderboard) -> Figure | None:
    best = board.entries[0].score or 0
    return Figure(amount(board.metric, best), value=best) if ranked(board) else None


_FAMILIES = [
    Column("family", "name", lambda board: Link(board.family, f"{page_name(board)}.html")),
    Column("entries", "figure", lambda board: len(board.entries)),
    Column("tasks", "figure", lambda board: len(board.tasks)),
    Column("first", "name", lambda board: board.names[0] if ranked(board) else "no entry is ranked"),
    Column("score", "figure", _best_score),
]


def _headline(board: Leaderboard, *, leads: bool) -> Headline:
    detail = (
        f"{scope(board)} An entry is a model with one method (its arm) and one version of the code under "
        "test. “Could be” gives the ranks that the data leave open."
    )
    eyebrow = dotted("Leaderboard", unless_default(board.family))
    return Headline(
        finding(board),
        matching({}, family=board.family, ranked="yes"),
        eyebrow=eyebrow,
        leads=leads,
        detail=detail,
    )


def _first(most: int, count: int) -> str:
    return f" These are the first {most} of {count:,} entries." if count > most else ""


def _has_cost(entry: Entry) -> bool:
    return entry.cost_usd is not None and entry.cost_n == entry.episodes


def _chart_data(board: Leaderboard) -> dict[str, object]:
    entries = [
        {
            "name": name,
            "selection": selection_of(entry),
            "text": "no result" if entry.score is None else amount(board.metric, entry.score),
            "cost": [entry.cost_usd, amount("cost", entry.cost_usd or 0)] if _has_cost(entry) else None,
            **{key: getattr(entry, key) for key in ("rank", "score", "low", "high", "frontier")},
        }
        for name, entry in zip(board.names, board.entries, strict=True)
    ]
    values, codes = coded(pa.array(board.scores[:_MOST_ENTRIES].ravel(), from_pandas=True))
    return {
        "family": board.family,
        "measure": metric_words(board.metric),
        "isRate": board.metric.startswith("pass"),
        "entries": entries,
        "drawn": min(len(entries), _MOST_ENTRIES),
        "inMatrix": min(len(ranked(board)), _MOST_IN_THE_MATRIX),
        "tasks": board.tasks,
        "scores": [
            [
                (value, amount(board.metric, value) if isinstance(value, float) else "no result")
                for value in values
            ],
            codes,
        ],
        "pairs": list(_pairs(board)) if 1 < len(ranked(board)) <= MOST_TESTED else [],
    }


def _pairs(board: Leaderboard) -> Iterator[list[tuple[bool, str]]]:
    """For each entry, against each one above it: whether they differ, and the other's lead."""
    pairs = board.pairs
    differs = pairs.distinguished
    for lower in range(min(len(pairs.entries), _MOST_ENTRIES)):
        row = []
        for higher in range(lower):
            low, high, p = (
                None if np.isnan(each[lower, higher]) else float(each[lower, higher])
                for each in (pairs.low, pairs.high, pairs.p_holm)
            )
            lead = difference_text(board.metric, float(pairs.difference[lower, higher]), low, high)
            row.append(
                (
                    bool(differs[lower, higher]),
                    lead + ("" if p is None else f", corrected p-value {p_text(p)}"),
                )
            )
        yield row


def _trends(board: Leaderboard, rows: Sequence[Figures]) -> Iterator[dict[str, object]]:
    """In the order of the leaderboard."""
    series = {
        key: list(group)
        for key, group in groupby(rows, lambda row: (row["model"], row["arm"], row["config"]))
    }
    for entry in board.entries:
        if runs := series.pop((entry.model, entry.arm, entry.config), None):
            name = dotted(
                entry.model, unless_default(entry.arm or ""), short(unless_default(entry.config or ""))
            )
            yield {"name": name, "points": list(map(_trend_point, runs))}


def _trend_point(row: Figures) -> dict[str, object]:
    mean = "task_mean" if "task_mean" in row else "mean"
    score, low, high = row[mean], row[f"{mean}_low"], row[f"{mean}_high"]
    return {
        "time": round(row["dated_at"].timestamp() * 1000),
        "score": score,
        "low": low,
        "high": high,
        "tasks": str(row["tasks_seen"]),
        "selection": f"{episodes_of(row)}&part=rate",
        "text": dotted(
            percent(score, low, high),
            day(row["dated_at"]),
            f"run {row['run']}",
            version_note("commit", row["commit"]),
        ),
    }
