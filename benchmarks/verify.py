"""`mzledger verify` of a million events, with snapshots, and beside `mzledger pull`.

    python benchmarks/verify.py [PART ...] [--rounds 3] [--cruxeval FILE]

Each command runs as a process. The two sides of a ratio take turns, and their medians are compared.
All events but CRUXEval's are synthetic.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import cruxeval
from targets import figure, leave

import mzledger

MB = 1_000_000


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def synthetic_events(episodes_a_run: int) -> Iterator[dict[str, object]]:
    """Whole episodes of five events, in runs of two events more."""
    for run in count():
        yield {"kind": "run", "run": f"run-{run}", "resolution": "coarse", "dirty": False}
        for number in range(episodes_a_run):
            task = number // 4 % 50
            key = {
                "run": f"run-{run}",
                "task": f"task-{task}",
                "fixture_digest": f"{task * 2654435761:016x}",
                "commit": f"{run * 40503:07x}",
                "arm": f"arm-{number % 4}",
                "model": "synthetic",
                "seed": number // 200,
            }
            tokens = 500 + (number * 7919 + run) % 3000
            yield {"kind": "start", **key}
            yield {"kind": "iteration", **key, "iteration": 1, "clean": False, "completion_tokens": tokens}
            yield {
                "kind": "iteration",
                **key,
                "iteration": 2,
                "clean": True,
                "completion_tokens": tokens // 2,
            }
            yield {"kind": "finish", **key, "ended_by": "clean", "tokens": 2 * tokens}
            yield {"kind": "score", **key, "facts": 24, "passed": 24 - tokens % 3}
        yield {"kind": "close", "run": f"run-{run}", "status": "completed"}


def resident_bytes(pid: int) -> int:
    """Of a process and its children together."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(resident_bytes(int(child)) for child in children)


def measure(*arguments: object) -> Measured:
    command = [sys.executable, "-m", "mzledger", *map(str, arguments)]
    before, started, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as said, subprocess.Popen(command, stdout=said, stderr=said) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.02)
        seconds, after = time.perf_counter() - started, os.times()
        if process.returncode:
            said.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{said.read()}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Measured(seconds, cpu, peak)


def median_of(rounds: list[Measured]) -> Measured:
    return Measured(*map(statistics.median, zip(*rounds, strict=True)))


def compare(name: str, rounds: list[tuple[Measured, Measured]], most: float | None) -> None:
    slow, quick = (median_of(list(side)) for side in zip(*rounds, strict=True))
    figure(name, slow.seconds / quick.seconds, "times", most=most)
    figure(
        f"  {slow.seconds:.1f} s against {quick.seconds:.1f} s; in CPU time",
        slow.cpu_seconds / quick.cpu_seconds,
        "times",
    )


def without_snapshots(folder: Path, *, keeping: str = "") -> Path:
    copy = shutil.copytree(folder, folder.with_name("copy"), ignore=shutil.ignore_patterns(".mzledger"))
    for snapshot in copy.glob("snapshots/*/"):
        if snapshot.name != keeping:
            shutil.rmtree(snapshot)
    return copy


def million(ledger: mzledger.Ledger, options: argparse.Namespace) -> None:
    ledger.append(islice(synthetic_events(2000), 1_000_000))
    found = median_of([measure("verify", ledger.path) for _ in range(options.rounds)])
    figure("`verify` of a million events", ledger.size / found.seconds, "events/s", least=200_000)
    figure("  CPU time for an event", found.cpu_seconds / ledger.size * 1e6, "µs")
    figure("  peak memory, of both processes", found.peak_bytes / MB, "MB", most=1000)


def pull(ledger: mzledger.Ledger, options: argparse.Namespace) -> None:
    chance = random.Random(0)
    lines = [f"    value_{number} = step({chance.getrandbits(32)})\n" for number in range(5000)]

    def with_artefacts(event: dict[str, object]) -> dict[str, object]:
        if event["kind"] == "start":
            return event | {"artefacts": {"prompt": f"Solve {event['task']}.\n" * 40}}
        if event["kind"] == "iteration":
            return event | {"artefacts": {"candidate": "".join(chance.choices(lines, k=20))}}
        return event

    ledger.append(map(with_artefacts, islice(synthetic_events(2000), 25 * (5 * 2000 + 2))))
    rounds = []
    for number in range(options.rounds):
        empty = mzledger.init(ledger.path.with_name(f"empty-{number}"))
        rounds.append((measure("pull", ledger.path, "--ledger", empty.path), measure("verify", ledger.path)))
        if empty.size < ledger.size:
            sys.exit("the pull left events out")
    compare("`pull` of 50,000 episodes with artefacts, against `verify`", rounds, 2.5)


def snapshots(ledger: mzledger.Ledger, options: argparse.Namespace) -> None:
    """A ledger of 5,000 episodes takes 30 snapshots, with one more episode before each."""
    events = synthetic_events(1000)
    ledger.append(islice(events, 5 * (5 * 1000 + 2) + 1))
    for number in range(1, 31):
        ledger.append(islice(events, 5))
        ledger.snapshot(f"v{number}")
    one = without_snapshots(ledger.path, keeping="v30")
    rounds = [
        (
            measure("verify", ledger.path),
            measure("verify", one),
            measure("verify", ledger.path, "--snapshot", "v30"),
        )
        for _ in range(options.rounds)
    ]
    compare("`verify` with 30 snapshots of 5,000 episodes, against one", [each[:2] for each in rounds], 8)
    compare("The same, recomputing only one with --snapshot", [(each[2], each[1]) for each in rounds], None)


def one_snapshot(ledger: mzledger.Ledger, options: argparse.Namespace) -> None:
    name = cruxeval.fill(ledger.path, options.cruxeval)
    ledger.snapshot("v1")
    bare = without_snapshots(ledger.path)
    rounds = [(measure("verify", ledger.path), measure("verify", bare)) for _ in range(options.rounds)]
    compare(f"`verify` on {name} with one snapshot, against none", rounds, 2)


def main() -> None:
    parts = {part.__name__: part for part in (million, pull, snapshots, one_snapshot)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    cruxeval.add_option(parser)
    options = parser.parse_args()
    for name in options.parts or parts:
        with (
            tempfile.TemporaryDirectory(prefix="mzledger-bench-") as folder,
            mzledger.init(f"{folder}/ledger") as ledger,
        ):
            parts[name](ledger, options)
    leave()


if __name__ == "__main__":
    main()
