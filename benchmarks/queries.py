"""An analyst's waits: `pooled`, `show`, a snapshot's size, and each model's pass rate beside other tools.

    python benchmarks/queries.py [--inspect PYTHON] [--peers PYTHON] [--cruxeval FILE]

`--inspect` has inspect-ai and pandas installed, and `--peers` MLflow. All data but CRUXEval's is synthetic.
Each time is the median of rounds that take turns.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import cruxeval
import duckdb
from targets import figure, leave

import mzledger

ROUNDS = 5
ANALYSTS = Path(__file__).with_name("analysts.py")
MODELS, TASKS, SEEDS = 10, 1000, 10
PLAIN = """
SELECT model, arm, task, count(*), sum((passed = facts)::INT)
FROM read_parquet(?, union_by_name = true) WHERE kind = 'score' GROUP BY ALL
"""


def events(models: int, tasks: int, seeds: int, arms: int = 1) -> Iterator[dict[str, Any]]:
    chance = random.Random(1)
    for model in (f"synthetic-model-{number}" for number in range(models)):
        yield {"kind": "run", "run": model, "resolution": "coarse"}
        for task, arm, seed in product(range(tasks), range(arms), range(seeds)):
            names = {"run": model, "model": model, "arm": f"arm-{arm}", "task": f"sample_{task}"}
            versions = {"fixture_digest": f"{task:016x}", "commit": "0123abc"}
            result = {"facts": 1, "passed": int(chance.random() < 0.4)}
            yield {"kind": "score", **names, **versions, "seed": seed, **result}


def ledger_of(folder: Path, *shape: int) -> Path:
    with mzledger.init(folder) as ledger:
        ledger.append(events(*shape))
        ledger.compact()
    return folder


def medians(*works: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    for _, (work, taken) in product(range(rounds), zip(works, times, strict=True)):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return list(map(statistics.median, times))


def process(*words: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True)


def command(ledger: Path, *words: object) -> Callable[[], object]:
    return process(sys.executable, "-m", "mzledger", "--ledger", ledger, *words)


def pooled(large: Path) -> None:
    files, stock = list(map(str, large.glob("events/*.parquet"))), duckdb.connect()
    with mzledger.open(large) as ledger:
        views = ledger.views()
        plain, again, first, plain_first = medians(
            lambda: stock.sql(PLAIN, params=[files]).to_arrow_table(),
            lambda: views.sql("FROM pooled").to_arrow_table(),
            lambda: ledger.sql("FROM pooled").to_arrow_table(),
            lambda: duckdb.connect().sql(PLAIN, params=[files]).to_arrow_table(),
            rounds=21,
        )
    figure("a plain GROUP BY of the scores, in stock DuckDB", plain * 1000, "ms")
    figure("pooled, in a session that has answered it before, against that", again / plain, "times", most=8)
    figure("pooled, with opening the session and defining its views", first / plain, "times", most=8)
    figure("  against the plain query with opening its connection", first / plain_first, "times")


def snapshot_bytes(folder: Path, arms: int) -> int:
    with mzledger.open(ledger_of(folder, 1, 20, 5, arms)) as ledger:
        return sum(file.stat().st_size for file in ledger.snapshot("v1").path.rglob("*") if file.is_file())


def pass_rates(folder: Path, peers: dict[str, str]) -> None:
    query = "SELECT model, avg((outcome = 'working')::INT) FROM episodes GROUP BY model"
    works = [command(ledger_of(folder / "rates", MODELS, TASKS, SEEDS), "sql", query)]
    for tool, python in peers.items():
        print(f"writing {MODELS * TASKS * SEEDS:,} samples for {tool}", file=sys.stderr, flush=True)
        process(python, ANALYSTS, tool, "write", folder / tool, MODELS, TASKS, SEEDS)()
        works.append(process(python, ANALYSTS, tool, "read", folder / tool, MODELS, TASKS, SEEDS))
    # The others take so much longer that one round of them is enough.
    [ours], theirs = medians(works[0]), medians(*works[1:], rounds=1)
    figure("each model's pass rate over 100,000 samples, by mzledger sql", ours, "s")
    for tool, seconds in zip(peers, theirs, strict=True):
        figure(f"the same by {tool}, against that", seconds / ours, "times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect")
    parser.add_argument("--peers", dest="mlflow")
    cruxeval.add_option(parser)
    options = parser.parse_args()
    peers = {tool: python for tool in ("inspect", "mlflow") if (python := getattr(options, tool))}
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    with tempfile.TemporaryDirectory(prefix="mzledger-bench-") as temporary:
        folder = Path(temporary)
        large, tiny = folder / "large", ledger_of(folder / "tiny", 1, 2, 5)
        print(f"On {cruxeval.fill(large, options.cruxeval)}:")
        pooled(large)
        slow, fast = medians(command(large, "show", 5), command(tiny, "show", 5))
        figure("show of one episode, against a tiny ledger", slow / fast, "times", most=1.3)
        few, many = (snapshot_bytes(folder / f"arms-{arms}", arms) for arms in (20, 200))
        figure("a snapshot of 200 arms", many / 1e6, "MB")
        figure("that, against one of 20 arms", many / few, "times", most=12)
        pass_rates(folder, peers)
    leave()


if __name__ == "__main__":
    main()
