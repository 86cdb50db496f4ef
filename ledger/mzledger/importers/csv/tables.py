"""From the rows of a table to runs of samples."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mzledger.events.entries import Entry
from mzledger.importers.csv import cells
from mzledger.importers.csv.ambiguities import drop_summaries, refuse_contradictions
from mzledger.importers.csv.columns import DETAILS, plain
from mzledger.importers.csv.sheets import MOST_ROWS, Sheet, fill_down, replace_values, sheet_of
from mzledger.importers.formats import FormatOption, importer
from mzledger.importers.runs import Header, labelled, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.source import Source
from mzledger.importers.tags import milliseconds
from mzledger.validation_errors import quoted

_OPTIONS = (
    FormatOption("map-value", "read a cell's text as another, as in wrong=fail.", "[FIELD:]TEXT=VALUE"),
    FormatOption("skip-row", "leave out a line, or tasks by name, with * as a wildcard.", "LINE|NAME"),
    FormatOption("keep-row", "a task that looks like a note or a summary.", "NAME"),
    FormatOption("fill-down", "give a field's empty cells the value above.", "FIELD"),
    FormatOption("separator", "the character between cells.", "CHARACTER"),
    FormatOption("decimal-mark", "the decimal mark.", choices=(".", ",")),
    FormatOption("date-order", "whether the day or the month comes first.", choices=("dmy", "mdy")),
    FormatOption("encoding", "the file's encoding. Default: UTF-8.", "NAME"),
    FormatOption("max-rows", f"the limit on rows. Default: {MOST_ROWS:,}.", "N"),
)
_USAGE = ("tokens", "prompt_tokens", "completion_tokens")
_COUNTS = ("seed", "attempt", "iterations", "facts", "failed", "cached_tokens", *_USAGE)
_OF_A_SAMPLE = frozenset(Sample._fields)

Values = dict[str, Any]
"""A row's cells, read, by field. Empty ones are left out."""


def _recognises(source: Source) -> bool:
    return any(file.suffix.lower() in (".csv", ".tsv") for file in source.files("*.csv", "*.tsv"))


@importer(_recognises, generic=True, options=_OPTIONS)
def read(source: Source) -> Iterator[Entry]:
    for file in (files := source.files("*.csv", "*.tsv")):
        yield from _table(source, file, one_of_many=len(files) > 1)


def _table(source: Source, file: Path, *, one_of_many: bool) -> Iterator[Entry]:
    sheet, options = sheet_of(source, file), source.options
    replace_values(source, sheet)
    numbers = {cell for field in ("value", "passed", "facts", *_USAGE) for cell in sheet.column(field)}
    mark = source.option("decimal-mark") or cells.decimal_mark(numbers, sheet.separator)
    drop_summaries(source, sheet, mark)
    fill_down(source, sheet)
    refuse_contradictions(sheet)
    stem, at = labelled(sheet.name.removesuffix(file.suffix), source), sheet.positions
    columns, runs = _columns(source, sheet, mark), dict[str, dict[int, Values]]()
    for line, *values in zip(sheet.rows, *columns.values(), strict=True):
        row = {field: value for field, value in zip(columns, values, strict=True) if value is not None}
        # An episode has one commit, so each commit's rows are a run.
        name = f"{stem}-{row['commit']}" if "commit" in row and "run" not in at else stem
        runs.setdefault(row.get("run") or name, {})[line] = row
    shown = {n: quoted(heading) for n, heading in enumerate(sheet.headings) if heading}
    if guessed := [f"{shown[n]} as {name}" for name, n in at.items() if plain(shown[n]) != plain(name)]:
        source.note(f"Read {', '.join(guessed)}.")
    if others := [heading for n, heading in shown.items() if n not in at.values()]:
        fate = "Kept as tags" if options.artefacts else "Left out"
        source.note(f"{fate}: {', '.join(others[:20])}. --map FIELD=COLUMN gives a column a meaning.")
    for name, rows in runs.items():
        samples = Samples(source, _samples(source, sheet, rows))
        flags = {row.get("commit", "").endswith("-dirty") or row.get("dirty") for row in rows.values()}
        resolutions = {row["resolution"]: line for line, row in rows.items() if "resolution" in row}
        if len(resolutions) > 1:
            line = max(resolutions.values())
            raise sheet.refusal(line, "follows another in one run; give --map run=COLUMN", "resolution")
        # Two arms or commits can well give the very same rows.
        labels = (rows[min(rows)].get("run"), options.arm, options.model, options.commit, options.family)
        header = Header(
            name,
            sheet.name,
            identity=content_digest("csv", *labels, samples.digest),
            may_grow=True,
            named_by_source="run" in at,
            one_of_many=one_of_many or len(runs) > 1,
            dirty=True if True in flags else False if flags == {False} else None,
            resolution=next(iter(resolutions), None),
        )
        yield from run_events(source, header, samples)


