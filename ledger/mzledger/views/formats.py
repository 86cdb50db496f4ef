"""How figures and names are written, so that every report writes them alike."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from mzledger.events.consistency import UNRECORDED
from mzledger.events.models import DEFAULT
from mzledger.events.outcomes import LEFT_OUT, OUTCOMES
from mzledger.text.tables import NULL

Figures = Mapping[str, Any]

OUTCOME_LABELS = {name: name.replace("_", " ") for name in (*OUTCOMES, "ruled_out")}
LEFT_OUT_LABELS = {name: OUTCOME_LABELS[name] for name in (*LEFT_OUT, "ruled_out")}

_LONG_DIGEST = re.compile(r"[0-9a-f]{17,}")


def fraction(part: int | None, whole: int | None) -> str:
    return f"{part:,}/{whole:,}" if whole and part is not None else NULL


def rounded(value: float, places: int) -> str:
    """Halves go up, as a reader with a calculator expects."""
    return f"{Decimal(repr(value)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,}"


def mean(value: float | None, count: int, places: int) -> str:
    return NULL if value is None else f"{rounded(value, places)} (n={count:,})"


def percent(rate: float, low: float | None = None, high: float | None = None) -> str:
    """`39.7%`, with its interval if it has one."""
    bounds = "" if low is None or high is None else f" [{rounded(low * 100, 1)}, {rounded(high * 100, 1)}]"
    return f"{rounded(rate * 100, 1)}%{bounds}"


def short(digest: str) -> str:
    """A digest or commit at a length that can be read."""
    if digest.startswith(UNRECORDED):
        return "unrecorded"
    return digest[:16] if _LONG_DIGEST.fullmatch(digest) else digest


def if_recorded(digest: str) -> str:
    return "" if digest.startswith(UNRECORDED) else short(digest)


def unless_default(name: str) -> str:
    return "" if name == DEFAULT else name


def day(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d}"


def listed(counts: Figures, labels: Mapping[str, str]) -> str:
    """`2 unreachable, 1 not run`: the counts that are not zero."""
    return ", ".join(f"{counts[name]:,} {label}" for name, label in labels.items() if counts.get(name))


def left_out(row: Figures) -> str:
    """What a works rate leaves out, and how far the rate could move had that counted."""
    text = listed(row, LEFT_OUT_LABELS)
    if row["works_floor"] != row["works_ceiling"]:
        text += f" (rate {rounded(row['works_floor'], 2)} to {rounded(row['works_ceiling'], 2)} if counted)"
    return text


def dotted(*phrases: object) -> str:
    return " · ".join(str(phrase) for phrase in phrases if phrase)


def family_note(family: str) -> str:
    return unless_default(family) and f"family {family}"


def version_note(label: str, digest: str) -> str:
    return if_recorded(digest) and f"{label} {short(digest)}"
