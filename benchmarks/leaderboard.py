"""Times `mzledger leaderboard`, and measures how often its ranges hold every true rank.

    python benchmarks/leaderboard.py [--only speed|ranks] [--cruxeval FILE] [--experiments N]

Each timed command is a new process, and the best of three counts. All data but CRUXEval's is synthetic.
Exits 1 if a target is missed.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import cruxeval
import numpy as np
from scenarios import Design, batches, generator, on_every_core
from targets import figure, leave

import mzledger
from mzledger.statistics.v2.paired import Samples, p_values, rates
from mzledger.statistics.v2.ranking import open_ranks
from mzledger.text.tables import write_rows

ENTRIES, TASKS = 200, 2000
# Each entry's skill, in log odds, and the experiments to a cell: enough to put the expected share, which is
# about 95.5%, 96.3% and 95.9% for the first three, four standard errors above the target.
FIELDS = {
    "2, tied": (np.zeros(2), 30_000),
    "10, all tied": (np.zeros(10), 5000),
    "10, in two ties": (np.repeat([0.0, 1.0], 5), 10_000),
    "10, close": (np.linspace(0, 0.5, 10), 1000),
    "20, in ten ties": (np.repeat(np.linspace(-2, 2, 10), 2), 1000),
}
DESIGNS = (Design(20, 5), Design(100, 1), Design(100, 10, ragged=True), Design(500, 1))


def ranks_held(name: str, design: Design, experiments: int | None) -> tuple[float, float]:
    """The share of experiments in which every range held, and the mean width of a range."""
    skills, random = FIELDS[name][0], generator(name, design)
    # Tied entries could stand in any order, so the range must hold every rank of the tie.
    best, worst = 1 + (skills > skills[:, None]).sum(axis=1), (skills >= skills[:, None]).sum(axis=1)
    pairs, held, widths = np.triu_indices(len(skills), 1), [], []
    for count in batches(experiments or FIELDS[name][1], len(pairs[0]) * design.tasks):
        shape = (count, len(skills), design.tasks)
        logit = (
            skills[:, None] + random.normal(0, 1.5, (count, 1, design.tasks)) + random.normal(0, 0.5, shape)
        )
        sizes = random.integers(1 if design.ragged else design.seeds, design.seeds + 1, (*shape[:2], 1))
        samples = rates(random.binomial(sizes, 1 / (1 + np.exp(-logit))), sizes)
        orders = np.argsort(-samples.mean.mean(axis=-1), kind="stable")
        a, b = (
            Samples(*(part[np.arange(count).repeat(len(side)), orders[:, side].ravel()] for part in samples))
            for side in pairs
        )
        for order, p_value in zip(orders, p_values(a, b).reshape(count, -1), strict=True):
            low, high = open_ranks(len(skills), design.tasks, p_value)
            held.append(((low <= best[order]) & (worst[order] <= high)).all())
            widths.append(high - low + 1)
    return float(np.mean(held)), float(np.mean(widths))


def ranks(experiments: int | None) -> None:
    found = on_every_core(ranks_held, product(FIELDS, DESIGNS, [experiments]))
    cells = (f"{share:.1%} ({width:.1f})" for share, width in found)
    rows = [[name, *islice(cells, len(DESIGNS))] for name in FIELDS]
    write_rows(sys.stdout, ["Entries", *map(str, DESIGNS)], rows, "markdown")
    figure("All true ranks within their ranges, at worst", 100 * min(found)[0], "%", least=95)


def many_entries() -> Iterator[dict[str, object]]:
    random = generator("speed")
    ease = random.normal(0, 1.5, TASKS)
    for entry in range(ENTRIES):
        yield {"kind": "run", "run": f"run-{entry}", "resolution": "coarse", "dirty": False}
        works = random.random(TASKS) < 1 / (1 + np.exp(-ease - random.normal()))
        labels = {"run": f"run-{entry}", "model": f"synthetic-{entry}", "arm": "a", "commit": "c1", "seed": 1}
        for task, passed in enumerate(works.tolist()):
            key = {"task": f"task-{task}", "fixture_digest": f"{task:064x}"}
            yield {"kind": "score", **labels, **key, "facts": 1, "passed": int(passed)}


def fill(folder: Path) -> None:
    with mzledger.init(folder) as ledger:
        ledger.append(many_entries())


def measured(folder: Path, *words: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "mzledger", "--ledger", str(folder), *words]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def timed(name: str, folder: Path, most_seconds: float) -> None:
    seconds, memory = min(measured(folder, "leaderboard") for _ in range(3))
    floor, _ = min(measured(folder, "sql", "select count(*) from suites") for _ in range(3))
    figure(f"{name}: leaderboard", seconds, "s", most=most_seconds)
    figure(f"{name}: that over a query of the view suites", seconds / floor, "times")
    figure(f"{name}: peak memory", memory, "MB", most=1000)
    figure(f"{name}: compare --all", measured(folder, "compare", "--all", "--format", "csv")[0], "s")


def speed(verdicts: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed(cruxeval.fill(folder / "cruxeval", verdicts), folder / "cruxeval", 3)
        # In another process, since a child's peak memory starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(fill, [folder / "many"])
        timed(f"{ENTRIES} entries on {TASKS:,} tasks", folder / "many", 15)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["speed", "ranks"])
    cruxeval.add_option(parser)
    parser.add_argument("--experiments", type=int, help="to a cell, in place of 1,000 to 30,000")
    options = parser.parse_args()
    if options.only != "ranks":
        speed(options.cruxeval)
    if options.only != "speed":
        ranks(options.experiments)
    leave()


if __name__ == "__main__":
    main()