def _columns(source: Source, sheet: Sheet, mark: str | None) -> dict[str, list[Any]]:
    order = source.option("date-order") or cells.date_order(set(sheet.column("occurred_at")))
    whole = partial(cells.whole, mark=mark)
    readers: dict[str, Callable[[str], object]] = {
        **{name: partial(_name, source, name, {}) for name in ("task", "family", "arm", "model", "run")},
        **dict.fromkeys(_COUNTS, whole),
        **dict.fromkeys(("prompt", "reason", "config"), lambda cell: cells.text(cell) or None),
        **dict.fromkeys(("commit", "fixture_digest"), cells.identifier),
        **dict.fromkeys(("dirty", "clean"), partial(cells.word, cells.FLAGS, "true or false")),
        "resolution": partial(cells.word, cells.RESOLUTIONS, "smoke, coarse, fine or unstated"),
        **dict.fromkeys(("outcome", "passed"), cells.outcome),
        "occurred_at": partial(cells.moment, order=order),
        "limit_hit": lambda cell: cell if cells.FLAGS.get(cells.folded(cell), True) else None,
    }
    for field in ("value", "cost_usd", "seconds", "duration_ms"):
        own = field != "value" and cells.decimal_mark(set(sheet.column(field)), sheet.separator)
        readers[field] = partial(cells.number, mark=source.option("decimal-mark") or own or mark)
    columns: dict[str, list[Any]] = {}
    for field in sorted(sheet.positions, key="passed".__eq__):
        column, values = sheet.column(field), {}
        if field == "passed":
            # It is a count beside a total. Beside failures it is one too, unless it only says pass or fail.
            pairs = zip(column, columns.get("failed", ()), strict=False)
            if "facts" in columns or any(n.isdigit() and n != "0" and (n != "1" or bad) for n, bad in pairs):
                readers[field] = lambda cell: cells.outcome(cell) if cells.is_word(cell) else whole(cell)
        try:
            for cell in dict.fromkeys(column):
                values[cell] = readers[field](cell)
            columns[field] = [values[cell] for cell in column]
        except ValueError as error:
            refusal = sheet.refusal(list(sheet.rows)[column.index(cell)], str(error), field)
            if field in sheet.mapped or field not in DETAILS:
                raise refusal from None
            source.note(f"A column is kept only as a tag, because {refusal}")
            del sheet.positions[field]
    return columns


def _name(source: Source, field: str, spellings: dict[str, str], cell: str) -> str | None:
    name = unicodedata.normalize("NFC", cells.text(cell))
    if not name and not getattr(source.options, field, None):
        raise ValueError(
            f"names no {field}; where cells were merged, give --fill-down {field}, else --skip-row"
        )
    usual = spellings.setdefault(cells.folded(name), name)
    if usual != name and f"{field}:{cell}={cell}" not in source.option_values("map-value"):
        raise ValueError(f"differs from {quoted(usual)} only in letter case or marks; give {{map_value}}")
    return name or None


