"""One pass over every event, which stops at the first that is wrong."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from mzledger.audit import integrity
from mzledger.audit.readers import cross_checked_tables, duckdb_reader
from mzledger.audit.replay import Step, first_violation, first_violation_in_parallel
from mzledger.errors import DamagedLedgerError
from mzledger.findings import FaultError
from mzledger.limits import MIB
from mzledger.progress import Progress
from mzledger.store.files import EventFile, Head
from mzledger.store.history import History, check_contiguous, grown

EVENTS_WORTH_A_SECOND_PROCESS = 100_000
_FEWEST_ROWS_AT_ONCE = 8192
_MOST_BYTES_AT_ONCE = 8 * MIB
_UNRULED = ("seq", "recorded_at", "contents")


class EventCheck:
    """After `run`, holds what the pass counted."""

    def __init__(self, history: History, progress: Progress) -> None:
        self._history, self._progress = history, progress
        self._reached: list[EventFile] = []
        self._damage: DamagedLedgerError | None = None
        self.has_heldout_sets = False
        self.artefacts = 0
        self.steps_back: list[tuple[int, int, int]] = []
        """The seq and time of each event that is dated before the last, and the time of that one."""

    def run(self) -> None:
        """Raises DamagedLedgerError."""
        last_of_run, total = _last_seq_of_each_run(self._history)
        replay = first_violation if total < EVENTS_WORTH_A_SECOND_PROCESS else first_violation_in_parallel
        # The rules see only events before the first damage, so a violation is the earlier of the two.
        if violation := replay(self._steps(last_of_run, total)):
            raise self._fault(*violation)
        if self._damage:
            raise self._damage
        self._history.check_whole()

    def _fault(self, seq: int, problem: str) -> FaultError:
        file = next(file for file in reversed(self._reached) if file.name.first <= seq)
        return FaultError(file.place, problem, seq)

    def _steps(self, last_of_run: dict[str, int], total: int) -> Iterator[Step]:
        endings = sorted(((last, run) for run, last in last_of_run.items()), reverse=True)
        size = moment = 0
        try:
            for table in _batched(self._stored_tables()):
                fault = integrity.first_malformed(table, size + 1, moment)
                valid = table.slice(0, fault[0]) if fault else table
                size, ended = size + valid.num_rows, []
                while endings and endings[-1][0] <= size:
                    ended.append(endings.pop()[1])
                yield Step(valid.select([name for name in valid.column_names if name not in _UNRULED]), ended)
                if fault:
                    raise self._fault(size + 1, fault[1])
                first = size - table.num_rows + 1
                self.steps_back += [
                    (first + at, now, was) for at, now, was in integrity.steps_back(table, moment)
                ]
                moment = table["recorded_at"][-1].value
                self.has_heldout_sets |= pc.any(pc.equal(table["kind"], "fixture")).as_py()
                if "contents" in table.column_names:
                    self.artefacts += pc.sum(pc.list_value_length(table["contents"]), min_count=0).as_py()
                self._progress("verifying events", size, total)
        except DamagedLedgerError as damage:
            self._damage = damage

    def _stored_tables(self) -> Iterator[pa.Table]:
        """Each file's events, and then a check of the head in its footer."""
        head = Head()
        with duckdb_reader() as reader:
            for file in self._history.files:
                if file.name.first != head.tree.size + 1:
                    check_contiguous([file], head.tree.size + 1)
                stated = file.head
                self._reached.append(file)
                for table in cross_checked_tables(file, reader):
                    yield table
                    head = Head(grown(head.tree, [table]), table["recorded_at"][-1].value)
                if head != stated:
                    raise FaultError(
                        file.place,
                        f"the events up to {file.last} do not give the head in its footer, so events were "
                        "rewritten, added or dropped, or the file comes from another history.",
                    )
                check_contiguous([file], file.name.first)


def _last_seq_of_each_run(history: History) -> tuple[dict[str, int], int]:
    """And how many events there are. It lets the rules forget a run, which keeps their state small."""
    last: dict[str, int] = {}
    size = 0
    # The pass itself meets the same damage, in its proper order.
    with suppress(DamagedLedgerError):
        for table in history.tables(("kind", "run")):
            size += table.num_rows
            if "run" in table.column_names:
                last.update(dict.fromkeys(pc.unique(table["run"]).drop_null().to_pylist(), size))
        return last, size
    return {}, size


def _batched(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined, since every check has a cost for each call. Damage is raised after them."""
    held: list[pa.Table] = []
    rows = size = 0
    damage = None
    try:
        for table in tables:
            held.append(table)
            rows, size = rows + table.num_rows, size + table.nbytes
            if rows >= _FEWEST_ROWS_AT_ONCE or size >= _MOST_BYTES_AT_ONCE:
                yield _joined(held)
                held, rows, size = [], 0, 0
    except DamagedLedgerError as error:
        damage = error
    if held:
        yield _joined(held)
    if damage:
        raise damage


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default").combine_chunks()
