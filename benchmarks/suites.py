"""Times the judging of HumanEval+ samples, in the sandbox, beside EvalPlus 0.3.1 from PyPI.

    python benchmarks/suites.py --peers PYTHON [--suite HumanEvalPlus.jsonl.gz --samples FILE] [--rounds N]

Both are whole commands with their expected outputs cached, and each figure is the best of the rounds.
EvalPlus keeps a thread asleep for up to 20 s after its work, so the time until it prints its figures is given
too. It exits 1 if mzledger is slower than any of them, or if a verdict differs.
EvalPlus runs the samples with no sandbox, so give only samples that you trust.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from targets import figure, leave

import mzledger

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "suites" / "evalplus"
CORES = len(os.sched_getaffinity(0))
# That release fails every solution to it.
MISJUDGED = "HumanEval/32"


class Timing(NamedTuple):
    to_exit: float
    to_figures: float


def timed(argv: list[object], env: dict[str, str], folder: Path) -> Timing:
    began, printed = time.monotonic(), 0.0
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            list(map(str, argv)), cwd=folder, env=env, stdout=subprocess.PIPE, stderr=errors
        ) as run,
    ):
        for _ in run.stdout or ():
            printed = time.monotonic() - began
        if run.wait():
            errors.seek(0)
            sys.exit(errors.read()[-2000:])
    return Timing(time.monotonic() - began, printed)


def ours(folder: Path, env: dict[str, str]) -> Timing:
    shutil.rmtree(folder / "ledger", ignore_errors=True)
    mzledger.init(folder / "ledger").close()
    options = ["--ledger", "ledger", "--suite", "evalplus:suite.jsonl", "--samples", "samples.jsonl"]
    return timed([sys.executable, "-m", "mzledger", "run", *options], env, folder)


def theirs(python: str, workers: int | None, folder: Path, env: dict[str, str]) -> Timing:
    (folder / "samples_eval_results.json").unlink(missing_ok=True)
    options = [
        "--dataset",
        "humaneval",
        "--samples",
        "samples.jsonl",
        *(["--parallel", workers] if workers else []),
    ]
    return timed([python, "-u", "-m", "evalplus.evaluate", *options], env, folder)


def differing(folder: Path) -> list[str]:
    results = json.loads((folder / "samples_eval_results.json").read_text())["eval"]
    with mzledger.open(folder / "ledger") as ledger:
        query = "select task, seed, coalesce(failed, []) from scores where scorer = 'plus'"
        failed = {(task, seed): names for task, seed, names in ledger.views().sql(query).fetchall()}
    return [
        task
        for task, samples in results.items()
        for seed, sample in enumerate(samples, 1)
        if failed.get((task, seed))
        != [f"{part} tests" for part in ("base", "plus") if sample[f"{part}_status"] != "pass"]
        and task != MISJUDGED
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="A Python that has evalplus 0.3.1.")
    parser.add_argument("--suite", type=Path, default=DATA / "HumanEvalPlus.jsonl.gz")
    parser.add_argument("--samples", type=Path, default=DATA / "llama3-8b-samples.jsonl")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    if not (given.suite.is_file() and given.samples.is_file()):
        print("Skipped: no suite is bundled, so give HumanEval+ with --suite, and --samples.")
        return
    python = os.path.abspath(given.peers)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        content = given.suite.read_bytes()
        (folder / "suite.jsonl").write_bytes(
            gzip.decompress(content) if given.suite.suffix == ".gz" else content
        )
        shutil.copyfile(given.samples, folder / "samples.jsonl")
        env = os.environ | {"XDG_CACHE_HOME": name, "MZLEDGER_CACHE": f"{name}/ours"}
        env["HUMANEVAL_OVERRIDE_PATH"] = f"{name}/suite.jsonl"
        cold = ours(folder, env), theirs(python, CORES, folder, env)
        rounds = [
            (ours(folder, env), theirs(python, None, folder, env), theirs(python, CORES, folder, env))
            for _ in range(given.rounds)
        ]
        differ = differing(folder)
    here, default, parallel = (
        Timing(*map(min, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
    )
    figure(f"mzledger on {CORES} cores, with nothing cached", cold[0].to_exit, "s")
    figure(f"EvalPlus with {CORES} workers, with nothing cached", cold[1].to_exit, "s")
    figure(f"mzledger on {CORES} cores", here.to_exit, "s")
    for label, peer in (("EvalPlus by default", default), (f"EvalPlus with {CORES} workers", parallel)):
        for until, seconds in (("exits", peer.to_exit), ("prints its figures", peer.to_figures)):
            figure(f"{label}, until it {until}", seconds, "s")
            figure("  over mzledger's time", seconds / here.to_exit, "times", least=1)
    figure(f"Verdicts that differ, {MISJUDGED} aside {' '.join(differ)}", len(differ), "samples", most=0)
    leave()


if __name__ == "__main__":
    main()
