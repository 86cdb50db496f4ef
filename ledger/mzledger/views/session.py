"""An in-memory DuckDB over one moment of a ledger, which can read its files and touch nothing else."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from mzledger.errors import LedgerError, NewerFormatError
from mzledger.events.columns import schema_of
from mzledger.events.rows import widened
from mzledger.store.history import History
from mzledger.views.definitions import (
    FORMAT_BY_RULES,
    RULES_VERSION,
    definitions,
    shared_steps,
    view_names,
    with_dependencies,
    with_live_queries,
)
from mzledger.views.source import events_view

Parameters = Sequence[Any] | Mapping[str, Any] | None

_READING = (duckdb.StatementType.SELECT,)
_READS_THE_CATALOGUE = re.compile(
    r"\b(?:show|describe\W*$|information_schema|duckdb_|pg_|sqlite_|query(?:_table)?\s*\()", re.I
)

# Planning a query costs about 10 ms for each time that it reads the files, so what is small is read once.
_ALWAYS_HELD = frozenset({"_said_of_runs", "_task_rulings", "_run_notes", "_plan_families", "_clock_steps"})
_MOST_EVENTS_HELD = 5_000
_MOST_EVENTS_HELD_FOR_MANY = 100_000
_ROW_FOR_EACH_EVENT = frozenset({"_episode_events"})
# Steps that several views share. Holding any of those views holds these too.
_SHARED_STEPS = frozenset({"_judged", "_suites"})


class Views:
    """Every query on one of these sees the same events, whatever is appended meanwhile."""

    def __init__(self, history: History, size: int, rules: int = RULES_VERSION) -> None:
        if rules not in FORMAT_BY_RULES:
            raise NewerFormatError(f"version {rules} of the view rules is not in this mzledger. Upgrade it.")
        self.history, self.size, self.rules = history, size, rules
        self._connection = _connect(history, size, rules)
        self._defined: set[str] = set()
        self._held: set[str] = set()
        self._always_held = _ALWAYS_HELD

    def sql(self, query: str, parameters: Parameters = None) -> duckdb.DuckDBPyRelation:
        """One reading statement. Values go in `parameters`, as `?` or `$name`."""
        with self.query_errors():
            statements = self._connection.extract_statements(query)
            if len(statements) != 1 or not _only_reads(self._connection, statements[0]):
                raise LedgerError(
                    "give one statement that only reads, such as SELECT or DESCRIBE. A ledger cannot be "
                    "changed through SQL: use `mzledger append` or `mzledger ruling`, and `mzledger export` "
                    "to write files."
                )
            self._define_for(query)
            return self._connection.sql(query, params=parameters)

    def _define_for(self, query: str, held: frozenset[str] = frozenset()) -> None:
        """Create the views that a query could mean. Creating all would take longer than most queries."""
        statements, words = with_live_queries(self.rules), re.findall(r"\w+", query.lower())
        if _READS_THE_CATALOGUE.search(query):
            words += definitions(self.rules)
        for name in with_dependencies(words, statements):
            if name not in self._held and (name in held or name in self._always_held):
                # A view that others were built on keeps its name, and reads the table.
                as_table = statements[name].replace(f"CREATE VIEW {name} ", f"CREATE TABLE {name} ")
                self._connection.execute(_holding(name) if name in self._defined else as_table)
                self._held.add(name)
            elif name not in self._defined:
                self._connection.execute(_unbound(name, statements[name]))
            self._defined.add(name)

    def rows(self, query: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """A query's whole answer, as a dict for each row."""
        with self.query_errors():
            relation = self.sql(query, parameters)
            columns = relation.columns
            return [dict(zip(columns, row, strict=True)) for row in relation.fetchall()]

    def hold(self, *views: str) -> None:
        """Work these views out once, for a caller that will ask many questions of them."""
        with self.query_errors():
            for view in views:
                if view not in view_names(self.rules):
                    raise LedgerError(f"there is no view {view}.")
                self._define_for(view, _SHARED_STEPS | {view})

    def hold_what_is_shared(self, wanted: Collection[str]) -> None:
        """For a caller that will read all these views: from now on, a step is worked out once for all."""
        self._always_held |= shared_steps(wanted, self.rules) - _ROW_FOR_EACH_EVENT
        if _MOST_EVENTS_HELD < self.size <= _MOST_EVENTS_HELD_FOR_MANY:
            with self.query_errors():
                self._connection.execute(_holding("events"))

    def narrow_to(self, task: str) -> None:
        """From now on, see only this task's episodes. Their rows stay the same, and come much sooner."""
        with self.query_errors():
            # These depend on the events of every task.
            self._define_for("_plan_families _clock_steps")
            self._connection.execute(
                "CREATE TABLE _of_task AS FROM events WHERE task IS NULL OR task = ?", [task]
            )
            self._connection.execute("CREATE OR REPLACE VIEW events AS FROM _of_task")

    @contextmanager
    def query_errors(self) -> Iterator[None]:
        """Turn DuckDB's errors, which may come as late as the last fetch, into LedgerErrors."""
        try:
            yield
        except duckdb.CatalogException as error:
            raise LedgerError(f"{error}\nThe views are: {', '.join(view_names(self.rules))}.") from None
        except duckdb.PermissionException:
            raise LedgerError(
                "a query can read only the ledger. To join other files, use `mzledger export --format sql` "
                "with DuckDB itself."
            ) from None
        except (duckdb.Error, UnicodeError) as error:
            raise LedgerError(str(error)) from None


