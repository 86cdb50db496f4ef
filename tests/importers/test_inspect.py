import json
import math
import os
import random
import shutil
import struct
import subprocess
import warnings
from pathlib import Path

import pytest

from mzledger import limits
from mzledger.importers import archives
from mzledger.importers.archives import zipfile
from mzledger.importers.inspect import files
from tests.importers.parts import INSPECT_PYTHON, mismatches, outcomes, stored, write


def sample(name=1, value="C", epoch=1, **fields):
    scores = {} if value is None else {"scores": {"match": {"value": value}}}
    return {"id": name, "epoch": epoch, "input": f"question {name}", "target": "yes", **scores, **fields}


def header(status="success", results=None, **spec):
    spec = {"task": "quiz", "task_id": "t", "model": "p/m", "created": "2026-03-01T10:00:00+00:00", **spec}
    return {"version": 2, "status": status, "eval": spec, "results": results}


def archive(file, samples, method=zipfile.ZIP_ZSTANDARD, header_name="header.json", **fields):
    with zipfile.ZipFile(file, "w", method) as log, warnings.catch_warnings(action="ignore"):
        log.writestr(header_name, json.dumps(header(**fields)))
        for each in samples:
            log.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return file


@pytest.fixture
def load(cli, tmp_path):
    def load(samples, *options, status=0, **fields):
        file = write(tmp_path / "log.json", header(**fields) | {"samples": samples})
        return cli("import", "inspect", file, *options, status=status)

    return load


def test_deflate_zstd_and_json_give_the_same_events(cli, ledger, load, tmp_path):
    samples = [sample(2, "I"), sample(1), sample(1, "I", epoch=2)]
    load(samples)
    for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD):
        said = cli("import", "inspect", archive(tmp_path / f"{method}.eval", samples[::-1], method)).stdout
        assert "Appended 1 event (1 import)" in said
    assert stored(ledger, "score", "task", "seed", "passed") == [
        ("quiz/2", 1, 0),
        ("quiz/1", 1, 1),
        ("quiz/1", 2, 0),
    ]


def test_errors_stand_beside_the_rate_and_running_out_of_context_counts_against_it(load, ledger):
    overflow = {"choices": [{"message": {"content": "too long"}, "stop_reason": "model_length"}]}
    done = load(
        [
            sample(1),
            sample(2, None, error={"message": "the sandbox went away"}),
            sample(3, "I", error={"message": "scored all the same"}),
            sample(4, "I", output=overflow),
            sample(5, None, error={"message": "400: the request exceeds the available context size"}),
        ]
    )
    assert outcomes(ledger) == {"working": 1, "harness_error": 1, "disagreed": 1, "broke": 2}
    assert "5 episodes; 1 of 4 pass match; 1 harness error." in done.stderr


def test_values_are_verdicts_only_where_a_scorer_gives_nothing_else(load, ledger):
    def scored(name, **values):
        return sample(name, scores={scorer: {"value": value} for scorer, value in values.items()})

    load(
        [
            scored(1, letter="P", flag=True, stars=1, parts={"a": "C", "b": [1]}),
            scored(2, letter="wrong", flag="no", stars=4),
            scored(3, flag=math.nan, stars=-math.inf),
        ]
    )
    assert repr(stored(ledger, "score", "scorer", "passed", "value")) == repr(
        [
            *[("letter", 0, 0.5), ("flag", 1, None), ("stars", None, 1.0), ("parts/a", 1, None)],
            *[("parts/b", None, None), ("letter", 0, 0.0), ("flag", 0, None), ("stars", None, 4.0)],
            # The headline scorer says that it has no score, so that `flag` cannot stand in for it.
            *[("letter", None, None), ("flag", None, math.nan), ("stars", None, -math.inf)],
        ]
    )


