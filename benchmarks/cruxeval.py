"""A ledger of CRUXEval's published verdicts, or a synthetic one of the same shape where there is no copy."""

import argparse
import gzip
import multiprocessing
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import mzledger

VERDICTS = Path(__file__).resolve().parents[2] / "shared/data/cruxeval/input.csv.gz"


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cruxeval", type=Path, default=VERDICTS, metavar="FILE", help="its verdicts, as a gzipped CSV"
    )


def fill(ledger: Path, verdicts: Path) -> str:
    """Returns its name. Another process does the work, since a child's peak memory starts from ours."""
    mzledger.init(ledger).close()
    if not verdicts.is_file():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(_append_synthetic, [ledger])
        return "a synthetic CRUXEval"
    table = ledger.with_name("cruxeval.csv")
    table.write_bytes(gzip.decompress(verdicts.read_bytes()))
    command = [sys.executable, "-m", "mzledger", "--ledger", str(ledger), "import", "csv", str(table)]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    return "CRUXEval"


def _append_synthetic(folder: Path) -> None:
    with mzledger.open(folder) as ledger:
        ledger.append(_synthetic_events())


def _synthetic_events() -> Iterator[dict[str, object]]:
    """37 entries, 800 tasks, and nine samples of each."""
    chance = random.Random(0)
    for entry in range(37):
        yield {"kind": "run", "run": f"run-{entry}", "resolution": "coarse", "dirty": False}
        key = {"kind": "score", "run": f"run-{entry}", "model": f"model-{entry}", "arm": "a", "commit": "c"}
        for task, seed in product(range(800), range(9)):
            result = {"facts": 1, "passed": int(chance.random() < (task % 10 + entry / 4) / 20)}
            yield key | {"task": f"task-{task}", "fixture_digest": f"{task:08x}", "seed": seed} | result
