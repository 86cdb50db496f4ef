"""Small synthetic files in the layouts of Harbor, Terminal-Bench, human-eval and others, and real ones."""

import json

import pytest

import mzledger
from mzledger.importers.pipeline import import_path
from tests.importers.parts import mismatches, outcomes, stored, write


def load(ledger, path):
    """With no format named, and twice."""
    imported = import_path(ledger, None, path)
    size = ledger.size
    import_path(ledger, None, path)
    assert ledger.size == size
    return imported


@pytest.mark.parametrize(
    ("name", "passed", "episodes", "stated"),
    [
        ("human-eval", 89, 166, 0.53659),
        ("harbor", 2, 2, 1),
        ("bigcodebench", 30, 148, 30 / 148),
        ("livecodebench", 4, 12, 4 / 12),
        ("swe-bench-pro", 118, 728, 118 / 728),
    ],
)
def test_real_files_give_their_published_figures(ledger, shared_data, name, passed, episodes, stated):
    imported = load(ledger, shared_data / name)
    found = outcomes(ledger)
    assert (found["working"], sum(found.values())) == (passed, episodes)
    assert imported.stated[0]["value"] == pytest.approx(stated, abs=1e-5)
    assert (set(stored(ledger, "run", "source")), imported.mismatches) == ({name}, [])


def harbor_trial(job, name, reward, *, minute=1, error=None, **more):
    trial = {
        "task_name": name.partition("__")[0],
        "trial_name": name,
        "task_checksum": name[0] * 8,
        "source": "suite",
        "config": {"job_id": "1", "agent": {"env": {"KEY": "hunter2"}, "kwargs": {"api_key": "hunter2"}}},
        "agent_info": {"name": "agent", "version": "1", "model_info": {"name": "m"}},
        "agent_result": {"n_input_tokens": 10, "n_cache_tokens": 4, "n_output_tokens": 2, "cost_usd": 0.5},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error, "exception_message": "oops"},
        "started_at": "2026-01-01T00:00:00Z",
        "finished_at": f"2026-01-01T00:{minute:02}:00Z",
    }
    write(job / name / "result.json", trial | more)


def harbor_job(job, total, **listed):
    totals = {"id": "1", "n_total_trials": total, "stats": {"evals": {"agent__m__suite": listed}}}
    write(job / "result.json", totals)


@pytest.mark.parametrize(("mean", "is_wrong"), [(1 / 3, False), (1, False), (0.5, True)])
def test_a_harbor_trial_with_no_valid_reward_is_a_failure(ledger, tmp_path, mean, is_wrong):
    job = tmp_path / "job"
    harbor_trial(job, "a__1", 1, error="AgentTimeoutError")
    harbor_trial(job, "b__1", None, error="HealthcheckError")
    harbor_trial(job, "c__1", 1, error="ApiError", reward_valid=False)
    write(job / "a__1/agent/trajectory.json", {"steps": [{"tool_calls": [{"function_name": "bash"}]}]})
    harbor_job(job, 3, n_trials=1, n_errors=3, metrics=[{"mean": mean}])
    assert bool(load(ledger, job).mismatches) == is_wrong
    assert outcomes(ledger) == {"working": 1, "broke": 2}
    columns = "limit_hit, duration_ms, cost_usd, cached_tokens, tags"
    details = ledger.sql(f"SELECT {columns} FROM episodes ORDER BY task").fetchall()
    assert details[0][:4] == ("time", 60_000, 0.5, 4)
    assert dict(details[0][4]) == {"error": "AgentTimeoutError", "tool_calls": "1"}
    assert "hunter2" not in str(list(ledger.events()))


def test_a_harbor_job_grows_without_renumbering_its_trials(ledger, tmp_path):
    harbor_trial(tmp_path / "job", "a__z", 1)
    harbor_job(tmp_path / "job", 2)
    load(ledger, tmp_path / "job")
    harbor_trial(tmp_path / "job", "a__b", 0, minute=2)
    harbor_job(tmp_path / "job", 2, pass_at_k={"2": 1})
    assert load(ledger, tmp_path / "job/result.json").mismatches == []
    assert stored(ledger, "score", "seed", "passed") == [(1, 1), (2, 0)]


