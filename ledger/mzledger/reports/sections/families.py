"""Each run's summary by family, with every denominator, and what later scorers found."""

from collections.abc import Iterator
from itertools import groupby

from mzledger.reports.columns import (
    ARM,
    COMMIT,
    CONFIG,
    COST,
    LEFT_OUT,
    MODEL,
    NAMED_FAMILY,
    RUN,
    label_configs,
    rate,
    share_of,
)
from mzledger.reports.selections import COUNTED, RATED, episodes_of
from mzledger.text.blocks import Block, Column, Figure, Heading, Paragraph, table
from mzledger.views.formats import Figures, mean
from mzledger.views.session import Views

ORDER = 'family, run, "commit", model, arm, config'
_SCORED = f"{COUNTED}&scored=yes"


def _clean(row: Figures) -> Figure | None:
    unfinished = f" ({row['unfinished']:,} unfinished)" if row["unfinished"] else ""
    return share_of(row["clean"], row["checked"], unfinished) if row["checked"] else None


def _mean_column(label: str, name: str, places: int, subset: str = COUNTED) -> Column:
    def cell(row: Figures) -> Figure | None:
        value, count = row[f"mean_{name}"], row[f"{name}_n"]
        return Figure(mean(value, count, places), value=value) if count else None

    return Column(label, "figure", cell, f"{subset}&has={name}", optional=True)


def _as_first_scored(row: Figures) -> Figure:
    defective = share_of(row["headline_defective"], row["headline_scored"])
    return defective._replace(selection=f"{episodes_of(row)}&{_SCORED}")


def _works(row: Figures) -> Figure:
    text, _, value, *_ = share_of(row["working"], row["n"])
    return rate(text, value, None, None, f"({text})")


EPISODES = Column("episodes", "figure", subset=COUNTED)
WORKS = Column("works", "figure", _works, RATED)
_DEFECTIVE = Column("defective", "figure", lambda row: share_of(row["defective"], row["scored"]), _SCORED)
FIGURES = [
    EPISODES,
    Column("clean", "figure", _clean, f"{COUNTED}&has=clean", optional=True),
    _mean_column("mean iterations", "iterations", 2, f"{COUNTED}&clean=yes"),
    _mean_column("mean tokens", "tokens", 0),
    _mean_column("mean server tokens", "usage_tokens", 0),
    *(COST, _DEFECTIVE, WORKS, LEFT_OUT),
]
_NAMES = [RUN, COMMIT, MODEL, ARM, CONFIG]
_RESCORES = [
    *(NAMED_FAMILY, *_NAMES, Column("later scorer", "name", "scorer"), _DEFECTIVE),
    Column("could not judge", "figure", "unscored", f"{COUNTED}&scored=no", optional=True),
    Column("defective as first scored", "figure", _as_first_scored),
]


def section(views: Views) -> Iterator[Block]:
    if not (rows := views.rows(f"FROM family_summary ORDER BY {ORDER}")):
        return
    label_configs(rows)
    yield Heading("Summary by family")
    yield Paragraph(
        "Iterations are averaged over clean episodes, and tokens over all that have a count, failures "
        "included. Transcript tokens and the server's are never mixed. Defects are counted among clean, "
        "scored episodes. An unfinished episode with an iteration on record counts as not clean."
    )
    for family, group in groupby(rows, key=lambda row: row["family"]):
        yield Heading(f"Family {family}", 3)
        yield table([*_NAMES, *FIGURES], list(group), episodes_of)


def rescores(views: Views) -> Iterator[Block]:
    if rows := views.rows(f"FROM rescores ORDER BY {ORDER}, scorer"):
        label_configs(rows)
        yield Heading("Rescores")
        yield Paragraph(
            "A later scorer is shown beside the headline one, on the same episodes. It never replaces it."
        )
        for row in views.rows("SELECT DISTINCT scorer FROM _unrendered_scores WHERE NOT headline ORDER BY 1"):
            yield Paragraph(f"The scorer {row['scorer']} reads the source, and cannot see what is rendered.")
        yield table(_RESCORES, rows, lambda row: episodes_of(row, later=row["scorer"]))
