"""The columns that several tables have, each defined once."""

from collections.abc import Sequence
from typing import Any

from mzledger.reports.selections import CITABLE, NOT_RATED, RATED
from mzledger.text.blocks import Column, Figure
from mzledger.text.money import dollars
from mzledger.views.formats import (
    LEFT_OUT_LABELS,
    Figures,
    fraction,
    left_out,
    listed,
    percent,
    short,
    unless_default,
)


def rate(text: str, value: float | None, low: float | None, high: float | None, count: str = "") -> Figure:
    """`count` stands between the percentage and its interval."""
    if value is None:
        return Figure(text)
    share, _, bounds = percent(value, low, high).partition(" ")
    return Figure(text, "", value, low, high, " ".join(filter(None, [share, count, bounds])))


def share_of(part: int | None, whole: int | None, note: str = "") -> Figure:
    return Figure(fraction(part, whole) + note, value=part / whole if whole and part is not None else None)


def works_of(row: Figures, selection: str = "") -> Figure:
    count = fraction(row["working"], row["n"])
    works = rate(row["works_text"], row["works"], row["works_low"], row["works_high"], count)
    return works._replace(selection=selection)


def left_out_of(row: Figures) -> Figure | str:
    if not (text := left_out(row)):
        return ""
    shown, floor, ceiling = listed(row, LEFT_OUT_LABELS), row["works_floor"], row["works_ceiling"]
    if floor != ceiling:
        shown += f" ({percent(floor)} to {percent(ceiling)} if counted)"
    return Figure(text, value=sum(row.get(name) or 0 for name in LEFT_OUT_LABELS), as_percent=shown)


def cost_of(row: Figures) -> Figure | str:
    """With how many episodes it covers, since an unknown cost is not 0. Rules 1 know of no cost."""
    cost = row.get("cost_usd")
    return "" if cost is None else Figure(f"{dollars(cost)} (n={row['cost_n']:,})", value=cost)


def label_configs(rows: Sequence[dict[str, Any]]) -> None:
    """Give each row a `config_label`, which is empty unless its arm and model have several configs."""
    configs: dict[tuple[str, str], set[str]] = {}
    for row in rows:
        configs.setdefault((row["arm"], row["model"]), set()).add(row["config"])
    for row in rows:
        row["config_label"] = short(row["config"]) if len(configs[row["arm"], row["model"]]) > 1 else ""


RUN, TASK, MODEL, ARM = Column("run"), Column("task"), Column("model"), Column("arm")
NAMED_FAMILY = Column("family", "name", lambda row: unless_default(row["family"]), optional=True)
NAMED_ARM = Column("arm", "name", lambda row: unless_default(row["arm"]), optional=True)
COMMIT = Column("commit", "code", lambda row: short(row["commit"]))
DIGEST = Column("digest", "code", lambda row: short(row["fixture_digest"]))
CONFIG = Column("config", "code", "config_label", optional=True)
LEFT_OUT = Column("left out", "figure", left_out_of, NOT_RATED, optional=True)
COST = Column("cost", "figure", cost_of, f"{CITABLE}&has=cost", optional=True)
WORKS = Column("works", "rate", works_of, RATED)
