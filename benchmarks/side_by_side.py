"""Appending, beside MLflow, deltalake and eventsourcing, on the same synthetic events.

    python benchmarks/side_by_side.py --peers PYTHON

PYTHON has benchmarks/peers/requirements.txt installed. The stores take turns, and each figure is
the median of the rounds' means, so mzledger's includes its compaction.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from targets import figure, leave

CONTENDERS = Path(__file__).with_name("contenders.py")
# How many events each store takes. deltalake slows as its log grows, so it is given fewer.
SINGLY = {
    "mzledger": 2048,
    "raw": 2048,
    "files": 2048,
    "mlflow": 1024,
    "deltalake": 128,
    "eventsourcing": 2048,
}
IN_BULK = {"mzledger": 200_000, "mlflow": 20_000, "deltalake": 200_000, "eventsourcing": 200_000}
BATCH, MLFLOWS_LARGEST_BATCH = 50_000, 1000


def seconds_an_event(python: str, store: str, events: int, batch: int) -> float:
    with tempfile.TemporaryDirectory(prefix="mzledger-bench-") as folder:
        command = [python, str(CONTENDERS), store, folder, str(events), str(batch)]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{store} failed:\n{done.stderr}")
    return float(sum(json.loads(done.stdout))) / events


def measured(sizes: dict[str, int], bulk: bool, options: argparse.Namespace) -> dict[str, float]:
    rounds: dict[str, list[float]] = {store: [] for store in sizes}
    for number in range(1, options.rounds + 1):
        for store, events in sizes.items():
            print(f"round {number}: {store}", file=sys.stderr, flush=True)
            python = sys.executable if store in ("mzledger", "raw", "files") else options.peers
            batch = (MLFLOWS_LARGEST_BATCH if store == "mlflow" else BATCH) if bulk else 1
            rounds[store].append(seconds_an_event(python, store, events, batch))
    return {store: statistics.median(seconds) for store, seconds in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    one = measured(SINGLY, False, options)
    for store, seconds in one.items():
        figure(f"One durable append: {store}", seconds * 1000, "ms")
    figure("  its cost against a raw write and fsync", one["mzledger"] / one["raw"], "times", most=10)
    figure("  its cost against its file operations alone", one["mzledger"] / one["files"], "times")
    figure("  its speed against MLflow", one["mlflow"] / one["mzledger"], "times", least=2)
    figure("  its speed against deltalake", one["deltalake"] / one["mzledger"], "times", least=10)
    figure("  its speed against eventsourcing", one["eventsourcing"] / one["mzledger"], "times")

    bulk = measured(IN_BULK, True, options)
    for store, seconds in bulk.items():
        figure(f"Bulk append: {store}", 1 / seconds, "events/s")
    for store, least in (("mlflow", 5), ("eventsourcing", 2), ("deltalake", 0.5)):
        figure(f"  its speed against {store}", bulk[store] / bulk["mzledger"], "times", least=least)
    leave()


if __name__ == "__main__":
    main()
