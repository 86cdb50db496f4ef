"""Times `mzledger import` on synthetic results in each format, and measures its peak memory.

    python benchmarks/importing.py [--samples N] [--formats inspect,csv,...]

Each import is a new process and a new ledger, and its counts are checked afterwards. It exits 1 when a
target is missed. The time target is scaled to the number of samples, apart from a second for starting up.
On Linux the peak includes the processes that the import starts, as sampled twice a second.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mzledger.text.tables import write_rows

TARGET_SAMPLES, TARGET_SECONDS, TARGET_MB = 100_000, 20, 500
SEEDS = 10
# Making and deleting 100,000 folders on a disk takes minutes, and they would be read from its cache anyway.
IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None
TIME = "2026-01-01T00-00-00.000000"
STARTED, FINISHED = "2026-01-01T00:00:00Z", "2026-01-01T00:01:30Z"


def cells(samples: int) -> Iterator[tuple[int, int, bool]]:
    """Each task and seed, and whether it passes. Three in ten do."""
    return ((n // SEEDS, n % SEEDS + 1, (n + n // SEEDS) % SEEDS < 3) for n in range(samples))


def prompt(task: int) -> str:
    return f"Write solve_{task}. " + "It takes a list of numbers and gives their running total. " * 5


def code(task: int, seed: int) -> str:
    return f"def solve_{task}(numbers):  # sample {seed}\n" + "    total = total + numbers[index]\n" * 9


def inspect_sample(task: int, seed: int, passes: bool) -> dict[str, Any]:
    """About 5 kB, as a one-turn sample is."""
    asked, answer = (
        {"role": "user", "content": prompt(task)},
        {"role": "assistant", "content": code(task, seed)},
    )
    usage = {"input_tokens": 80, "output_tokens": 90, "total_tokens": 170}
    output = {"choices": [{"message": answer, "stop_reason": "stop"}], "usage": usage}
    moment = {"timestamp": "2026-01-01T00:00:00+00:00"}
    return {
        "id": task,
        "epoch": seed,
        "input": prompt(task),
        "target": "pass",
        "messages": [asked, answer],
        "output": output,
        "scores": {"tests": {"value": "C" if passes else "I"}},
        "events": [
            {"event": "sample_init", **moment, "sample": {"input": prompt(task)}},
            {"event": "model", **moment, "input": [asked], "output": output},
            *(
                {"event": "span_begin", **moment, "id": f"{task}-{seed}-{n}", "name": "generate"}
                for n in range(12)
            ),
        ],
        "model_usage": {"synthetic": usage},
        "started_at": STARTED,
        "total_time": 90.0,
        "uuid": f"{task}-{seed}",
    }


def texts(sample: Callable[[int, int, bool], dict[str, Any]], samples: int) -> Iterator[tuple[int, int, str]]:
    """Each task and seed with its sample as JSON. Filling in a template is ten times as fast as encoding."""
    templates = {passes: json.dumps(sample(987654, 876543, passes)) for passes in (False, True)}
    for task, seed, passes in cells(samples):
        yield task, seed, templates[passes].replace("876543", str(seed)).replace("987654", str(task))


INSPECT_HEADER = {
    "status": "success",
    "eval": {"task": "sums", "model": "synthetic", "created": "2026-01-01T00:00:00+00:00"},
}


def write_inspect(folder: Path, samples: int) -> None:
    from mzledger.importers.archives import zipfile

    with zipfile.ZipFile(folder / "log.eval", "w", zipfile.ZIP_ZSTANDARD, compresslevel=1) as archive:
        archive.writestr("header.json", json.dumps(INSPECT_HEADER))
        for task, seed, text in texts(inspect_sample, samples):
            archive.writestr(f"samples/{task}_epoch_{seed}.json", text)


def write_inspect_json(folder: Path, samples: int) -> None:
    with (folder / "log.json").open("w") as file:
        file.write(json.dumps(INSPECT_HEADER)[:-1] + ', "samples": [')
        for number, (_, _, text) in enumerate(texts(inspect_sample, samples)):
            file.write(("," if number else "") + text)
        file.write("]}")


def write_lm_eval(folder: Path, samples: int) -> None:
    results = {"results": {"sums": {"pass@1,none": 0.3}}, "model_name": "synthetic", "date": 1767225600}
    (folder / f"results_{TIME}.json").write_text(json.dumps(results))
    with (folder / f"samples_sums_{TIME}.jsonl").open("w") as file:
        for n, (_, _, passes) in enumerate(cells(samples)):
            line = {
                "doc_id": n,
                "doc": {"prompt": prompt(n)},
                "arguments": {"gen_args_0": {"arg_0": prompt(n)}},
            }
            print(
                json.dumps(line | {"resps": [[code(n, 1)]], "filter": "none", "pass@1": float(passes)}),
                file=file,
            )


def by_task(
    samples: int, result: Callable[[int, int, bool], dict[str, Any]]
) -> dict[int, list[dict[str, Any]]]:
    tasks: dict[int, list[dict[str, Any]]] = {}
    for cell in cells(samples):
        tasks.setdefault(cell[0], []).append(result(*cell))
    return tasks


def write_evalplus(folder: Path, samples: int) -> None:
    def result(task: int, seed: int, passes: bool) -> dict[str, Any]:
        return {
            "solution": code(task, seed),
            "base_status": "pass",
            "plus_status": "pass" if passes else "fail",
        }

    tasks = {f"Sums/{task}": results for task, results in by_task(samples, result).items()}
    (folder / "synthetic_eval_results.json").write_text(json.dumps({"hash": "00", "eval": tasks}))


def write_multipl_e(folder: Path, samples: int) -> None:
    def result(task: int, seed: int, passes: bool) -> dict[str, Any]:
        return {
            "program": code(task, seed),
            "status": "OK" if passes else "Exception",
            "exit_code": int(not passes),
        }

    for task, results in by_task(samples, result).items():
        problem = {"name": f"sums_{task}", "language": "py", "prompt": prompt(task), "results": results}
        (folder / f"sums_{task}.results.json.gz").write_bytes(gzip.compress(json.dumps(problem).encode(), 1))


def write_swe_bench(folder: Path, samples: int) -> None:
    ids: dict[bool, list[str]] = {True: [], False: []}
    for task, seed, passes in cells(samples):
        ids[passes].append(f"sums__sums-{task}-{seed}")
    report = {"total_instances": samples, "resolved_ids": ids[True], "unresolved_ids": ids[False]}
    (folder / "synthetic.run.json").write_text(json.dumps(report))


def write_baxbench(folder: Path, samples: int) -> None:
    for task, seed, passes in cells(samples):
        sample = folder / f"synthetic/Sums{task}/Python-Flask/temp0.2-openapi-none/sample{seed}"
        sample.mkdir(parents=True)
        (sample / "test_results.json").write_text(
            json.dumps({"num_passed_ft": 1 + passes, "num_total_ft": 2, "cwes": []})
        )


def write_csv(folder: Path, samples: int) -> None:
    rows = (
        f"sums-{task},{seed},baseline,synthetic,{'pass' if passes else 'fail'}\n"
        for task, seed, passes in cells(samples)
    )
    (folder / "results.csv").write_text("task,seed,arm,model,outcome\n" + "".join(rows))


def write_human_eval(folder: Path, samples: int) -> None:
    with (folder / "synthetic.jsonl_results.jsonl").open("w") as file:
        for task, seed, passes in cells(samples):
            verdict = {"result": "passed" if passes else "failed: ", "passed": passes}
            print(
                json.dumps({"task_id": f"Sums/{task}", "completion": code(task, seed), **verdict}), file=file
            )


def write_bigcodebench(folder: Path, samples: int) -> None:
    def result(task: int, seed: int, passes: bool) -> dict[str, Any]:
        details = {} if passes else {"test_sums": "Traceback (most recent call last):\nAssertionError"}
        return {"solution": code(task, seed), "status": "pass" if passes else "fail", "details": details}

    tasks = {f"BigCodeBench/{task}": results for task, results in by_task(samples, result).items()}
    name = "synthetic--main--bigcodebench-instruct--vllm-0.8-10-sanitized_calibrated_eval_results.json"
    (folder / name).write_text(json.dumps({"eval": tasks}))


def write_livecodebench(folder: Path, samples: int) -> None:
    tasks = by_task(samples, lambda task, seed, passes: {"code": code(task, seed), "passes": passes})
    problems = [
        {
            "question_id": str(task),
            "question_content": prompt(task),
            "difficulty": "easy",
            "contest_date": "2026-01-01T00:00:00",
            "output_list": [f"```python\n{each['code']}```" for each in results],
            "code_list": [each["code"] for each in results],
            "graded_list": [each["passes"] for each in results],
            "metadata": ["{}" if each["passes"] else '{"error_code": -2}' for each in results],
        }
        for task, results in tasks.items()
    ]
    (folder / "Scenario.codegeneration_10_0.2_eval_all.json").write_text(json.dumps(problems))


def write_swe_bench_pro(folder: Path, samples: int) -> None:
    results = {f"instance_sums__sums-{task:040x}-v{seed}": passes for task, seed, passes in cells(samples)}
    (folder / "eval_results.json").write_text(json.dumps(results))


def write_terminal_bench(folder: Path, samples: int) -> None:
    trials = [
        {
            "trial_name": f"sums-{task}.{seed}-of-{SEEDS}.run",
            "task_id": f"sums-{task}",
            "instruction": prompt(task),
            "is_resolved": passes,
            "parser_results": {"test_sums": "passed" if passes else "failed"},
            "total_input_tokens": 80,
            "total_output_tokens": 90,
            "trial_started_at": STARTED,
            "trial_ended_at": FINISHED,
        }
        for task, seed, passes in cells(samples)
    ]
    (folder / "results.json").write_text(json.dumps({"id": "synthetic", "results": trials}))


def write_harbor(folder: Path, samples: int) -> None:
    (folder / "result.json").write_text(json.dumps({"id": "synthetic", "n_total_trials": samples}))

    def trial(task: int, seed: int, passes: bool) -> dict[str, Any]:
        return {
            "task_name": f"sums-{task}",
            "trial_name": f"sums-{task}__{seed}",
            "task_checksum": f"{task}" + "f" * 59,
            "config": {"environment": {f"setting_{n}": None for n in range(60)}},
            "agent_info": {"name": "synthetic", "version": "1", "model_info": {"name": "synthetic"}},
            "agent_result": {"n_input_tokens": 80, "n_output_tokens": 90, "cost_usd": 0.01},
            "verifier_result": {"rewards": {"reward": float(passes)}},
            "started_at": STARTED,
            "finished_at": FINISHED,
        }

    for task, seed, text in texts(trial, samples):
        os.mkdir(f"{folder}/sums-{task}__{seed}")
        with open(f"{folder}/sums-{task}__{seed}/result.json", "wb", buffering=0) as file:
            file.write(text.encode())


def write_junit(folder: Path, samples: int) -> None:
    failure = '<failure message="assert 1 == 2">AssertionError</failure>'
    cases = (
        f'<testcase classname="sums" name="test_{task}" time="0.25">{"" if passes else failure}</testcase>\n'
        for task, _, passes in cells(samples)
    )
    (folder / "junit.xml").write_text(
        f'<testsuite name="sums" tests="{samples}">{"".join(cases)}</testsuite>'
    )


SOURCES = {
    "inspect": write_inspect,
    "inspect.json": write_inspect_json,
    "lm-eval": write_lm_eval,
    "evalplus": write_evalplus,
    "multipl-e": write_multipl_e,
    "swe-bench": write_swe_bench,
    "baxbench": write_baxbench,
    "csv": write_csv,
    "human-eval": write_human_eval,
    "bigcodebench": write_bigcodebench,
    "livecodebench": write_livecodebench,
    "swe-bench-pro": write_swe_bench_pro,
    "terminal-bench": write_terminal_bench,
    "harbor": write_harbor,
    "junit": write_junit,
}


def bytes_held(pid: int) -> int:
    """By a process and those below it, with each shared page counted once. 0 if the system does not say."""
    try:
        own = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return 1024 * sum(map(int, own)) + sum(bytes_held(int(child)) for child in children)


def most_bytes_held(pid: int, has_ended: threading.Event) -> int:
    most = 0
    while not has_ended.wait(0.5):
        most = max(most, bytes_held(pid))
    return most


def measure(name: str, samples: int) -> tuple[float, float, float]:
    """Seconds by the clock, seconds of processor time, and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory(dir=IN_MEMORY) as memory:
        source, ledger = Path(memory, "results"), Path(scratch, "ledger")
        source.mkdir()
        # In a process of its own, because a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=SOURCES[name], args=(source, samples))
        writer.start()
        writer.join()
        command = [sys.executable, "-m", "mzledger"]
        subprocess.run([*command, "init", ledger], check=True, capture_output=True)
        command += ["--ledger", str(ledger)]
        with tempfile.TemporaryFile("w+") as output, ThreadPoolExecutor() as watcher:
            start = time.perf_counter()
            process = subprocess.Popen(
                [*command, "import", name.partition(".")[0], source], stdout=output, stderr=output
            )
            held = watcher.submit(most_bytes_held, process.pid, has_ended := threading.Event())
            _, status, usage = os.wait4(process.pid, 0)
            has_ended.set()
            seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            if process.returncode:
                output.seek(0)
                sys.exit(f"{name}: the import failed:\n{output.read()}")
        query = "SELECT count(*) AS episodes, tally(outcome = 'working') AS working FROM episodes"
        [found] = json.loads(subprocess.check_output([*command, "sql", query, "--format", "json"]))
    if found != {"episodes": samples, "working": sum(passes for _, _, passes in cells(samples))}:
        sys.exit(f"{name}: the ledger has {found}, which is not what was written.")
    peak_bytes = max(held.result(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=TARGET_SAMPLES)
    parser.add_argument("--formats", type=lambda names: names.split(","), default=list(SOURCES))
    options = parser.parse_args()
    if unknown := set(options.formats) - SOURCES.keys():
        parser.error(f"there is no source {', '.join(unknown)}; choose from {', '.join(SOURCES)}")
    allowed = 1 + (TARGET_SECONDS - 1) * options.samples / TARGET_SAMPLES
    rows = []
    for name in options.formats:
        print(f"importing {options.samples:,} synthetic samples: {name}", file=sys.stderr)
        seconds, processor, megabytes = measure(name, options.samples)
        print(f"  {seconds:.1f} s, {processor:.1f} s of processor, {megabytes:.0f} MB", file=sys.stderr)
        is_met = seconds < allowed and megabytes < TARGET_MB
        rows.append(
            (name, round(seconds, 1), round(processor, 1), round(megabytes), "met" if is_met else "MISSED")
        )
    write_rows(sys.stdout, ("source", "seconds", "processor seconds", "peak MB", "target"), rows, "table")
    print(f"Target: {options.samples:,} samples in under {allowed:.1f} s and {TARGET_MB} MB.")
    return int(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
