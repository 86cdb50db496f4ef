"""Times `mzledger report --html` on synthetic ledgers of several shapes, and sizes CRUXEval's site.

    python benchmarks/site_build.py [--episodes N] [--shape NAME] [--cruxeval FILE]

Each build is a new process, timed from its start. Exits 1 if one misses a target.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cruxeval

import mzledger
from mzledger.text.tables import write_rows

MOST_SECONDS = 30
MOST_TIMES_EVENTS = 2
MOST_FIRST_PAGE_BYTES = 1_000_000

Event = dict[str, object]


def key(run: int, task: int, arm: int, seed: int) -> Event:
    return {
        "run": f"run-{run}",
        "task": f"task-{task}",
        "fixture_digest": f"{task:064x}",
        "commit": f"{run:040x}",
        "arm": f"arm-{arm}",
        "model": "synthetic",
        "seed": seed,
    }


def declared(runs: int) -> Iterator[Event]:
    for run in range(runs):
        yield {"kind": "run", "run": f"run-{run}", "resolution": "coarse", "dirty": False}


def suite(episodes: int, chance: random.Random) -> Iterator[Event]:
    """An import of two arms with one sample a task: as many pooled rows as episodes."""
    yield from declared(1)
    for number in range(episodes):
        texts = {"prompt": f"Solve problem {number // 2}.\n" * 10, "reply": f"return {number}\n" * 20}
        episode = key(0, number // 2, number % 2, 1)
        yield {"kind": "score", **episode, "facts": 1, "passed": chance.randrange(2), "artefacts": texts}


def nightly(episodes: int, chance: random.Random) -> Iterator[Event]:
    """Runs of 10 tasks, 4 arms and 5 seeds, each at its own commit. An episode is five events."""
    yield from declared(-(-episodes // 200))
    for number in range(episodes):
        episode = key(number // 200, number // 20 % 10, number // 5 % 4, number % 5)
        yield {
            "kind": "start",
            **episode,
            "settings": {"budget": 3},
            "artefacts": {"prompt": "Write it.\n" * 99},
        }
        for iteration in (1, 2):
            texts = {
                "candidate": f"value = {number}, {iteration}\n" * 20,
                "diagnostics": "error\n" * iteration,
            }
            yield {
                "kind": "iteration",
                **episode,
                "iteration": iteration,
                "clean": iteration == 2,
                "artefacts": texts,
            }
        yield {"kind": "finish", **episode, "ended_by": "clean", "tokens": chance.randrange(9000)}
        yield {"kind": "score", **episode, "facts": 3, "passed": chance.choice((2, 3))}


SHAPES: dict[str, Callable[[int, random.Random], Iterator[Event]]] = {"suite": suite, "nightly": nightly}


def fill(folder: Path, shape: str, episodes: int) -> int:
    with mzledger.init(folder) as ledger:
        ledger.append(SHAPES[shape](episodes, random.Random(1)))
        return ledger.size


def build(ledger: Path, site: Path) -> tuple[float, float]:
    """Seconds, and the most megabytes held."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "mzledger", "--ledger", ledger, "report", "--html", site]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the build failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def is_small_enough(verdicts: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        ledger, site = Path(folder, "ledger"), Path(folder, "site")
        name = cruxeval.fill(ledger, verdicts)
        seconds, megabytes = build(ledger, site)
        whole, events = size_of(site), size_of(ledger / "events")
    print(f"The site of {name} took {seconds:.1f} s and {megabytes:.0f} MB.")
    print(f"It has {whole / 1e6:.1f} MB, {whole / events:.2f} times events/. Target: {MOST_TIMES_EVENTS}.")
    return whole <= MOST_TIMES_EVENTS * events


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--shape", choices=SHAPES)
    cruxeval.add_option(parser)
    arguments = parser.parse_args()
    rows = []
    for shape in [arguments.shape] if arguments.shape else SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            site = Path(folder, "site")
            print(f"{shape}: appending {arguments.episodes:,} synthetic episodes", file=sys.stderr)
            # In another process, since the build's peak memory would start from this one's.
            with ProcessPoolExecutor(1) as worker:
                events = worker.submit(fill, Path(folder, "ledger"), shape, arguments.episodes).result()
            seconds, megabytes = build(Path(folder, "ledger"), site)
            first_page = (site / "index.html").stat().st_size
            whole = size_of(site)
        met = seconds < MOST_SECONDS and first_page < MOST_FIRST_PAGE_BYTES
        sizes = round(megabytes), round(first_page / 1e3), round(whole / 1e6)
        rows.append(
            (shape, arguments.episodes, events, round(seconds, 1), *sizes, "met" if met else "MISSED")
        )
    columns = ("shape", "episodes", "events", "seconds", "memory MB", "first page kB", "site MB", "target")
    write_rows(sys.stdout, columns, rows, "table")
    print(f"Target: 100,000 episodes in under {MOST_SECONDS} s, with a first page under 1 MB.")
    return int(not is_small_enough(arguments.cruxeval) or any(row[-1] == "MISSED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
