"""Aider, EvalPlus, MultiPL-E, SWE-bench and BaxBench, on synthetic files."""

import gzip
import json
import shutil

import pytest

from mzledger.importers import archives, documents
from mzledger.importers.source import Source
from tests.importers.parts import INPUTS, mismatches, outcomes, stored, write


class TestAider:
    def exercise(self, tmp_path, language, name, tries=None, instructions="Add.", **fields):
        path = f"2026-03-01-10-00-00--trial/{language}/exercises/practice/{name}"
        write(tmp_path / path / ".docs/instructions.md", instructions)
        result = {"testdir": f"/benchmarks/{path}", "testcase": name, "model": "m", "edit_format": "diff"}
        result |= {"commit_hash": "1234567", "tests_outcomes": tries}
        if tries or fields:
            write(tmp_path / path / ".aider.results.json", result | fields if tries else fields)

    def test_polyglot_exercises_of_one_name_stay_apart_and_none_goes_missing(self, cli, ledger, tmp_path):
        self.exercise(tmp_path, "go", "bob", [False, True], prompt_tokens=70, completion_tokens=5)
        self.exercise(tmp_path, "rust", "bob", [False, False], "Subtract.")
        self.exercise(tmp_path, "rust", "clock", exception="Traceback: no config")
        self.exercise(tmp_path, "rust", "grep")
        cli("import", "aider", tmp_path)
        query = "SELECT task, outcome, clean, iterations, prompt_tokens, excluded_because FROM episodes"
        query += " ORDER BY 1"
        assert ledger.sql(query).fetchall() == [
            ("go/bob", "working", None, 2, 70, None),
            ("rust/bob", "disagreed", None, 2, None, None),
            ("rust/clock", "broke", None, None, None, None),
            ("rust/grep", "not_run", None, None, None, "not_run"),
        ]
        assert len(set(stored(ledger, "score", "fixture_digest"))) == 2

    def test_a_run_that_has_grown_adds_only_what_is_new(self, cli, ledger, tmp_path):
        self.exercise(tmp_path, "go", "bob", [True])
        self.exercise(tmp_path, "go", "acronym")
        cli("import", "aider", tmp_path)
        self.exercise(tmp_path, "go", "acronym", [False])
        cli("import", "aider", tmp_path)
        assert outcomes(ledger) == {"working": 1, "disagreed": 1}

    def test_an_exception_is_a_failure_as_in_aider(self, cli, ledger):
        assert "pass_rate_2 0.5 (2 of 4" in cli("import", INPUTS / "aider-exceptions").stderr
        assert outcomes(ledger) == {"working": 2, "broke": 2}
        details = (
            "SELECT cost_usd, duration_ms, limit_hit FROM episodes WHERE cost_usd > 0 ORDER BY first_seq"
        )
        assert ledger.sql(details).fetchall() == [
            (0.25, 1500, None),
            (0.25, 1500, "time"),
        ]

    def test_a_dirty_commit_flags_the_run(self, cli, ledger, tmp_path):
        self.exercise(tmp_path, "go", "bob", [True], commit_hash="1234567-dirty")
        assert "1 of 1 pass first try. It is dirty" in cli("import", "aider", tmp_path).stderr
        assert (stored(ledger, "run", "dirty"), set(stored(ledger, "score", "commit"))) == (
            [True],
            {"1234567"},
        )


