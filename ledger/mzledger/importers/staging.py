"""Appending an import's events. Those of a long one are validated and hashed on several cores."""

import io
import pickle
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice

import pyarrow as pa

from mzledger import limits
from mzledger.core.appender import Appender
from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.events.rows import table_of
from mzledger.importers.workers import read_parts
from mzledger.progress import Progress, no_progress
from mzledger.store.batch import Batch, Places
from mzledger.store.durable import storage_errors
from mzledger.store.layout import Layout
from mzledger.store.receipt import Receipt
from mzledger.store.stager import stage

PART_EVENTS = 4096
_PART_BYTES = 4 * limits.MIB


def append_entries(
    ledger: Appender, entries: Iterator[Entry], *, dry_run: bool, progress: Progress
) -> Receipt:
    """As `ledger.append`, which a ledger with held-out tasks still needs, since one process guards them."""
    if ledger.name_hider() is not str:
        return ledger.append(entries, dry_run=dry_run, progress=progress)
    with closing(ledger.stage(islice(entries, PART_EVENTS), dry_run=dry_run, progress=progress)) as batch:
        unsent: list[Entry] = []
        with storage_errors(f"append to {ledger.path}"):
            for tables in read_parts(partial(_staged, ledger.layout), _parts(entries, unsent)):
                for table, places in tables:
                    batch.add_hashed(table, places)
                progress("checking events", batch.size, None)
            stage(batch, chain(unsent, entries), progress)
        [outcome] = ledger.commit_each([batch], dry_run=dry_run, progress=progress)
    if isinstance(outcome, RefusedError):
        raise outcome
    return outcome


def _parts(entries: Iterator[Entry], unsent: list[Entry]) -> Iterator[tuple[int, bytes]]:
    """Numbers of entries, and their pickles. It stops at one that has none, and puts that in `unsent`."""
    while not unsent:
        count, pickler = 0, pickle.Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        for entry in entries:
            try:
                pickler.dump(tuple(entry))
            except (pickle.PickleError, TypeError, AttributeError, RecursionError):
                unsent.append(entry)
                break
            count += 1
            if count == PART_EVENTS or stream.tell() > _PART_BYTES:
                break
        if not count:
            return
        yield count, stream.getvalue()


def _staged(layout: Layout, part: tuple[int, bytes]) -> list[tuple[pa.Table, Places]]:
    count, load = part[0], pickle.Unpickler(io.BytesIO(part[1])).load
    with closing(Batch(layout)) as batch:
        stage(batch, (Entry(*load()) for _ in range(count)), no_progress)
        return [
            (table_of(chunk.events) if isinstance(chunk.events, list) else chunk.events, chunk.places)
            for chunk in batch.chunks()
        ]
