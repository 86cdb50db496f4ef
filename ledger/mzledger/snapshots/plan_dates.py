"""By when a plan was fixed, and on whose word."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from mzledger.errors import LedgerError
from mzledger.snapshots import stamps
from mzledger.snapshots.checkpoints import Checkpoint
from mzledger.snapshots.cosignatures import cosignatures_on
from mzledger.snapshots.stored_files import checkpoint_in, is_checkpoint_of, snapshots_beside
from mzledger.views.session import Views

# The publisher's clock and an authority's may differ a little.
_CLOCK_SKEW = timedelta(minutes=1)


class Statement(NamedTuple):
    """Someone's word that a snapshot's events existed by a time."""

    time: datetime
    who: str
    snapshot: str
    size: int
    option: str
    """Of `mzledger verify`, to check it."""


class PlanDate(NamedTuple):
    fixed_by: datetime | None
    """None if only the publisher's clock dates it."""
    text: str


def stated(views: Views) -> list[Statement]:
    """What the stamps on these events say. Their signatures are not checked: that takes a reader's keys."""
    found: list[Statement] = []
    for folder in snapshots_beside(views):
        with suppress(LedgerError, OSError):
            stamped = stamps.token_files(folder) or stamps.note_files(folder)
            if stamped and is_checkpoint_of(views, checkpoint := checkpoint_in(folder)):
                found += _stated_in(folder, checkpoint)
    return found


def _stated_in(folder: Path, checkpoint: Checkpoint) -> Iterator[Statement]:
    for file in stamps.token_files(folder):
        with suppress(LedgerError):
            token = stamps.token_in(folder, file, checkpoint)
            who = f"the timestamp authority {token.authority}"
            yield Statement(token.time, who, folder.name, checkpoint.size, "--tsa-root")
    for file in stamps.note_files(folder):
        with suppress(LedgerError):
            for each in cosignatures_on(stamps.note_in(folder, file, checkpoint)):
                who = f"the witness {each.label}"
                yield Statement(each.time, who, folder.name, checkpoint.size, "--witness-key")


def plan_dates(views: Views, statements: Sequence[Statement], *, checked: bool) -> dict[str, PlanDate]:
    """By plan, for the version in force."""
    dates = {}
    for plan in views.rows("FROM _plan_dates ORDER BY seq"):
        covering = [each for each in statements if each.size >= plan["seq"]]
        if not covering:
            own = stamps.moment(plan["recorded_at"])
            dates[plan["plan"]] = PlanDate(
                None, f"Only the publisher's clock says when the plan was fixed: {own}."
            )
            continue
        first = min(covering)
        text = (
            f"The plan was fixed by {stamps.moment(first.time)}, on the word of {first.who} "
            f"in snapshot {first.snapshot}."
        )
        started = plan["started_at"]
        if started and (first.size >= plan["first_start_seq"] or started + _CLOCK_SKEW < first.time):
            text += " Its episodes had begun by then, so only the publisher says that the plan came first."
        else:
            text += " That does not show when its episodes ran, or that no one rehearsed them."
        unchecked = f" This is as the stamp states it: `mzledger verify {first.option}` checks it."
        dates[plan["plan"]] = PlanDate(first.time, text if checked else text + unchecked)
    return dates
