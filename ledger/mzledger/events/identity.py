"""An event's id: BLAKE3 over the writer's non-null fields.

Fields are taken in order of name. Each gives `framed(name) + tag + framed(value)`, where `framed`
puts the length in bytes, in decimal, and a colon in front. By type, the tag and the value are:

    s  text        UTF-8
    i  integer     decimal
    b  boolean     1 or 0
    f  float       its 64 bits, read as a signed integer, in decimal
    t  timestamp   microseconds since 1970 UTC, in decimal
    l  list        each item, framed
    m  map         each key, framed, then its value, framed, in stored order

Skipping nulls keeps old ids valid when a column is added. `id_of` is the specification, and
`ids_of` computes the same for a whole table.
"""

import struct
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import NamedTuple

import pyarrow as pa
from blake3 import blake3

from mzledger.events.columns import OUTSIDE_THE_ID, TYPES, Row

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ROWS_FOR_A_COMBINATION = 16
_TAG_BY_TYPE = {"string": b"s", "int64": b"i", "bool": b"b", "double": b"f", "time": b"t", "list": b"l"}
_TAGS = {
    name: next((tag for start, tag in _TAG_BY_TYPE.items() if str(kind).startswith(start)), b"m")
    for name, kind in TYPES.items()
    if name not in OUTSIDE_THE_ID
}

_PREFIXES = {name: b"%d:%b%b" % (len(name), name.encode(), tag) for name, tag in _TAGS.items()}


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def _framed(value: bytes) -> bytes:
    return b"%d:%b" % (len(value), value)


def id_of(row: Row) -> bytes:
    parts = []
    for name in sorted(row.keys() - OUTSIDE_THE_ID):
        tag, value = _TAGS[name], row[name]
        match tag:
            case b"s":
                encoded = value.encode()
            case b"i" | b"b":
                encoded = b"%d" % value
            case b"f":
                encoded = b"%d" % struct.unpack("<q", struct.pack("<d", value))[0]
            case b"t":
                encoded = b"%d" % microseconds(value)
            case b"l":
                encoded = b"".join(_framed(item.encode()) for item in value)
            case _:
                encoded = b"".join(_framed(part.encode()) for pair in value for part in pair)
        parts.append(b"%b%d:%b" % (_PREFIXES[name], len(encoded), encoded))
    return blake3(b"".join(parts)).digest()


def ids_of(table: pa.Table) -> list[bytes]:
    import pyarrow.compute as pc

    parts: list[_Coded] = []
    for name in sorted(set(table.column_names) - OUTSIDE_THE_ID):
        column = table[name].combine_chunks()
        if column.null_count == len(column):
            continue
        part = _coded(name, column)
        if parts and len(parts[-1].texts) * len(part.texts) * _ROWS_FOR_A_COMBINATION <= len(column):
            part = _combined(parts.pop(), part)
        parts.append(part)
    if not parts:
        return [blake3().digest()] * int(table.num_rows)
    joined = pc.binary_join_element_wise(*(texts.take(codes) for texts, codes in parts), _text(""))
    ids, hasher = [], blake3()
    for encoded in joined.cast(pa.binary()).to_pylist():
        hasher.reset()
        hasher.update(encoded)
        ids.append(hasher.digest())
    return ids


class _Coded(NamedTuple):
    """Most columns repeat a few values, so each is encoded once. A null's text is empty."""

    texts: pa.Array
    codes: pa.Array


def _coded(name: str, column: pa.Array) -> _Coded:
    tag = _TAGS[name]
    if tag in b"lm":
        column = _joined_items(column)
    elif tag in b"ftb":
        column = column.cast(pa.int8()) if tag == b"b" else column.view(pa.int64())
    coded = column.dictionary_encode(null_encoding="encode")
    texts = _framed_column(coded.dictionary.cast(pa.string()), _PREFIXES[name].decode())
    return _Coded(texts.fill_null(""), coded.indices)


def _combined(left: _Coded, right: _Coded) -> _Coded:
    """Two neighbouring columns as one, with a text for each pair of their values."""
    import pyarrow.compute as pc

    texts = [a + b for a, b in product(left.texts.to_pylist(), right.texts.to_pylist())]
    codes = pc.add(pc.multiply(left.codes, pa.scalar(len(right.texts), pa.int32())), right.codes)
    return _Coded(pa.array(texts, pa.string()), codes)


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.string())


def _framed_column(texts: pa.Array, prefix: str = "") -> pa.Array:
    import pyarrow.compute as pc

    lengths = pc.binary_length(texts).cast(pa.string())
    return pc.binary_join_element_wise(_text(prefix), lengths, _text(":"), texts, _text(""))


def _joined_items(column: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    if pa.types.is_map(column.type):
        keys, values = _framed_column(column.keys), _framed_column(column.items)
        items = pc.binary_join_element_wise(keys, values, _text(""))
    else:
        items = _framed_column(column.values)
    joined = pc.binary_join(pa.ListArray.from_arrays(column.offsets, items), _text(""))
    return pc.if_else(column.is_valid(), joined, pa.scalar(None, pa.string()))
