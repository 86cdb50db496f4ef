"""The sections of the first page, in order."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from mzledger.reports.leaders import leads
from mzledger.reports.sections import (
    comparisons,
    disclosures,
    exclusions,
    families,
    heldout,
    plans,
    pooled,
    runs,
    suites,
)
from mzledger.site.blocks import Cautions, Headline, PageBlock
from mzledger.site.boards import Boards, page_name
from mzledger.site.sections import audits, guide, history, latest, plots
from mzledger.verdict import all_verdicts
from mzledger.views.session import Views


class Chapter(NamedTuple):
    name: str
    """Its anchor, and the name of the pages that it continues on."""
    label: str
    section: Callable[[Views], Iterator[PageBlock]]
    most_bytes: int = 60_000
    """Its share of the first page. The shares add up to less than 1 MB."""


OPENING_BYTES = {"leaderboard": 128_000, "verdict": 32_000, "latest": 80_000, "plots": 80_000}
CHAPTERS = [
    Chapter("audits", "Audits", audits.section, 8_000),
    Chapter("suites", "Suites", suites.section),
    Chapter("pooled", "Pooled results", partial(pooled.section, paged=True)),
    Chapter("comparisons", "Comparisons", partial(comparisons.section, paged=True)),
    Chapter("history", "History", history.section),
    Chapter("families", "Summary", families.section),
    Chapter("rescores", "Rescores", families.rescores, 32_000),
    Chapter("runs", "Every run", partial(runs.section, newest_first=True)),
    Chapter("plans", "Plans", plans.section),
    Chapter("heldout", "Held-out tasks", heldout.section, 32_000),
    Chapter("exclusions", "Exclusions", exclusions.section),
    Chapter("disclosures", "Disclosures", disclosures.section, 32_000),
    Chapter("warnings", "Warnings", latest.warnings, 16_000),
    Chapter("glossary", "Glossary", guide.glossary, 8_000),
    Chapter("limits", "Limits", guide.limits, 8_000),
]


def chapters_of(views: Views, boards: Boards) -> list[Chapter]:
    """The page opens on a leaderboard of many entries, or else a plan's verdict, or else the latest run."""
    order = ["verdict", "latest"]
    if not views.rows("FROM runs WHERE plan IS NOT NULL LIMIT 1"):
        order.remove("verdict")
    order.insert(0 if any(leads(views, board) for board in boards.shown) else len(order), "leaderboard")
    sections: dict[str, tuple[str, Callable[..., Iterator[PageBlock]]]] = {
        "leaderboard": ("Leaderboard", lambda _, leads: boards.on_the_first_page(leads=leads)),
        "verdict": ("Verdict", lambda views, leads: latest.verdict(views, all_verdicts(views), leads=leads)),
        "latest": ("Latest run", latest.section),
    }
    opening = [
        Chapter(
            name, sections[name][0], partial(sections[name][1], leads=name == order[0]), OPENING_BYTES[name]
        )
        for name in order
    ]
    drawn = partial(plots.section, ranked={board.family for board in boards.shown})
    opening.append(Chapter("plots", "Arms by task", drawn, OPENING_BYTES["plots"]))
    return [_warning(opening[0], list(latest.first_warnings(views))), *opening[1:], *CHAPTERS]


def family_pages(views: Views, boards: Boards) -> Iterator[Chapter]:
    warnings = list(latest.first_warnings(views)) if boards.apart else []
    for board in boards.apart:
        whole = partial(lambda board, _: boards.whole(board, leads=True), board)
        yield _warning(Chapter(page_name(board), board.family, whole, sys.maxsize), warnings)


def _warning(chapter: Chapter, warnings: list[Cautions]) -> Chapter:
    """With the warnings under its page's title."""

    def section(views: Views) -> Iterator[PageBlock]:
        for block in chapter.section(views):
            yield block
            if isinstance(block, Headline) and block.leads:
                yield from warnings

    return chapter._replace(section=section)