class TestEvalPlus:
    STATUSES = (("pass", "pass"), ("pass", "timeout"), ("fail", "pass"))

    def test_a_file_named_after_a_local_model_keeps_no_home_folder(self, cli, ledger, tmp_path):
        file = tmp_path / "home--someone--models--m_vllm_temp_0.0_eval_results.json"
        write(file, self.newer())
        cli("import", "evalplus", file)
        assert set(stored(ledger, "score", "model")) == {"~/models/m"}
        assert "someone" not in repr(list(ledger.events(contents=True)))

    def test_a_run_keeps_the_name_that_the_first_release_gave_it(self, cli, ledger, tmp_path):
        cli("import", "evalplus", write(tmp_path / "m_eval_results.json", self.newer()))
        assert stored(ledger, "run", "run") == ["m-9e8e9a"]

    def newer(self, **fields):
        samples = [{"base_status": base, "plus_status": plus} for base, plus in self.STATUSES]
        return {"date": "2026-03-01 10:00", "hash": "ab", "eval": {"HumanEval/0": samples}, **fields}

    def older(self, nfiles=3):
        word = {"pass": "success", "fail": "failed", "timeout": "timed out"}
        base, plus = (
            [[word[status], []] for status in column] for column in zip(*self.STATUSES, strict=True)
        )
        return {"hash": "ab", "eval": {"HumanEval/0": {"nfiles": nfiles, "base": base, "plus": plus}}}

    @pytest.mark.parametrize("layout", ["newer", "older"])
    def test_passing_plus_alone_does_not_count(self, cli, ledger, tmp_path, layout):
        file = write(tmp_path / "o--m_vllm_temp_0.2-sanitized_eval_results.json", getattr(self, layout)())
        assert "1 of 3 pass plus; 2 of 3 pass base" in cli("import", "evalplus", file).stderr
        assert stored(ledger, "score", "scorer", "passed")[::2] == [("plus", 2), ("plus", 1), ("plus", 1)]
        assert set(stored(ledger, "score", "model")) == {"o/m"}

    def test_stated_figures_are_checked_and_another_data_set_never_pools(self, cli, ledger, tmp_path):
        stated = {"base": {"pass@1": 2 / 3}, "plus": {"pass@2": 0.9}}
        write(tmp_path / "in/a.eval_results.json", self.newer(hash="cd", pass_at_k=stated))
        write(tmp_path / "in/b/eval_results.json", self.older(nfiles=4))
        cli("import", "evalplus", tmp_path / "in")
        assert mismatches(ledger) == [
            "a.eval_results.json states plus pass@2 0.9, and its samples give 0.6667",
            "b/eval_results.json task HumanEval/0 states 4 samples, and holds 3",
        ]
        assert len(set(stored(ledger, "score", "fixture_digest"))) == 2

    def test_a_file_that_is_cut_short_loses_nothing(self, cli, ledger, tmp_path):
        file = write(tmp_path / "a.json", json.dumps(self.newer())[:-2])
        assert "a.json line 1: is cut short" in cli("import", "evalplus", file, status=2).stderr
        assert ledger.size == 0


def test_a_large_document_reads_the_same_wherever_its_blocks_end(tmp_path):
    for padding in range(65_400, 66_000, 37):
        document = {
            "pad": "é" * 5 + "x" * padding,
            "list": [1234567890.25] * 40,
            "map": {"k": [True]},
            "n": 7,
        }
        file = write(tmp_path / "large.json", json.dumps(document, ensure_ascii=False))
        rest = {}
        assert list(documents.members(Source(file), file, ("list", "map"), rest)) == [
            *[("list", 1234567890.25)] * 40,
            ("map", ("k", [True])),
        ]
        assert rest == {"pad": document["pad"], "n": 7}


class TestMultiPLE:
    def problem(self):
        results = [("OK", 0), ("OK", 1), ("SyntaxError", 1), ("Timeout", -1)]
        listed = [{"status": status, "exit_code": code} for status, code in results]
        return {"name": "HumanEval_1_add", "language": "rs", "prompt": "fn add", "results": listed}

    def test_plain_and_gzip_are_the_same_results(self, cli, ledger, tmp_path):
        plain = write(tmp_path / "humaneval-rs-small-1b-0.2-reworded/a.results.json", self.problem())
        cli("import", "multipl-e", plain.parent)
        plain.with_suffix(".json.gz").write_bytes(gzip.compress(plain.read_bytes()))
        assert "(1 import)" in cli("import", "multipl-e", plain.parent).stdout
        assert outcomes(ledger) == {"working": 1, "disagreed": 2, "broke": 1}
        assert set(stored(ledger, "score", "model", "arm")) == {("small-1b", "rs")}
        copy = shutil.copytree(plain.parent, tmp_path / "copy")
        assert "would count twice" in cli("import", "multipl-e", copy, status=2).stderr

    def test_gzip_that_expands_past_the_limit_or_is_cut_is_refused(self, cli, tmp_path, monkeypatch):
        monkeypatch.setattr(archives, "MEMBER_BYTES", 1 << 20)
        file, packed = tmp_path / "a.results.json.gz", gzip.compress(b" " * (1 << 21))
        for content, cause in (
            (packed, "expands past the limit of 1 MiB"),
            (packed[:100], "cannot be unpacked"),
        ):
            file.write_bytes(content)
            assert cause in cli("import", "multipl-e", file, status=2).stderr


