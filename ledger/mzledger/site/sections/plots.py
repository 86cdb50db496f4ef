"""Interval plots: each current task by arm, and each run of a family with too many tasks for that."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from mzledger.reports.columns import label_configs
from mzledger.reports.first_rows import first_rows
from mzledger.reports.sections.pooled import ORDER, status_of
from mzledger.site.blocks import PageBlock, Plot, Point
from mzledger.site.points import config_note, full_name, point_of
from mzledger.text.blocks import Heading, Paragraph
from mzledger.text.escape import counted
from mzledger.views.formats import Figures, dotted, family_note, version_note
from mzledger.views.session import Views

_POINTS_PER_PLOT = 25


def section(views: Views, ranked: Collection[str]) -> Iterator[PageBlock]:
    """The families that are `ranked` are drawn on their leaderboards already."""
    suites = views.rows("FROM _suites_drawn ORDER BY family, model, arm, run, first_seq")
    suites = [row for row in suites if row["family"] not in ranked]
    tasks, total = first_rows(views, f"FROM _pooled_points WHERE NOT superseded ORDER BY {ORDER}")
    if not suites and not tasks:
        return
    label_configs([*suites, *tasks])
    yield Heading("How often each arm works")
    yield Paragraph(
        "The dot is the share of episodes that worked, and the bar its 95% interval: the rates that are "
        "compatible with these samples. Rows are in order of name, not of rank."
    )
    for family, group in groupby(suites, lambda row: row["family"]):
        subtitle = "intervals clustered by task · runs may differ in their tasks"
        yield from _plots(f"{family}, over all its tasks", subtitle, [_suite_point(row) for row in group])
    for family, group in groupby(tasks, lambda row: row["family"]):
        yield from _by_task(family_note(family), list(group))
    if suites:
        yield Paragraph(
            "A family of many tasks is drawn as a whole. The pooled results draw each of its tasks."
        )
    if rest := total - len(tasks):
        yield Paragraph(f"The pooled results draw the other {counted(rest, 'current row')}.")


def _suite_point(row: Figures) -> Point:
    superseded = row["superseded"] and "has superseded tasks"
    return point_of(row, row["run"], counted(row["all_tasks"], "task"), config_note(row), superseded)


def _by_task(family: str, rows: Sequence[Figures]) -> Iterator[Plot]:
    if len(rows) > 1 and len({(row["model"], row["arm"], row["config"]) for row in rows}) == 1:
        # With no other arm to stand beside, the tasks share one plot.
        points = [point_of(row, _version(row))._replace(label=row["task"], group="") for row in rows]
        yield from _plots(f"{full_name(rows[0])}, by task", family, points)
        return
    for (task, digest, _), group in groupby(
        rows, lambda row: (row["task"], row["fixture_digest"], row["commit"])
    ):
        arms = list(group)
        subtitle = dotted(family, _version(arms[0]), version_note("digest", digest))
        yield from _plots(task, subtitle, [point_of(row, config_note(row)) for row in arms])


def _version(row: Figures) -> str:
    status = status_of(row)
    return dotted(version_note("commit", row["commit"]), status != "current" and status)


def _plots(title: str, subtitle: str, points: Sequence[Point]) -> Iterator[Plot]:
    for start in range(0, len(points), _POINTS_PER_PLOT):
        yield Plot(
            title + (", continued" if start else ""), subtitle, points[start : start + _POINTS_PER_PLOT]
        )
