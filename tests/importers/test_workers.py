"""An import that is spread over processes gives what one process gives."""

import json
import os
from types import MappingProxyType

import pytest

import mzledger
from mzledger.events import Entry
from mzledger.importers import staging, workers
from mzledger.importers.inspect import files
from mzledger.importers.pipeline import import_path
from tests.importers.parts import stored, write
from tests.importers.test_inspect import header, sample
from tests.importers.test_more_harnesses import harbor_job, harbor_trial

EPISODE = {"run": "r", "task": "t", "fixture_digest": "d", "commit": "c", "arm": "a", "model": "m"}


@pytest.fixture
def spread(monkeypatch):
    def spread():
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
        monkeypatch.setattr(staging, "PART_EVENTS", 7)
        monkeypatch.setattr(workers, "FILES_AT_ONCE", 3)
        monkeypatch.setattr(files, "_PART_BYTES", 300)

    return spread


def assert_the_same_when_spread(ledger, tmp_path, path, spread):
    import_path(ledger, None, path)
    spread()
    with mzledger.init(tmp_path / "spread") as other:
        import_path(other, None, path)
        assert [each["id"] for each in other.events()] == [each["id"] for each in ledger.events()]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("lookalike_at", [None, 0, 12, 29])
def test_a_json_log_is_cut_only_between_samples(ledger, tmp_path, spread, indent, lookalike_at):
    samples = [sample(n, "CI"[n % 3 == 0], total_time=n) for n in range(30)]
    if lookalike_at is not None:
        samples[lookalike_at]["store"] = {"samples": [sample("inner"), sample("other")]}
    log = write(tmp_path / "log.json", json.dumps(header() | {"samples": samples}, indent=indent))
    assert_the_same_when_spread(ledger, tmp_path, log, spread)
    assert stored(ledger, "score", "duration_ms") == [1000 * n for n in range(30)]


def test_a_well_formed_json_log_needs_no_second_reading(ledger, tmp_path, spread, monkeypatch):
    spread()
    monkeypatch.setattr(files, "members", None)
    log = write(tmp_path / "log.json", header() | {"samples": [sample(n) for n in range(30)]})
    assert import_path(ledger, "inspect", log).receipt.kinds["score"] == 30


def test_harbors_trials_and_their_digests_come_back(ledger, tmp_path, spread):
    for n in range(20):
        harbor_trial(tmp_path / "job", f"t{n}__1", n % 2)
    harbor_job(tmp_path / "job", 20)
    assert_the_same_when_spread(ledger, tmp_path, tmp_path / "job", spread)
    assert ledger.artefacts(ledger.size)["files"].count(b"\n") == 21


def scores(**odd):
    for n in range(60):
        event = {"kind": "score", **EPISODE, "seed": n, "facts": 1, "passed": 1}
        yield Entry(odd.get(f"at_{n}", dict)(event), f"line {n}")


def test_a_bad_event_in_a_worker_refuses_them_all(ledger, spread):
    spread()
    entries = scores(at_50=lambda event: event | {"passed": 2})
    with pytest.raises(mzledger.RefusedError, match='line 50: field "passed"'):
        staging.append_entries(ledger, entries, dry_run=False, progress=mzledger.no_progress)
    assert ledger.size == 0


def test_an_event_that_cannot_be_sent_keeps_its_place(ledger, spread):
    spread()
    staging.append_entries(
        ledger, scores(at_50=MappingProxyType), dry_run=False, progress=mzledger.no_progress
    )
    assert stored(ledger, "score", "seed") == list(range(60))
