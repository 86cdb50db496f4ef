import json
import math
import subprocess
import sys
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mzledger
from mzledger.audit import events
from mzledger.events.columns import TYPES
from mzledger.store.files import FOOTER_KEY
from tests.audit.support import (
    FIRST,
    ORIGIN,
    SECOND,
    THIRD,
    batches,
    call,
    copy_of,
    failure,
    rehash,
    rewrite,
    with_value,
)
from tests.builders import run, score


def other_than(value):
    match value:
        case bool():
            return not value
        case int() | float():
            return value + 1
        case str():
            return value + " "
        case bytes():
            return bytes([value[0] ^ 1]) + value[1:]
        case list():
            return [other_than(value[0]), *value[1:]]
        case tuple():
            return other_than(value[0]), value[1]
    return value - timedelta(microseconds=1)


def test_a_file_written_again_unchanged_still_verifies(plain):
    rewrite(plain / SECOND, compression="gzip")
    rehash(plain)
    call("verify", plain)


@pytest.mark.parametrize("column", TYPES)
def test_a_changed_value_in_any_column(varied, tmp_path, column):
    folder = copy_of(varied, tmp_path / "copy")
    [pack] = folder.glob("events/*.parquet")
    values = pq.read_table(pack)[column].to_pylist()
    offset = next(place for place, value in enumerate(values) if value is not None)
    rewrite(pack, lambda table: with_value(table, column, offset, other_than(values[offset])))
    found = failure(folder)
    # No id covers the time, so only the tree shows that change.
    assert (found["file"], found["seq"]) == (
        f"events/{pack.name}",
        None if column == "recorded_at" else offset + 1,
    )


@pytest.mark.parametrize("column", ["seq", "id", "recorded_at", "kind", "passed", "run"])
def test_a_value_made_null(plain, column):
    rewrite(plain / SECOND, lambda table: with_value(table, column, 1, None))
    found = failure(plain)
    assert (found["file"], found["seq"]) == (SECOND, 8)


def renumbered(table):
    return table.set_column(0, "seq", pa.array(range(7, 7 + table.num_rows)))


ROWS = {"added": [0, 1, 2, 2], "dropped": [0, 2], "dropped last": [0, 1], "moved": [1, 0, 2]}


@pytest.mark.parametrize("renumber", [False, True])
@pytest.mark.parametrize("how", ROWS)
def test_a_row_added_dropped_or_moved(plain, how, renumber):
    rewrite(
        plain / SECOND, lambda table: renumbered(table.take(ROWS[how])) if renumber else table.take(ROWS[how])
    )
    assert failure(plain)["file"] == SECOND


@pytest.mark.parametrize(("file", "missing"), [(FIRST, "1 to 6"), (SECOND, "7 to 9")])
def test_a_file_removed(plain, file, missing):
    (plain / file).unlink()
    assert f"events {missing} are missing" in failure(plain)["message"]


def test_two_files_swapped(plain):
    second, third = (plain / SECOND).read_bytes(), (plain / THIRD).read_bytes()
    (plain / SECOND).write_bytes(third)
    (plain / THIRD).write_bytes(second)
    assert failure(plain)["file"] == SECOND


def test_a_file_from_another_history(plain, tmp_path):
    with mzledger.init(tmp_path / "other", origin=ORIGIN) as other:
        for batch in batches(passed=2):
            other.append(batch)
    (plain / SECOND).write_bytes((other.path / SECOND).read_bytes())
    assert failure(plain)["file"] == SECOND


@pytest.mark.parametrize("name", ["bonus", "PASSED", "passed", "file_row_number"])
def test_an_extra_column(plain, name):
    rewrite(plain / SECOND, lambda table: table.append_column(name, pa.array([2, 2, 2])))
    assert failure(plain)["file"] == SECOND