class TestSweBench:
    def test_every_listing_becomes_an_outcome(self, cli, ledger, tmp_path):
        report = {
            "total_instances": 5,
            "resolved_instances": 1,
            "resolved_ids": ["a", "b"],
            "unresolved_ids": ["b"],
        }
        report |= {"empty_patch_ids": ["c"], "error_ids": ["d"], "incomplete_ids": ["e"]}
        said = cli("import", "swe-bench", write(tmp_path / "o__m-3.5.trial.json", report)).stderr
        assert outcomes(ledger) == {"working": 1, "disagreed": 1, "broke": 2, "not_run": 1}
        assert set(stored(ledger, "score", "model")) == {"o/m-3.5"}
        assert "resolved 0.2 (1 of 5" in said
        assert [line.split(".json ")[1] for line in mismatches(ledger)] == [
            "lists b twice, and it is taken as unresolved",
            "states 1 resolved instance, and holds 2",
        ]

    def test_the_reports_of_instances(self, cli, ledger, tmp_path):
        logs = tmp_path / "run_evaluation/trial/m"
        tests = {"FAIL_TO_PASS": {"success": ["t1"], "failure": ["t2"]}, "PASS_TO_PASS": {"success": ["t3"]}}
        write(logs / "a/report.json", {"a": {"patch_exists": True, "resolved": False, "tests_status": tests}})
        write(logs / "b/run_instance.log", ">>>>> Patch Apply Failed")
        write(logs / "c/run_instance.log", "no such image")
        cli("import", "swe-bench", tmp_path / "run_evaluation")
        assert stored(ledger, "score", "facts", "passed", "failed", "broke") == [
            (3, 2, ["t2"], False),
            (None, None, None, True),
            (None, None, None, True),
        ]

    def test_a_list_of_successes_needs_its_denominator(self, cli, tmp_path):
        listed = {"no_generation": ["c"], "resolved": ["a"]}
        assert (
            "gives no rate"
            in cli("import", "swe-bench", write(tmp_path / "results.json", listed), status=2).stderr
        )
        whole = write(tmp_path / "results.json", listed | {"generated": ["a", "b"]})
        assert "1 of 3 pass" in cli("import", "swe-bench", whole).stderr


class TestBaxBench:
    def result(self, tmp_path, number, passed, cwes=(), env="Go-Gin", **fields):
        folder = tmp_path / f"results/m/Login/{env}/temp0.2-openapi-none/sample{number}"
        write(folder / "code/main.go", "package main")
        result = {"num_passed_ft": passed, "num_total_ft": 2, "cwes": cwes, **fields}
        return folder if passed is None else write(folder / "test_results.json", result)

    def test_functional_is_the_headline_and_secure_stands_beside_it(self, cli, ledger, tmp_path):
        self.result(tmp_path, 0, 2)
        self.result(tmp_path, 1, 2, [{"num": 79, "desc": "Cross-site scripting"}])
        self.result(tmp_path, 2, 1)
        self.result(tmp_path, 3, 0, num_ft_exceptions=2)
        self.result(tmp_path, 10, None)
        said = cli("import", "baxbench", tmp_path / "results").stderr
        assert "2 of 4 pass functional; 1 of 4 pass secure; 1 not run" in said
        assert outcomes(ledger) == {"working": 2, "disagreed": 1, "broke": 1, "not_run": 1}
        assert ["CWE-79"] in stored(ledger, "score", "failed")
        assert set(stored(ledger, "score", "model", "task", "arm", "config")) == {
            ("m", "Login", "Go-Gin", "temp0.2-openapi-none")
        }

    def test_secure_by_way_of_a_crashed_test_is_pointed_out(self, cli, tmp_path):
        self.result(tmp_path, 0, 2, num_st_exceptions=1)
        assert "although a security test crashed" in cli("import", "baxbench", tmp_path / "results").stderr

    def test_a_part_and_then_the_whole_count_once(self, cli, ledger, tmp_path):
        first = self.result(tmp_path, 0, 2)
        self.result(tmp_path, 0, 1, env="Python-Flask")
        for path in (first, tmp_path / "results"):
            cli("import", "baxbench", path)
        assert stored(ledger, "score", "passed")[::2] == [2, 1]


@pytest.mark.parametrize(
    "name", ["inspect", "lm-eval", "aider", "evalplus", "multipl-e", "swe-bench", "baxbench", "csv"]
)
@pytest.mark.parametrize(
    "content", ["", "[1]", '{"eval": 1, "results": 1, "samples": [1]}', '{"a": 1}', None]
)
def test_files_of_another_kind_are_refused(cli, ledger, tmp_path, name, content):
    file = (
        write(tmp_path / "other/notes.txt", "").parent
        if content is None
        else write(tmp_path / "other.json", content)
    )
    assert "other" in cli("import", name, file, status=2).stderr
    assert ledger.size == 0