def test_deleting_a_failed_harbor_trial_gains_nothing(ledger, tmp_path):
    harbor_trial(tmp_path / "job", "a__1", 1)
    harbor_job(tmp_path / "job", 3, reward_stats={"reward": {"1.0": ["a__1"], "0.0": ["b__1"]}})
    assert load(ledger, tmp_path / "job").mismatches == ["result.json states 3 trials, and holds 2"]
    assert outcomes(ledger) == {"working": 1, "disagreed": 1}


def test_a_cut_name_is_a_task_unless_it_stands_for_several(ledger, tmp_path):
    alone, shared = "a" * 32, "b" * 32
    names = ["short__x", f"{alone}__x", f"{shared}__x", f"{shared}__y"]
    listed = {"agent__m__suite": {"reward_stats": {"reward": {"1.0": names}}}}
    job = {"n_total_trials": 4, "started_at": "2026-02-03T04:05:06", "stats": {"evals": listed}}
    load(ledger, write(tmp_path / "job/result.json", job))
    assert sorted(stored(ledger, "score", "task")) == [alone, *names[2:], "short"]
    assert {f"{each:%F}" for each in stored(ledger, "score", "occurred_at")} == {"2026-02-03"}


def test_fractional_rewards_are_graded_and_a_missing_one_is_zero(ledger, tmp_path):
    harbor_trial(tmp_path / "job", "a__1", 0.5)
    harbor_trial(tmp_path / "job", "b__1", None)
    load(ledger, tmp_path / "job")
    assert ledger.sql("SELECT mean FROM graded").fetchall() == [(0.25,)]


def test_terminal_bench_counts_each_trial_once_and_no_verdict_as_a_failure(ledger, tmp_path):
    trials = [
        {"task_id": "a", "trial_name": "a.2-of-2.r", "is_resolved": True, "failure_mode": "agent_timeout"},
        {"task_id": "a", "trial_name": "a.1-of-2.r", "is_resolved": None, "failure_mode": "parse_error"},
    ]
    totals = {"n_resolved": 2, "accuracy": 0.5, "resolved_ids": ["a"], "pass_at_k": {"2": 1.0}}
    write(tmp_path / "r/results.json", {"results": trials, **totals})
    write(tmp_path / "r/a/a.2-of-2.r/results.json", trials[0])
    write(tmp_path / "r/run_metadata.json", {"model_name": "m", "agent_name": "terminus", "username": "ann"})
    assert load(ledger, tmp_path / "r").mismatches == ["results.json states 2 resolved trials, and holds 1"]
    assert outcomes(ledger) == {"working": 1, "broke": 1}
    assert stored(ledger, "score", "seed", "model", "arm") == [(2, "m", "terminus"), (1, "m", "terminus")]
    assert stored(ledger, "score", "limit_hit") == ["time", None]
    with pytest.raises(mzledger.RefusedError, match="terminal-bench"):
        import_path(ledger, "swe-bench", tmp_path / "r/results.json")


def test_human_eval_weighs_tasks_equally_and_a_contradiction_fails(ledger, tmp_path):
    results = [
        ("a", True, "passed"),
        ("b", False, "timed out"),
        ("b", True, "failed: x"),
        ("b", True, "passed"),
    ]
    lines = [{"task_id": t, "completion": "x", "passed": p, "result": r, "level": 1} for t, p, r in results]
    imported = load(ledger, write(tmp_path / "m.jsonl_results.jsonl", "\n".join(map(json.dumps, lines))))
    assert imported.stated[0]["value"] == pytest.approx(2 / 3)
    assert stored(ledger, "score", "seed", "passed") == [(1, 1), (1, 0), (2, 0), (3, 1)]
    assert "line 3 states both" in imported.mismatches[0]
    assert dict(stored(ledger, "score", "tags")[0]) == {"level": "1"}


def test_bigcodebench_keeps_complete_and_instruct_apart(ledger, tmp_path):
    results = {
        "eval": {"BigCodeBench/1": [{"status": "pass"}, {"status": "fail", "details": {"t": "trace"}}]}
    }
    for split in ("complete", "hard-instruct"):
        name = f"org--m--main--bigcodebench-{split}--vllm-0.8-2-sanitized_calibrated"
        write(tmp_path / "b" / f"{name}_eval_results.json", results)
    write(tmp_path / "b" / f"{name}_pass_at_k.json", {"pass@1": 0.6})
    [mismatch] = load(ledger, tmp_path / "b").mismatches
    assert mismatch.endswith("states pass@1 0.6, and its samples give 0.5")
    assert set(stored(ledger, "score", "family", "model")) == {
        ("bigcodebench/complete", "org/m"),
        ("bigcodebench/hard-instruct", "org/m"),
    }