def test_a_known_column_that_the_event_did_not_have(plain):
    rewrite(plain / SECOND, lambda table: with_value(table, "value", 2, math.nan))
    assert failure(plain)["seq"] == 9


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"write_statistics": True}, "statistics"),
        ({"bloom_filter_options": {"arm": {"ndv": 8}}}, "a bloom filter"),
        ({"write_page_index": True}, "a page index"),
        ({"sorting_columns": [pq.SortingColumn(0)]}, "a sort order"),
        ({"store_schema": True}, "an entry other than"),
    ],
)
def test_anything_in_the_footer_that_lets_a_reader_skip_rows(plain, options, named):
    rewrite(plain / SECOND, **options)
    found = failure(plain)
    assert found["file"] == SECOND
    assert named in found["message"]


def test_a_changed_head_in_the_footer(plain):
    head = json.loads(pq.read_metadata(plain / SECOND).metadata[FOOTER_KEY])
    head["frontier"][0] = "0" * 64
    rewrite(plain / SECOND, footer={FOOTER_KEY: json.dumps(head)})
    assert failure(plain)["file"] == SECOND


@pytest.mark.parametrize("contents", [[b"TWO"], [], None, [b"two", b"three"], [None]])
def test_a_changed_artefact(plain, contents):
    rewrite(plain / FIRST, lambda table: with_value(table, "contents", 3, contents))
    found = failure(plain)
    assert (found["file"], found["seq"]) == (FIRST, 4)
    assert "artefact" in found["message"]


@pytest.mark.parametrize("name", ["extra.parquet", "000000000007.parquet~theirs", "7.PARQUET"])
def test_a_file_that_a_glob_would_read(plain, name):
    (plain / "events" / name).write_bytes((plain / SECOND).read_bytes())
    assert failure(plain)["file"] == f"events/{name}"


FORGERIES = [
    ("passed", 3, 'field "passed" (3) is above "facts"'),
    ("passed", -1, 'field "passed" is not valid'),
    ("seed", 2, "conflicts with an earlier event"),
    ("kind", "bonus", "is not one that this mzledger knows"),
    ("resolution", "fine", 'has no field "resolution"'),
    ("extra", "[1", "not one JSON object"),
    ("task", "sealed:0123456789abcdef", "held-out"),
]


@pytest.mark.parametrize(("column", "value", "named"), FORGERIES)
def test_what_append_would_refuse_fails_even_with_every_hash_recomputed(plain, column, value, named):
    rewrite(plain / SECOND, lambda table: with_value(table, column, 1, value))
    rehash(plain)
    found = failure(plain)
    assert (found["file"], found["seq"]) == (SECOND, 8)
    assert named in found["message"]


def test_an_event_counted_twice_with_every_hash_recomputed(plain):
    rewrite(plain / SECOND, lambda table: renumbered(table.take([0, 1, 1])))
    rehash(plain)
    assert "event 9: it repeats an earlier event" in failure(plain)["message"]


def test_the_first_of_several_faults_is_named(plain):
    rewrite(plain / THIRD, lambda table: with_value(table, "seq", 0, 99))
    rewrite(plain / SECOND, lambda table: with_value(with_value(table, "facts", 2, -1), "passed", 0, 2))
    assert failure(plain)["seq"] == 7


@pytest.mark.slow
@pytest.mark.parametrize("seq", [2, 32_769, 65_537, 70_001])
def test_a_long_ledger_gives_the_same_answers_from_its_second_process(ledger, monkeypatch, seq):
    monkeypatch.setattr(events, "EVENTS_WORTH_A_SECOND_PROCESS", 1000)
    ledger.append([run(), *(score(seed=seed) for seed in range(70_000))])
    assert ledger.verify().size == 70_001
    rewrite(ledger.path / FIRST, lambda table: with_value(table, "passed", seq - 1, 1))
    assert failure(ledger.path)["seq"] == seq


def test_a_reader_of_both_streams_sees_a_failure_once(plain):
    (plain / SECOND).unlink()
    command = [sys.executable, "-m", "mzledger", "verify", plain]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (done.returncode, done.stdout.count("events 7 to 9 are missing")) == (1, 1)
