"""A snapshot's tables, as bytes that depend on the events and the view rules alone.

A table is JSON Lines in ASCII, sorted, so no engine's row order shows. A float is rounded to 12
significant digits, so the last bits of one machine's arithmetic do not show either.
"""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mzledger.snapshots.editions import edition
from mzledger.statistics.versions import all_verdicts, steps_of
from mzledger.store.history import History
from mzledger.views.definitions import view_names
from mzledger.views.session import Views

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Rows(NamedTuple):
    columns: list[str]
    rows: "list[dict[str, Any]] | pa.Table"

    def stored(self, columns: Sequence[str]) -> bytes:
        names = dict.fromkeys(columns)
        if not (names and len(self.rows)):
            return b"{}\n" * len(self.rows)
        starts = ["{", *"," * (len(names) - 1)]
        fields = [
            self._encoded(name, f"{start}{_encode(name)}:") for name, start in zip(names, starts, strict=True)
        ]
        return "".join(_joined(*fields, "}\n").sort().to_pylist()).encode()

    def _encoded(self, name: str, before: str) -> pa.Array:
        """A column as JSON. Most repeat a few values, so each of those is encoded once."""
        codes = None
        if isinstance(self.rows, list):
            values = [row[name] for row in self.rows]
        else:
            column = self.rows[name].combine_chunks()
            if pa.types.is_integer(column.type):
                return _joined(before, column.cast(pa.large_string()).fill_null("null"))
            if not (pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type)):
                coded = column.dictionary_encode(null_encoding="encode")
                column, codes = coded.dictionary, coded.indices
            values = column.to_pylist(maps_as_pydicts="strict")
        texts = pa.array([before + _encode(_plain(value)) for value in values], pa.large_string())
        return texts if codes is None else texts.take(codes)


def _joined(*parts: "pa.Array | str") -> pa.Array:
    """Row by row."""
    texts = (pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*texts)


class Contents:
    def __init__(self, history: History, size: int, rules: int) -> None:
        self._views = Views(history, size, rules)
        steps = steps_of(self._views)
        self._computed = steps.tables
        self.table_names = sorted({*view_names(rules), *self._computed} - steps.unsigned_views)
        # The tables that are computed in Python read these.
        self._views.hold_what_is_shared([*self.table_names, "episodes", "runs", "plan_progress"])

    def table(self, name: str) -> Rows:
        """`name` is one of `table_names`."""
        if name in self._computed:
            rows = self._computed[name](self._views, all_verdicts(self._views))
            return Rows(list(rows[0]) if rows else [], rows)
        with self._views.query_errors():
            table = self._views.sql(f'FROM "{name}"').to_arrow_table()
        return Rows(table.column_names, table)


def report_of(number: int, name: str, origin: str, size: int, tables: Mapping[str, bytes]) -> bytes:
    """`report.md` in the edition of that number, from the tables as they are stored."""
    # With no ruling, the largest table has a twin.
    parsed = {
        stored: json.loads(b"[%b]" % stored[:-1].replace(b"\n", b",")) for stored in set(tables.values())
    }
    rows = {table: parsed[stored] for table, stored in tables.items()}
    return edition(number).report(name, origin, size, rows).encode()


def _plain(value: object) -> object:
    match value:
        case None | bool() | int() | str():
            return value
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case Decimal() if value == value.to_integral_value():
            return int(value)
        case float() | Decimal():
            return float(f"{value:.12g}") + 0.0
        case datetime():
            return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(value[key]) for key in sorted(value)}
    raise TypeError(f"a snapshot's table has no form for {type(value).__name__}")