def _samples(source: Source, sheet: Sheet, rows: dict[int, Values]) -> Iterator[Sample]:
    core = {at for field, at in sheet.positions.items() if field not in DETAILS}
    others = [(at, name) for at, name in enumerate(sheet.headings) if name and at not in core]
    repeats, first = Counter[object](), dict[object, int]()
    for line, row in rows.items():
        if not 0 <= row.get("iterations", 0) <= 1000:
            raise sheet.refusal(line, "is outside 0 to 1,000; give {map_value}", "iterations")
        if "seed" not in row and "seed" in sheet.positions:
            raise sheet.refusal(line, "is no seed; give --fill-down seed, or --map seed= for none", "seed")
        fields = {field: value for field, value in row.items() if field in _OF_A_SAMPLE}
        fields["marks"], fields["ended_by"] = _result(source, sheet, line, row)
        extra = {name: text for at, name in others if (text := sheet.rows[line][at])}
        fields["extra"] = fields["tags"] = extra if source.options.artefacts else None
        if prompt := row.get("prompt"):
            fields.update(content=content_digest(prompt.splitlines()), artefacts={"prompt": prompt})
        fields["content"] = row.get("fixture_digest", fields.get("content"))
        fields["commit"] = row["commit"].removesuffix("-dirty") if "commit" in row else None
        seconds = row["duration_ms"] / 1000 if "duration_ms" in row else row.get("seconds")
        fields["duration_ms"] = milliseconds(seconds)
        cell = (*map(row.get, ("task", "family", "arm", "model", "config")), row.get("attempt", 1))
        repeats[cell] += 1
        if (earlier := first.setdefault((cell, fields.setdefault("seed", repeats[cell])), line)) == line:
            yield Sample(f"{sheet.name} line {line}", usage={n: row[n] for n in _USAGE if n in row}, **fields)
        elif sheet.rows[earlier] == sheet.rows[line]:
            source.mismatches.append(f"{sheet.name} line {line} repeats line {earlier}, and counts once")
        else:
            remedy = "but differs; map what tells them apart, as in --map arm=COLUMN or --map run=COLUMN"
            raise sheet.refusal(line, f"has the task, arm, model and seed of line {earlier}, {remedy}")


def _result(source: Source, sheet: Sheet, line: int, row: Values) -> tuple[list[Mark], str | None]:
    outcome, value, passed, facts = row.get("outcome"), row.get("value"), row.get("passed"), None
    if isinstance(passed, str):
        decides = outcome in (None, "unscored") or (outcome == "working" and passed != "unscored")
        outcome, passed = passed if decides else outcome, None
    elif passed is not None:
        if (facts := row.get("facts")) in (None, passed) and "failed" in row:
            facts = passed + row["failed"]
        if facts is None or not 0 <= passed <= facts:
            cause = "has no total" if facts is None else f"is not between 0 and the {facts} that were checked"
            raise sheet.refusal(line, f"{cause}; correct the row, or give --skip-row {line}", "passed")
    if outcome in ("harness_error", "unreachable", "not_run"):
        return [], None if outcome == "not_run" else outcome
    if facts and outcome in ("working", "disagreed") and (outcome == "working") != (passed == facts):
        stated = f"{sheet.name} line {line} states {'a pass' if outcome == 'working' else 'a failure'}"
        source.mismatches.append(f"{stated}, and {passed} of {facts} passed; it counts as a failure")
        facts += passed == facts
    elif not facts and outcome in ("working", "disagreed"):
        facts, passed = 1, int(outcome == "working")
    has_none = facts is None and value is None and outcome != "broke"
    reason = row.get("reason", "the table has no result for it" if has_none else None)
    # Beside a column of results, a score is a grade even if it is only ever 0 or 1.
    only_graded = "outcome" in sheet.positions or "passed" in sheet.positions
    mark = Mark("table", facts, passed, value, outcome == "broke", reason=reason, only_graded=only_graded)
    return [mark], None if "clean" not in row else "clean" if row["clean"] else "budget"