def test_the_headline_is_the_logs_own_unless_another_is_named(load, ledger):
    samples = [sample(scores={"loose": {"value": "C"}, "strict": {"value": "I"}})]
    assert 'It has: "loose", "strict"' in load(samples, "--scorer", "exact", status=2).stderr
    load(samples, scorers=[{"name": "strict"}, {"name": "loose"}])
    load(samples, "--scorer", "loose", task_id="other", scorers=[{"name": "strict"}])
    assert stored(ledger, "score", "scorer") == ["strict", "loose", "loose", "strict"]


def test_an_edited_score_stands_beside_the_first(load, ledger):
    load([sample(scores={"match": {"value": "C", "history": [{"value": "I"}, {"value": "C"}]}})])
    assert stored(ledger, "score", "scorer", "passed") == [("match", 0), ("match (edited)", 1)]
    assert "edited" in mismatches(ledger)[0]


def test_a_changed_prompt_changes_the_digest_and_a_message_id_does_not(load, ledger):
    for number, (text, message_id) in enumerate([("a", "x"), ("a", "y"), ("b", "x")]):
        load([sample(input=[{"id": message_id, "role": "user", "content": text}])], task_id=str(number))
    first, second, third = stored(ledger, "score", "fixture_digest")
    assert first == second != third


def test_odd_text_and_numbers_are_kept_and_credentials_are_not(load, ledger):
    reply = {"choices": [{"message": {"content": "\udc00 in /home/ada/x"}}]}
    load([sample(12345678901234567890, output=reply)], model_args={"api_key": "s3cret", "max_tokens": 5})
    assert stored(ledger, "score", "task") == ["quiz/12345678901234567890"]
    assert ledger.artefacts(3)["reply"].decode(errors="surrogatepass") == "\udc00 in ~/x"
    assert json.loads(stored(ledger, "start", "settings")[0])["model_args"] == {"max_tokens": 5}


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"output_tokens": 30, "reasoning_tokens": 20, "total_tokens": 40}, (10, 30, 20)),
        ({"output_tokens": 30, "reasoning_tokens": 20, "total_tokens": 60}, (10, 50, 20)),
        ({"output_tokens": 30, "input_tokens_cache_read": 5, "total_tokens": 45}, (15, 30, None)),
        ({"output_tokens": 30, "input_tokens_cache_read": 5, "total_tokens": 40}, (10, 30, None)),
    ],
)
def test_tokens_are_counted_once_and_a_graders_are_not(load, ledger, usage, expected):
    load([sample(model_usage={"p/grader": {"input_tokens": 999}, "p/m": {"input_tokens": 10, **usage}})])
    query = "SELECT prompt_tokens, completion_tokens, reasoning_tokens FROM episodes"
    assert ledger.sql(query).fetchall() == [expected]


