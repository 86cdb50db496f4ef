"""The ids and rules of `append`, over stored events. It is half of an audit's work, so a long ledger
gets a second process for it.
"""

import json
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import IO, NamedTuple, cast

import pyarrow as pa

from mzledger.audit.integrity import Check, first_fault, first_wrong_id
from mzledger.errors import LedgerError
from mzledger.events.validate_table import Fault
from mzledger.rules.batch_cache import admit_table
from mzledger.rules.consistency_columns import check_table_consistent
from mzledger.rules.state import State

Violation = tuple[int, str]
"""An event's seq, and what is wrong with it."""


class Step(NamedTuple):
    events: pa.Table
    """All valid."""
    ended_runs: list[str]
    """Those with no event after these."""
    has_right_ids: bool = False
    """Whether that is known already."""


_ROWS_AT_ONCE = 32_768
_STEPS_QUEUED = 2


def first_violation(steps: Iterable[Step]) -> Violation | None:
    state, done = State.temporary(), 0
    checks: list[Check] = [check_table_consistent, partial(_admit, state)]
    with closing(state.database):
        for table, ended_runs, has_right_ids in steps:
            for part in _parts(table):
                if fault := first_fault(part, checks if has_right_ids else [first_wrong_id, *checks]):
                    return done + fault[0] + 1, fault[1]
                done += part.num_rows
            for run in ended_runs:
                state.forget(run)
            state.spill_if_large()
    return None


def _parts(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, _ROWS_AT_ONCE) for start in range(0, table.num_rows, _ROWS_AT_ONCE))


def _admit(state: State, table: pa.Table) -> Fault | None:
    is_new = admit_table(state, table)
    return None if all(is_new) else (is_new.index(False), "it repeats an earlier event.")


def first_violation_in_parallel(steps: Iterable[Step]) -> Violation | None:
    """The same answer, with the rules run while the caller prepares the next step."""
    # -P keeps the working folder, which may be the ledger under audit, off the import path.
    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0) as worker,
        ThreadPoolExecutor(1) as sender,
    ):
        try:
            # The worker stops reading at a violation.
            with suppress(BrokenPipeError):
                # A short queue keeps both processes busy when steps are uneven.
                sending: deque[Future[None]] = deque()
                for step in steps:
                    if len(sending) == _STEPS_QUEUED and not sending[0].done():
                        # The worker is behind, so take some of its work instead of waiting.
                        step = step._replace(has_right_ids=not any(map(first_wrong_id, _parts(step.events))))
                    message = pickle.dumps(tuple(step), pickle.HIGHEST_PROTOCOL)
                    sending.append(sender.submit(_send, cast(IO[bytes], worker.stdin), message))
                    if len(sending) > _STEPS_QUEUED:
                        sending.popleft().result()
                for sent in sending:
                    sent.result()
            sender.shutdown()
            answer, stderr = worker.communicate()
        finally:
            worker.kill()
    if worker.returncode:
        cause = stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise LedgerError(f"the process that checks the rules stopped ({cause}), so nothing is proved.")
    violation = json.loads(answer)
    return (violation[0], violation[1]) if violation else None


def _send(pipe: IO[bytes], message: bytes) -> None:
    # In one write: after each, this thread waits milliseconds for the interpreter, and the worker with it.
    pipe.write(message)
    pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Step]:
    # Only the parent writes to this pipe, so its pickles can be trusted.
    with suppress(EOFError):
        while True:
            yield Step(*pickle.load(pipe))


if __name__ == "__main__":
    json.dump(first_violation(_received(sys.stdin.buffer)), sys.stdout)
