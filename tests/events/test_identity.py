from datetime import UTC, datetime

from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from mzledger.events.identity import id_of, ids_of
from mzledger.events.rows import rows_of, table_of

texts = st.text(max_size=6)
rows = st.fixed_dictionaries(
    {"kind": texts},
    optional={
        "run": texts,
        "seed": st.integers(-(2**63), 2**63 - 1),
        "clean": st.booleans(),
        "value": st.floats(),
        "occurred_at": st.datetimes(datetime(1901, 1, 1), datetime(9998, 1, 1), timezones=st.just(UTC)),
        "failed": st.lists(texts, max_size=3),
        "artefacts": st.dictionaries(texts, texts, max_size=2).map(lambda found: sorted(found.items())),
    },
)


@settings(max_examples=60)
@given(st.lists(rows, min_size=1, max_size=6), st.integers(0, 5))
def test_the_fast_hash_equals_the_plain_one(batch, skipped):
    table = table_of(batch)
    assert ids_of(table) == [id_of(row) for row in batch]
    assert ids_of(table.slice(skipped)) == [id_of(row) for row in batch[skipped:]]
    assert [id_of(row) for row in rows_of(table)] == ids_of(table)
    # In a long table, neighbouring columns are encoded together.
    assert ids_of(table_of(batch * 200)) == ids_of(table) * 200


def test_the_encoding_is_the_documented_one():
    row = {
        "kind": "é",
        "seed": -5,
        "clean": True,
        "value": 1.0,
        "occurred_at": datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC),
        "failed": ["a", ""],
        "artefacts": [("n", "dd")],
        "seq": 9,
        "contents": [b"x"],
    }
    encoded = (
        "9:artefactsm7:1:n2:dd5:cleanb1:16:failedl5:1:a0:4:kinds2:é"
        "11:occurred_att7:10000004:seedi2:-55:valuef19:4607182418800017408"
    )
    assert id_of(row) == blake3(encoded.encode()).digest()


def test_moving_text_between_fields_or_items_changes_the_id():
    variants = [
        {"arm": "ab", "model": "c"},
        {"arm": "a", "model": "bc"},
        {"failed": ["ab", "c"]},
        {"failed": ["a", "bc"]},
        {"failed": []},
        {},
    ]
    assert len({id_of(row) for row in variants}) == len(variants)
