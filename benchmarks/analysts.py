"""Writes synthetic samples for Inspect or MLflow, or reads each model's pass rate back. queries.py runs it.

    PYTHON benchmarks/analysts.py inspect|mlflow write|read FOLDER MODELS TASKS SEEDS

Inspect gets a log for each model and seed, since its writer is slow on long logs. MLflow gets a run for each
sample, which is what its search can filter. Its rows are written straight to its database, to save the time
that its client would take.
"""

import sqlite3
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any


def samples(tasks: int, seeds: int) -> Iterator[tuple[int, int, bool]]:
    return ((task, seed, (task + seed) % 10 < 4) for task, seed in product(range(tasks), range(1, seeds + 1)))


def write_inspect(folder: Path, models: int, tasks: int, seeds: int) -> None:
    from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, write_eval_log
    from inspect_ai.scorer import Score

    for model, own_seed in product(range(models), range(1, seeds + 1)):
        spec = EvalSpec(
            created="2026-01-01T00:00:00+00:00",
            task="sums",
            model=f"synthetic/{model}",
            eval_id=f"eval-{model}-{own_seed}",
            dataset=EvalDataset(),
            config=EvalConfig(),
        )
        logged = [
            EvalSample(
                id=task,
                epoch=1,
                uuid=f"{model}-{task}-{seed}",
                input=f"Write solve_{task}.",
                target="pass",
                scores={"tests": Score(value=int(passes))},
            )
            for task, seed, passes in samples(tasks, seeds)
            if seed == own_seed
        ]
        write_eval_log(EvalLog(status="success", eval=spec, samples=logged), folder / f"{spec.eval_id}.eval")


def read_inspect(folder: Path) -> Any:
    from inspect_ai.analysis import EvalModel, SampleSummary, samples_df

    frame = samples_df(str(folder), columns=SampleSummary + EvalModel, parallel=True, quiet=True)
    return frame.groupby("model")["score_tests"].agg(["mean", "count"])


def write_mlflow(folder: Path, models: int, tasks: int, seeds: int) -> None:
    from mlflow import MlflowClient

    MlflowClient(f"sqlite:///{folder}/mlflow.db").search_experiments()
    rows = [
        (f"{model:08x}{task:012x}{seed:012x}", f"synthetic/{model}", float(passes))
        for model in range(models)
        for task, seed, passes in samples(tasks, seeds)
    ]
    with sqlite3.connect(folder / "mlflow.db") as database:
        database.executemany(
            "INSERT INTO runs (run_uuid, name, user_id, status, start_time, lifecycle_stage, artifact_uri, "
            "experiment_id) VALUES (?1, ?1, '', 'FINISHED', 0, 'active', '', 0)",
            [row[:1] for row in rows],
        )
        database.executemany(
            "INSERT INTO params (run_uuid, key, value) VALUES (?, 'model', ?)", [row[:2] for row in rows]
        )
        for table in ("metrics", "latest_metrics"):
            database.executemany(
                f"INSERT INTO {table} (run_uuid, key, value, timestamp, step, is_nan) "
                "VALUES (?, 'passed', ?, 0, 0, 0)",
                [row[::2] for row in rows],
            )


def read_mlflow(folder: Path) -> Any:
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{folder}/mlflow.db")
    frame = mlflow.search_runs(["0"], max_results=10**7)
    return frame.groupby("params.model")["metrics.passed"].agg(["mean", "count"])


def main() -> None:
    tool, action, folder, *sizes = sys.argv[1:]
    models, tasks, seeds = map(int, sizes)
    write, read = {"inspect": (write_inspect, read_inspect), "mlflow": (write_mlflow, read_mlflow)}[tool]
    if action == "write":
        Path(folder).mkdir()
        write(Path(folder), models, tasks, seeds)
        return
    rates = read(Path(folder))
    assert list(rates["count"]) == [tasks * seeds] * models, rates
    assert all(abs(rate - 0.4) < 0.05 for rate in rates["mean"]), rates


if __name__ == "__main__":
    main()
