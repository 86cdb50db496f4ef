"""Files as the harnesses and their forks really write them. The inputs are synthetic."""

import json
import shutil

import pytest

from mzledger.importers.tags import tags_of
from tests.importers.parts import INPUTS, mismatches, outcomes, stated, stored, write


@pytest.mark.parametrize(
    ("path", "source", "words"),
    [
        ("inspect-manifest/logs", "inspect", "2 of 3 pass check"),
        ("inspect-reductions-only", "inspect", "2 of 3 pass check"),
        ("sbcli-failed", "swe-bench", "5 episodes; 1 of 5 pass"),
        ("swe-infra", "swe-bench", "1 of 4 pass"),
        ("swe-resolved-key", "swe-bench", "1 of 4 pass"),
        ("lm-eval-group", "lm-eval", "3 of 6 pass"),
    ],
)
def test_the_format_is_recognised_and_the_count_is_right(cli, ledger, path, source, words):
    assert words in cli("import", INPUTS / path).stderr
    assert stored(ledger, "run", "source") == [source]
    assert len(mismatches(ledger)) == (path == "swe-infra")


def test_another_formats_file_is_refused_by_that_formats_name(cli, ledger, tmp_path):
    assert "mzledger import swe-bench" in cli("import", "inspect", INPUTS / "swe-infra", status=2).stderr
    assert "mzledger import inspect" in cli("import", "csv", INPUTS / "mode-reducer.eval", status=2).stderr
    cli("import", "swe-bench", INPUTS / "terminal-bench-as-swe", status=2)
    assert "several formats: aider, inspect, lm-eval, swe-bench" in cli("import", INPUTS, status=2).stderr
    assert "no importer recognises" in cli("import", write(tmp_path / "a.json", {}), status=2).stderr
    assert "give a file or folder" in cli("import", "inspect", status=2).stderr
    assert ledger.size == 0


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("inspect-manifest/logs", "2026-03-01T10-00-00+00-00_toy_t1.json"),
        ("lm-eval-group", "results_2026-03-01T10-00-00.000000.json"),
        ("swe-infra", "small.trial.json"),
    ],
)
def test_no_side_file_or_copy_refuses_a_folder(cli, ledger, tmp_path, folder, file):
    cli("import", INPUTS / folder)
    before = outcomes(ledger)
    copy = shutil.copytree(INPUTS / folder, tmp_path / "results")
    shutil.copytree(INPUTS / folder, copy / "backup")
    shutil.copy(copy / file, copy / file.replace(".json", " (1).json"))
    write(copy / "config.json", {"eval": {"batch": 8}, "results": "out", "total_instances": 4})
    write(copy / ".ipynb_checkpoints" / file, (copy / file).read_text()[:-9])
    write(copy / "empty.json", "")
    said = cli("import", copy).stderr
    assert outcomes(ledger) == before
    assert "config.json" in said.partition("Skipped")[2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("small/EVAL_RESULTS.JSON", {"instance_a__a-1": True}),
        ("samples.jsonl_results.JSONL", {"task_id": "a", "completion": "", "passed": True}),
        ("report.XML", '<testsuite><testcase name="a"/></testsuite>'),
        ("results.Csv", "task,outcome\na,pass\n"),
    ],
)
def test_a_name_in_capitals_is_found(cli, ledger, tmp_path, name, content):
    write(tmp_path / "given" / name, content)
    cli("import", tmp_path / "given")
    assert stored(ledger, "score", "passed") == [1]


def test_one_tag_has_one_spelling():
    assert tags_of({"level": "me\u0301dium"}) == {"level": "m\xe9dium"}


def test_partial_credit_makes_every_grade_a_value(cli, ledger):
    cli("import", INPUTS / "partial-credit.eval")
    assert ledger.sql("SELECT round(mean, 4), n FROM graded").fetchall() == [(0.6042, 24)]
    assert outcomes(ledger) == {"working": 11, "disagreed": 13}


def test_the_harnesss_own_figure_is_given_with_its_method(cli, ledger):
    said = cli("import", INPUTS / "mode-reducer.eval").stderr
    assert "20 of 36 pass match" in said
    assert "its harness gives match accuracy 0.6667 (mode over each sample's epochs)" in said
    assert "0.625 (unweighted mean of 2 subtasks)" in cli("import", INPUTS / "lm-eval-group").stderr
    assert [round(figure["value"], 4) for figure in stated(ledger)] == [0.6667, 0.625]


