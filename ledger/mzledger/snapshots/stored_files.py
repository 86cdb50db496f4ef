"""Reading a snapshot's files, none of which is trusted."""

from pathlib import Path
from typing import TYPE_CHECKING

from mzledger.errors import LedgerError
from mzledger.findings import FaultError
from mzledger.snapshots.checkpoints import MOST_BYTES, Checkpoint, parse_checkpoint
from mzledger.store.layout import Layout
from mzledger.store.snapshot_names import CHECKPOINT, snapshot_folders

if TYPE_CHECKING:
    from mzledger.views.session import Views


def place_of(folder: Path, file: str) -> str:
    return f"snapshots/{folder.name}/{file}"


def stored_file(folder: Path, file: str) -> Path:
    # A link could bring a file of the auditor's own into a message or a published copy.
    path = folder / file
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        raise FaultError(place_of(folder, file), "it is missing, or is not an ordinary file.")
    return path


def read_stored(folder: Path, file: str, most_bytes: int) -> bytes:
    with stored_file(folder, file).open("rb") as stream:
        return stream.read(most_bytes + 1)


def checkpoint_in(folder: Path) -> Checkpoint:
    try:
        return parse_checkpoint(read_stored(folder, CHECKPOINT, MOST_BYTES).decode(errors="surrogateescape"))
    except ValueError as problem:
        raise FaultError(place_of(folder, CHECKPOINT), str(problem)) from None


def snapshots_beside(views: "Views") -> list[Path]:
    """The snapshots' folders in the ledger whose events these are."""
    files = views.history.files
    return list(snapshot_folders(files[0].folder.parent / "snapshots")) if files else []


def is_checkpoint_of(views: "Views", checkpoint: Checkpoint) -> bool:
    """Whether it is of these events, or of the first of them."""
    size = checkpoint.size
    return size <= views.size and views.history.roots_at([size])[size] == checkpoint.root


def checkpoint_of(layout: Layout, name: str | None) -> Checkpoint:
    """The checkpoint of the named snapshot, or else of the one with the most events."""
    folders = {folder.name: folder for folder in snapshot_folders(layout.snapshots)}
    if not folders:
        raise LedgerError("the ledger has no snapshot. Take one with `mzledger snapshot NAME --sign KEY`.")
    if name is None:
        return max(
            map(checkpoint_in, folders.values()), key=lambda found: (found.size, len(found.signatures))
        )
    if name not in folders:
        raise LedgerError(f"there is no snapshot {name}. The snapshots are: {', '.join(folders)}.")
    return checkpoint_in(folders[name])
