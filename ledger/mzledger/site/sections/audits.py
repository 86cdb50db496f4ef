"""What auditors signed after judging the stored candidates again."""

from collections.abc import Iterator
from contextlib import suppress

from mzledger.errors import LedgerError
from mzledger.site.blocks import PageBlock
from mzledger.snapshots.rejudge_notes import RejudgeNote, notes_in
from mzledger.snapshots.stored_files import is_checkpoint_of, snapshots_beside
from mzledger.text.blocks import Column, Heading, Paragraph, table
from mzledger.views.session import Views

_COLUMNS = [
    Column("auditor's key", "code", lambda note: str(note.auditor)),
    Column("up to event", "figure", lambda note: note.checkpoint.size),
    Column("says that they", "prose", lambda note: note.result.text),
]


def signed_results(views: Views) -> list[RejudgeNote]:
    """Those that are of these events, and whose signatures hold."""
    notes: list[RejudgeNote] = []
    for folder in snapshots_beside(views):
        with suppress(LedgerError):
            notes += (note for _, note in notes_in(folder) if is_checkpoint_of(views, note.checkpoint))
    return list({note.checkpoint: note for note in notes}.values())


def section(views: Views) -> Iterator[PageBlock]:
    if notes := signed_results(views):
        yield Heading("Judged again by auditors")
        yield Paragraph(
            "Each ran stored candidates on their own machine, and signed what they found. The publisher "
            "chose which to show, and anyone can make a key: ask its holder whether it is theirs."
        )
        yield table(_COLUMNS, notes)