def test_swe_benchs_errors_are_failures(cli, ledger, tmp_path):
    ids = [f"acme__widgets-{n}" for n in range(10)]
    write(
        tmp_path / "in/a.x.json", {"resolved_ids": ids[:3], "unresolved_ids": ids[3:4], "error_ids": ids[4:]}
    )
    write(tmp_path / "in/b.x.json", {"resolved_ids": ids[:5], "unresolved_ids": ids[5:]})
    cli("import", tmp_path / "in")
    assert ledger.sql("SELECT model, mean FROM suites ORDER BY 1").fetchall() == [("a", 0.3), ("b", 0.5)]
    assert {dict(tags)["repository"] for tags in stored(ledger, "score", "tags")} == {"acme/widgets"}


def test_infrastructure_failures_count_and_are_noted(cli, ledger):
    assert "puts 2 failures down to the infrastructure" in cli("import", INPUTS / "swe-infra").stderr
    assert [dict(tags).get("failure_reason") for tags in stored(ledger, "score", "tags")] == [
        *(None, None, "network_unreachable", "network_unreachable")
    ]


def test_a_models_name_comes_from_the_folder_or_is_unknown(cli, ledger, tmp_path):
    said = cli("import", INPUTS / "swe-model-name").stderr
    assert '"20240101_agent_small", was taken from the folder' in said
    for model, status in (("big", "pass"), ("small", "fail")):
        results = {"hash": "ab", "eval": {"HumanEval/0": [{"base_status": status}]}}
        write(tmp_path / "in" / model / "humaneval/samples-sanitized_eval_results.json", results)
    cli("import", tmp_path / "in")
    assert set(stored(ledger, "score", "model")) == {"20240101_agent_small", "unknown", "big", "small"}


@pytest.mark.parametrize(
    ("described", "commit", "dirty"),
    [
        ("v1.0-1-gc0eea5d", "c0eea5d", None),
        ("rel-2-final-12-gc0eea5d-dirty", "c0eea5d", True),
        ("c0eea5d", "c0eea5d", None),
    ],
)
def test_lm_evals_description_of_a_commit_gives_its_hash(cli, ledger, tmp_path, described, commit, dirty):
    [file] = shutil.copytree(INPUTS / "lm-eval-group", tmp_path / "in").glob("results*")
    write(file, json.loads(file.read_text()) | {"git_hash": described})
    cli("import", file)
    assert (set(stored(ledger, "score", "commit")), stored(ledger, "run", "dirty")) == ({commit}, [dirty])


def test_a_first_sample_with_no_value_leaves_the_others_scored(cli, ledger, tmp_path):
    lines = '{"doc_id": 0, "acc": null}\n{"doc_id": 1, "acc": 1}\n'
    assert "1 of 1 pass acc; 1 unscored" in cli("import", write(tmp_path / "samples_a.jsonl", lines)).stderr


def test_a_date_fills_in_only_what_the_source_lacks(cli, ledger):
    cli("import", INPUTS / "swe-infra", "--date", "2026/02/03")
    assert "its own date" in cli("import", INPUTS / "lm-eval-group", "--date", "2026-02-03").stderr
    dates = ledger.sql("SELECT DISTINCT family, strftime(occurred_at, '%m-%d') FROM episodes ORDER BY 1")
    assert dates.fetchall() == [("pair", "03-01"), ("swe-bench", "02-03")]
    for date, cause in (("03/02/2026", "year first"), ("2999-01-01", "in the future")):
        assert cause in cli("import", INPUTS / "sbcli-failed", "--date", date, status=2).stderr


def test_tags_time_and_cost_can_be_queried_as_the_manual_shows(cli, ledger):
    manual = (INPUTS.parents[2] / "docs" / "importing.md").read_text()
    cli("import", INPUTS / "mode-reducer.eval")
    rows = ledger.sql(manual.split("```sql\n")[1].split("```")[0]).fetchall()
    assert {row[0] for row in rows} == {"easy", "hard"}
    assert sum(row[1] for row in rows) == 36
    assert sum(row[-1] for row in rows) == pytest.approx(36 * 0.002)
    assert set(stored(ledger, "iteration", "cached_tokens", "prompt_tokens")) == {(50, 150)}
