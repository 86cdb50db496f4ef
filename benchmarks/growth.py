"""What happens as a ledger grows tenfold: appending, verifying, compacting, `pooled`, and size on disk.

    python benchmarks/growth.py [--events 1000000]

Every step runs in a process of its own, so that its peak memory can be read. The events are synthetic.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from targets import figure, leave
from verify import measure
from workload import in_batches, scores

import mzledger

MB = 1_000_000
SINGLE_APPENDS = 1024


def bulk(folder: str, events: str) -> None:
    """All in one run, which is the hardest case: the rules can forget none of it."""
    mzledger.init(folder).append(islice(scores(one_run=True), int(events)))


def singly(folder: str) -> None:
    """Into the ledger's first run, whose episodes the rules must look among."""
    ledger = mzledger.init(folder)
    first_seed = 10**9 + ledger.size
    batches = in_batches(scores(), SINGLE_APPENDS + 2, 1)
    ledger.append(batches[0])
    seconds = []
    for number, [event] in enumerate(batches[1:]):
        started = time.perf_counter()
        ledger.append([event | {"seed": first_seed + number}])
        seconds.append(time.perf_counter() - started)
    print(statistics.mean(seconds[1:]))


def child(*arguments: object, stdin: str = "") -> tuple[float, float, str]:
    """Seconds, peak memory in MB, and what it printed."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        process.stdin.write(stdin)
        process.stdin.close()
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / MB, printed


def step(name: str, *arguments: object) -> tuple[float, float, str]:
    print(f"{name} {' '.join(map(str, arguments[1:]))}", file=sys.stderr, flush=True)
    return child(__file__, "--step", name, *arguments)


def as_a_process(folder: Path, number: int) -> float:
    [_, event] = islice(scores(), 2)
    line = json.dumps(event | {"seed": -number})
    return child("-m", "mzledger", "append", "--ledger", folder, stdin=line)[0]


def bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def compare_sizes(root: Path, events: int) -> tuple[Path, Path]:
    seconds = []
    for size in (events, 10 * events):
        took, peak, _ = step("bulk", root / str(size), size)
        seconds.append(took)
        figure(f"Append {size:,} events, making them included", size / took, "events/s")
        figure("  peak memory", peak, "MB", most=1000)
    figure(
        "  time for an event, against the smaller ledger", seconds[1] / seconds[0] / 10, "times", most=1.25
    )
    return root / str(events), root / str(10 * events)


def compare_verifying(small: Path, large: Path) -> None:
    first, second = measure("verify", small), measure("verify", large)
    size = mzledger.open(large).size
    figure(f"`verify` of {size:,} events", size / second.seconds, "events/s")
    figure(
        "  time for an event, against the smaller ledger",
        second.seconds / first.seconds / 10,
        "times",
        most=1.1,
    )
    figure("  peak memory, of both processes", second.peak_bytes / MB, "MB", most=1000)
    figure("  against the smaller ledger's", second.peak_bytes / first.peak_bytes, "times", most=1.5)


def compare_with_empty(root: Path, full: Path) -> None:
    rounds = [(step("singly", root / f"empty-{n}")[2], step("singly", full)[2]) for n in range(3)]
    on_empty, on_full = (statistics.median(map(float, column)) for column in zip(*rounds, strict=True))
    figure("One durable append: empty ledger", on_empty * 1000, "ms")
    figure(f"  with {mzledger.open(full).size:,} events present", on_full / on_empty, "times", most=1.5)
    mzledger.init(root / "empty").append(next(scores()))
    pairs = [(as_a_process(root / "empty", n), as_a_process(full, n)) for n in range(1, 10)]
    on_empty, on_full = (statistics.median(column) for column in zip(*pairs, strict=True))
    figure("`mzledger append` of one event: empty ledger", on_empty, "s", most=0.5)
    figure("  with those events present", on_full / on_empty, "times", most=1.5)


def pooled(folder: str, events: str) -> None:
    """Ordinary use is a batch for each run, and then single appends that compaction has not yet packed."""
    import duckdb

    from mzledger.views.definitions import definitions
    from mzledger.views.source import events_view

    ledger, made = mzledger.init(folder), scores()
    while ledger.size < int(events):
        ledger.append(islice(made, 6001))
    for event in islice(made, 400):
        ledger.append([event])
    plain = os.path.join(folder, "plain.parquet")
    stock = duckdb.connect()
    files = os.path.join(folder, "events", "*.parquet")
    stock.execute(f"COPY (FROM read_parquet(?, union_by_name = true) ORDER BY seq) TO '{plain}'", [files])
    stock.execute(events_view([plain], None, ledger.size))
    for statement in definitions().values():
        stock.execute(statement)
    query = "SELECT count(*), sum(n), sum(works_low) > 0, count_if(superseded) FROM pooled"

    def timed(ask: Callable[[], list[object]]) -> tuple[float, list[object]]:
        started = time.perf_counter()
        answer = ask()
        return time.perf_counter() - started, answer

    ours, theirs = [], []
    for _ in range(3):
        ours.append(timed(lambda: mzledger.open(folder).sql(query).fetchall()))
        theirs.append(timed(lambda: stock.sql(query).fetchall()))
    if ours[0][1] != theirs[0][1]:
        sys.exit("the ledger and the plain file give different answers")
    print(json.dumps([statistics.median(seconds for seconds, _ in each) for each in (ours, theirs)]))


def main(events: int) -> None:
    with tempfile.TemporaryDirectory(prefix="mzledger-bench-") as folder:
        root = Path(folder)
        ours, theirs = json.loads(step("pooled", root / "used", events)[2])
        figure(f"`pooled` over {events:,} events, after ordinary use", ours, "s")
        figure("  against the same SQL on one plain Parquet file", ours / theirs, "times", most=2)
        figure("Size of the events", bytes_in(root / "used/events") / events, "B/event", most=80)
        figure("Size of the disposable index", bytes_in(root / "used/.mzledger") / events, "B/event")
        took, peak, _ = child("-m", "mzledger", "compact", "--ledger", root / "used")
        figure("Compacting them fully", took, "s")
        figure("  peak memory", peak, "MB", most=1000)
        small, large = compare_sizes(root, events)
        compare_verifying(small, large)
        compare_with_empty(root, large)
    leave()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="the smaller size")
    parser.add_argument("--step", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        globals()[options.step[0]](*options.step[1:])
    else:
        main(options.events)