def _unbound(name: str, statement: str) -> str:
    """Otherwise DuckDB would plan a view, and all below it, just to learn its columns."""
    return statement.replace(f"CREATE VIEW {name} AS", f"CREATE VIEW {name} WITH (DEFER_BINDING) AS")


def _holding(view: str) -> str:
    return f"CREATE TABLE _held_{view} AS FROM {view}; CREATE OR REPLACE VIEW {view} AS FROM _held_{view}"


def _only_reads(connection: duckdb.DuckDBPyConnection, statement: duckdb.Statement) -> bool:
    words = statement.query.upper().split()
    if statement.type == duckdb.StatementType.EXPLAIN and words[0] == "EXPLAIN":
        # EXPLAIN ANALYZE runs what it explains.
        explained = statement.query.split(None, 2 if words[1] == "ANALYZE" else 1)[-1]
        return all(_only_reads(connection, inner) for inner in connection.extract_statements(explained))
    # DuckDB expands a PIVOT into several statements, none of which writes a file.
    return statement.type in _READING or (statement.type.name == "MULTI" and words[0] == "PIVOT")


def _once_deleted(descriptor: str) -> str:
    """DuckDB allows a path by what it resolves to, and on Linux that changes when compaction deletes it."""
    name = os.path.realpath(os.fsencode(descriptor)).decode(errors="replace")
    return name.removesuffix(" (deleted)") + " (deleted)"


def _connect(history: History, size: int, rules: int) -> duckdb.DuckDBPyConnection:
    files = [file for file in history.files if file.name.first <= size]
    # DuckDB reads large files through their descriptors, which compaction cannot take away.
    paths = [f"/dev/fd/{file.descriptor}" for file in files if file.descriptor is not None and file.columns]
    small = [file.visible for file in files if file.descriptor is None]
    spill = tempfile.TemporaryDirectory(prefix="mzledger-")
    connection = duckdb.connect(
        config={
            "temp_directory": spill.name,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    if small:
        schema = schema_of({name for table in small for name in table.column_names})
        merged = pa.concat_tables([widened(table, schema) for table in small]).combine_chunks()
        connection.register("_small_files", merged)
    # A relation keeps its connection alive, and through this function the descriptors and the folder too.
    kept = (files, spill)
    connection.create_function("_files_held", lambda: len(kept[0]), [], duckdb.sqltypes.BIGINT)
    connection.execute("SET allowed_paths = ?", [[*paths, *map(_once_deleted, paths)]])
    connection.execute(
        "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET parquet_metadata_cache = true;"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    connection.execute(_unbound("events", events_view(paths, "_small_files" if small else None, size, rules)))
    if size <= _MOST_EVENTS_HELD:
        connection.execute(_holding("events"))
    return connection