def test_livecodebench_keeps_what_its_figures_are_filtered_by(ledger, tmp_path):
    problem = {
        "question_id": "1",
        "difficulty": "hard",
        "graded_list": [True, False, False],
        "code_list": ["x", "y", ""],
        "metadata": ["{}", '{"error_code": -3}', "{}"],
        "pass@1": 1 / 3,
    }
    name = tmp_path / "output/big-1/Scenario.codegeneration_3_0.2_eval"
    write(name.with_name(f"{name.name}_all.json"), [problem])
    totals = write(name.with_name(f"{name.name}.json"), [{"pass@1": 1.0}, {"0": [[True], [-3], [-4]]}, []])
    assert "states pass@1 1, and its samples give 0.3333" in load(ledger, totals).mismatches[0]
    assert outcomes(ledger) == {"working": 1, "disagreed": 1, "broke": 1}
    assert set(stored(ledger, "score", "model")) == {"big-1"}
    limit, tags = stored(ledger, "score", "limit_hit", "tags")[1]
    assert (limit, dict(tags)) == ("time", {"difficulty": "hard"})


def test_swe_bench_pro_takes_only_true_and_false(ledger, tmp_path):
    task = f"instance_ann__app-{'a' * 40}-v1"
    with pytest.raises(mzledger.RefusedError, match="is not a SWE-bench Pro result"):
        load(ledger, write(tmp_path / "big-1/eval_results.json", {task: True, "b": "false"}))
    load(ledger, write(tmp_path / "big-1/eval_results.json", {task: True}))
    [(model, tags)] = stored(ledger, "score", "model", "tags")
    assert (model, dict(tags)) == ("big-1", {"repository": "ann/app"})


def test_a_folder_of_maven_reports_is_one_run(ledger, tmp_path):
    write(
        tmp_path / "reports/TEST-A.xml",
        """<testsuite tests="3">
        <properties><property name="model" value="m"/><property name="env" value="hunter2"/></properties>
        <testcase classname="A" name="x" time="1.5"/><testcase classname="A" name="x"><failure/></testcase>
        </testsuite>""",
    )
    cases = '<testcase name="y"><error/></testcase><testcase name="z"><skipped/></testcase>'
    write(tmp_path / "reports/TEST-B.xml", f"<testsuite>{cases}</testsuite>")
    write(tmp_path / "reports/pom.xml", "<project/>")
    assert len(load(ledger, tmp_path / "reports").runs) == 1
    assert outcomes(ledger) == {"working": 1, "disagreed": 1, "broke": 1, "not_run": 1}
    assert stored(ledger, "score", "task", "seed", "model")[:2] == [("A::x", 1, "m"), ("A::x", 2, "m")]
    assert mismatches(ledger) == ["TEST-A.xml line 1 states tests=3, and holds 2"]
    assert ledger.sql("SELECT max(duration_ms) FROM episodes").fetchall() == [(1500,)]
    assert "hunter2" not in str(list(ledger.events()))


def test_an_episodes_time_is_its_finishs_or_else_its_headline_scores(ledger):
    labels = {"run": "r", "task": "t", "fixture_digest": "d", "commit": "c", "arm": "a", "model": "m"}
    score = {"kind": "score", **labels, "facts": 1, "passed": 1}
    ledger.append(
        [
            {"kind": "finish", **labels, "seed": 1, "ended_by": "clean", "duration_ms": 1},
            score | {"seed": 1, "duration_ms": 2, "limit_hit": "time"},
            score | {"seed": 2},
            score | {"seed": 2, "scorer": "later", "duration_ms": 3, "limit_hit": "token"},
        ]
    )
    found = ledger.sql("SELECT duration_ms, limit_hit FROM episodes ORDER BY seed").fetchall()
    assert found == [(1, "time"), (None, None)]
