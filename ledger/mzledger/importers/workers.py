"""Working through the parts of a large import on several cores, in order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from mzledger.errors import LedgerError
from mzledger.importers.source import Source

Part = TypeVar("Part")
Result = TypeVar("Result")

MIN_PARTS = 4
# The process that takes the results cannot keep up with more.
_MOST_WORKERS = 4
FILES_AT_ONCE = 500

_read: list[Callable[[Any], Any]] = []
"""In a worker, what it was forked to do."""


def read_parts(read: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """`map(read, parts)`. Workers are forked, to share what `read` has open, which is safe only on Linux."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    rest = iter(parts)
    first = deque(islice(rest, MIN_PARTS))
    is_short, parts = len(first) < MIN_PARTS, chain((first.popleft() for _ in range(len(first))), rest)
    if cores < 2 or is_short or multiprocessing.current_process().daemon:
        yield from map(read, parts)
        return
    workers = min(cores, _MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (read,))
    waiting: deque[Future[Result]] = deque()
    try:
        for part in parts:
            waiting.append(pool.submit(_work, part))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise LedgerError(
            "a process that was reading the results died; it may have run out of memory."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def read_each(
    source: Source, read: Callable[[Source, str], Result], files: Sequence[str]
) -> Iterator[Result]:
    """`read` for each of many small files. Of what it does to the source, digests and notes are kept."""

    def read_from(start: int) -> tuple[list[Result], dict[str, str], list[str]]:
        own = Source(source.path, source.options)
        return [read(own, file) for file in files[start : start + FILES_AT_ONCE]], own.digests, own.notes

    starts = range(0, len(files), FILES_AT_ONCE)
    for start, (results, digests, notes) in zip(starts, read_parts(read_from, starts), strict=True):
        source.digests.update(digests)
        for note in notes:
            source.note(note)
        source.progress("reading files", start + len(results), len(files))
        yield from results


def _start(read: Callable[[Any], Any]) -> None:
    _read.append(read)
    gc.freeze()  # A collection would otherwise copy every page that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(part: Any) -> Any:
    return _read[0](part)