def test_stated_totals_are_checked(load, ledger):
    results = {"total_samples": 3, "scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.9}}}]}
    said = load([sample(1), sample(2, "I")], results=results).stderr
    assert mismatches(ledger) == [
        "log.json states 3 samples, and holds 2",
        "log.json states match accuracy 0.9, and its samples give 1/2 = 0.5",
    ]
    assert said.count("mismatch: ") == 2


def test_a_log_that_is_still_being_written_adds_only_what_is_new(cli, ledger, tmp_path):
    file, dataset = tmp_path / "log.eval", {"sample_ids": [1, 2]}
    archive(file, [sample(2)], header_name="_journal/start.json", status="started", dataset=dataset)
    cli("import", "inspect", file)
    # A sample that was queued again is written again, and the last one stands.
    cli("import", "inspect", archive(file, [sample(2), sample(1, None), sample(1, "I")], dataset=dataset))
    assert stored(ledger, "score", "task", "passed") == [("quiz/2", 1), ("quiz/1", 0)]
    assert stored(ledger, "close", "status") == ["completed"]


def test_samples_that_a_retry_copied_count_once(load, ledger):
    failed = sample(2, None, uuid="b", error={"message": "stopped"})
    load([sample(1, uuid="a"), failed], run_id="first")
    assert "shares 1 sample" in load([sample(1, uuid="a"), sample(2, uuid="c")], run_id="retry").stderr
    assert stored(ledger, "score", "task") == ["quiz/1", "quiz/2"]


class TestRetries:
    """Twelve samples, of which the first log finished seven."""

    def logs(self, folder, **retry):
        done = [sample(n, "C" if n in (1, 2, 3, 4, 5, 8, 9) else "I", uuid=f"u{n}") for n in range(1, 13)]
        failed = sample(8, None, uuid="failed", error={"message": "stopped"})
        folder.mkdir()
        return [
            archive(folder / "1.eval", [*done[:7], failed], status="error", run_id="first"),
            archive(folder / "2.eval", done, run_id="retry", **retry),
        ]

    @pytest.mark.parametrize("order", [(0, 1), (1, 0), ()])
    @pytest.mark.parametrize("retry", [{}, {"revision": {"commit": "1234567"}}])
    def test_they_give_one_figure_in_any_order(self, cli, ledger, tmp_path, order, retry):
        logs = self.logs(tmp_path / "logs", **retry)
        for path in (*(logs[n] for n in order), tmp_path / "logs", *logs):
            cli("import", path)
        assert ledger.sql("SELECT working, n FROM suites WHERE n > 0").fetchall() == [(7, 12)]

    def test_a_retry_is_the_next_attempt_and_closes_the_run(self, cli, ledger, tmp_path):
        first, retry = self.logs(tmp_path / "logs")
        assert "stays open" in cli("import", first).stderr
        assert "7 of 12 pass" in cli("import", retry).stderr
        assert ("quiz/8", 2) in stored(ledger, "score", "task", "attempt")
        assert stored(ledger, "close", "status") == ["completed"]


def test_tags_limits_and_tool_calls_are_kept(load, ledger):
    metadata = {"level": 3, "repo": {"name": "/home/ada/x"}, "api_key": "s3cret", "tests": "assert f()\n" * 2}
    call = {"function": "bash", "arguments": {"cmd": "ls"}}
    events = [{"event": "tool", **call, "result": "attachment://a"}]
    load(
        [
            sample(1, metadata=metadata, limit={"type": "time"}, events=events, attachments={"a": "f.py"}),
            sample(2, messages=[{"role": "assistant", "tool_calls": [call]}], total_time=math.nan),
        ]
    )
    tags, limit = stored(ledger, "score", "tags", "limit_hit")[0]
    assert (dict(tags), limit) == ({"level": "3", "repo.name": "~/x", "tool_calls": "1"}, "time")
    assert [
        json.loads(ledger.artefacts(seq)["tool_calls"]) for seq in stored(ledger, "iteration", "seq")
    ] == [
        {"name": "bash", "arguments": {"cmd": "ls"}, "result": "f.py"},
        {"name": "bash", "arguments": {"cmd": "ls"}},
    ]


def test_a_stated_figure_with_no_scores_behind_it_is_a_mismatch(load, ledger):
    results = {"scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.5}}}]}
    load([sample(1, None)], results=results)
    assert mismatches(ledger) == ["log.json states match accuracy 0.5, and no sample has a score"]


def test_the_same_log_cannot_come_in_under_a_second_name(load):
    load([sample()])
    assert "would count twice" in load([sample()], "--run", "again", status=2).stderr


def test_without_artefacts_no_prompt_is_stored(load, ledger):
    load([sample()], "--no-artefacts")
    assert [event["kind"] for event in ledger.events() if "artefacts" in event] == ["import"]


@pytest.mark.parametrize(
    ("limit", "named"), [("MEMBER_BYTES", "1_epoch_1.json in"), ("ARCHIVE_BYTES", "log.eval")]
)
def test_an_archive_that_expands_past_a_limit_is_refused(cli, ledger, tmp_path, monkeypatch, limit, named):
    monkeypatch.setattr(archives, limit, 1 << 20)
    said = cli(
        "import", "inspect", archive(tmp_path / "log.eval", [sample(input=" " * (1 << 21))]), status=2
    ).stderr
    assert named in said
    assert "expands past the limit of 1 MiB" in said
    assert ledger.size == 0


def test_small_members_are_read_as_zipfile_reads_them(tmp_path):
    draw = random.Random(1)
    contents = {"n" * draw.randrange(1, 900): draw.randbytes(draw.randrange(3000)) * 3 for _ in range(100)}
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_ZSTANDARD) as file:
        for name, content in contents.items():
            file.writestr(name, content)
    with (tmp_path / "a.zip").open("rb") as stream:
        assert dict(zip(contents, map(archives.Archive("a", stream).read, contents), strict=True)) == contents


def test_several_processes_read_what_one_does(cli, ledger, tmp_path, monkeypatch):
    samples = [sample(n, "CI"[n % 3 == 0], metadata={"n": n}, uuid=str(n)) for n in range(60)]
    log = archive(tmp_path / "log.eval", samples)
    monkeypatch.setattr(files, "_PART_BYTES", 300)
    with monkeypatch.context() as patch:
        patch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
        damaged = archive(tmp_path / "damaged.eval", [*samples, sample("x", input=7)])
        assert "x_epoch_1.json in damaged.eval: is not an Inspect" in cli("import", damaged, status=2).stderr
        cli("import", log)
    assert stored(ledger, "score", "task") == [f"quiz/{n}" for n in range(60)]
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    assert cli("import", log).stdout.startswith("Appended 0 events")


def test_a_member_of_too_many_values_is_refused_before_they_are_built(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "JSON_ITEMS", 1000)
    cli("import", archive(tmp_path / "text.eval", [sample(input="[]," * 2000)]), "--dry-run")
    log = archive(tmp_path / "lists.eval", [sample(store=[[]] * 50_000)])
    assert "over the limit of 1,000 JSON keys and values" in cli("import", log, status=2).stderr


def test_a_member_that_understates_its_size_or_a_cut_file_is_refused(cli, tmp_path):
    file = archive(tmp_path / "log.eval", [sample(input=" " * (1 << 21))])
    content = bytearray(file.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 100)
    for damaged in (content, content[:-30]):
        file.write_bytes(damaged)
        assert "cannot be unpacked" in cli("import", "inspect", file, status=2).stderr


@pytest.mark.slow
def test_logs_of_the_current_inspect(cli, ledger, tmp_path):
    if not INSPECT_PYTHON.exists():
        pytest.skip("inspect-ai is not installed; run .ci/setup/inspect.sh")
    # A copy, because Inspect records the state of the repository that a task's file is in.
    script = shutil.copy(Path(__file__).with_name("make_inspect_logs.py"), tmp_path)
    subprocess.run(
        [INSPECT_PYTHON, script], cwd=tmp_path, env={"HOME": str(tmp_path)}, check=True, timeout=600
    )
    [log] = (tmp_path / "eval").glob("*.eval")
    with zipfile.ZipFile(log) as opened:
        assert opened.getinfo("header.json").compress_type == zipfile.ZIP_ZSTANDARD

    assert "accuracy 0.8667, and its samples give 9/11" in cli("import", "inspect", log).stderr
    report = " ".join(cli("report").stdout.split())
    assert "9/11 [" in report
    assert "4 harness error (rate 0.60 to 0.87 if counted)" in report
    assert ledger.sql("SELECT scorer, n, not_finite FROM graded WHERE scorer = 'style'").fetchall() == [
        ("style", 8, 3)
    ]
    for copy in ("converted", "chunked"):
        assert "Appended 1 event (1 import)" in cli("import", "inspect", tmp_path / copy).stdout

    cli("import", "inspect", tmp_path / "json")
    assert len(set(stored(ledger, "score", "task", "fixture_digest"))) == 5
    for log in ("stopped", "retry"):
        cli("import", "inspect", tmp_path / log)
    assert sorted(task for task in stored(ledger, "score", "task") if "retried" in task) == [
        f"retried/{n}" for n in range(1, 5)
    ]
