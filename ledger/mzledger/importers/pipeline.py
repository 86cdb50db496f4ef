"""One import: the importer's events, marked retrospective, and the record of where they came from."""

import gc
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from mzledger import limits
from mzledger.core.appender import Appender
from mzledger.errors import RefusedError
from mzledger.events.artefacts import digest_of
from mzledger.events.columns import EPISODE_KINDS
from mzledger.events.consistency import unrecorded
from mzledger.events.entries import Entry
from mzledger.events.models import DEFAULT
from mzledger.importers.earlier import Earlier
from mzledger.importers.formats import Format, choose_format, installed_formats
from mzledger.importers.home_paths import without_home_paths
from mzledger.importers.replacement import (
    EventCounts,
    check_read_alike,
    check_replaceable,
    corrections,
    is_on_record,
    replace_options,
)
from mzledger.importers.source import Options, Source
from mzledger.importers.staging import append_entries
from mzledger.progress import Progress, no_progress
from mzledger.store.receipt import Receipt
from mzledger.text.escape import counted
from mzledger.validation_errors import quoted

_NAMES = ("task", "model", "arm", "config", "scorer")
_FREE_TEXT = ("extra", "settings", "artefacts", "reason", "failed", "tags")
_MOST_MISMATCHES = 1000
_MOST_SKIPPED_NAMED = 10
_DETAILS = ("tags", "duration_ms", "limit_hit", "cost_usd", "cached_tokens")
_CLASH = re.compile(
    "of the ledger, |began with another|is closed, and takes|has ended already|episode has a score"
    "|no answer to score|in the ledger already, as run"
)


@dataclass(frozen=True)
class Imported:
    receipt: Receipt
    runs: list[str]
    mismatches: list[str]
    notes: list[str]
    tallies: list[str]
    stated: list[dict[str, Any]]


def import_path(
    ledger: Appender,
    format_name: str | None,
    path: str | os.PathLike[str],
    options: Options | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    """Import a file or folder as one batch. Doing so again changes nothing.

    With no format, the importers are asked which of them recognises the path.
    """

    options, hide = options or Options(), ledger.name_hider()
    if not os.path.exists(path):
        raise RefusedError(f"{path} does not exist.")

    def attempt(earlier: Earlier) -> Imported:
        source = Source(
            Path(os.path.abspath(path)), options, ask_ledger=earlier.ask, progress=progress, earlier=earlier
        )
        try:
            receipt = _append(ledger, format_name, source, dry_run=dry_run)
        except RefusedError as error:
            remedy = f"\n{_remedy(source)}" if _CLASH.search(str(error)) else ""
            raise RefusedError(hide(f"{error}{remedy}")) from None
        mismatches, notes, tallies = (
            list(map(hide, lines)) for lines in (source.mismatches, source.notes, source.tallies)
        )
        stated = [
            {name: hide(value) if isinstance(value, str) else value for name, value in figure.items()}
            for figure in source.stated
        ]
        return Imported(receipt, list(source.runs), mismatches, notes, tallies, stated)

    earlier = Earlier(ledger, options.replace)
    try:
        return attempt(earlier)
    except RefusedError:
        if not earlier.has_guessed:
            raise
    return attempt(Earlier(ledger, options.replace, sealed_is_current=True))


def _append(ledger: Appender, format_name: str | None, source: Source, *, dry_run: bool) -> Receipt:
    name, described = choose_format(source, format_name and format_name.lower())
    _check_options(name, described, source.options)
    check_replaceable(source)
    with _collecting_rarely():
        entries = _entries(name, described, source)
        return append_entries(ledger, entries, dry_run=dry_run, progress=source.progress)


def _remedy(source: Source) -> str:
    """For results that conflict with a run on record."""
    earlier = source.earlier
    runs = [run for run in source.runs if run in earlier.runs and earlier.imports_of(run)]
    replacing = replace_options(runs) if len(runs) == 1 else "--replace RUN"
    if any(map(earlier.is_from_an_earlier_release, runs)):
        return (
            "Nothing was added. An earlier release may have read these files differently: to put this "
            f"reading in its place, import them with {replacing}. If they are other results, give --run."
        )
    return (
        "If these are other results than the ledger's run of that name, give them a name of their own with "
        "--run. If they are the same, import them with the same options as before. To change a label or the "
        f"date, use `mzledger correct`; to read them again with other options, {replacing}."
    )


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """An import makes millions of small objects and no cycles, so looking for cycles often is wasted."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _entries(format_name: str, described: Format, source: Source) -> Iterator[Entry]:
    earlier = source.earlier
    counts: defaultdict[str, EventCounts] = defaultdict(Counter)
    # These repeat from one event to the next.
    cleaned_name = lru_cache(maxsize=1024)(without_home_paths)
    name_for = cache(earlier.name_for)
    for entry in _read(described, source):
        event = dict(entry.event)
        try:
            for name in _NAMES:
                if type(value := event.get(name)) is str:
                    event[name] = cleaned_name(value)
            for name in _FREE_TEXT:
                if name in event:
                    event[name] = without_home_paths(event[name])
        except RecursionError:
            pass  # Validation refuses nesting this deep, and names the field.
        if not source.options.artefacts:
            event.pop("artefacts", None)
        if type(run := event.get("run")) is str:
            if name_for(run) != run:
                run = _rename(event, name_for(run))
            if event["kind"] == "run":
                _declare(event, format_name, source)
            elif event["kind"] in EPISODE_KINDS and earlier.is_from_an_earlier_release(run):
                scorer = event.get("scorer", DEFAULT) if event["kind"] == "score" else None
                counts[run][event.get("family") or DEFAULT, event.get("arm"), event.get("model"), scorer] += 1
                event = {name: value for name, value in event.items() if name not in _DETAILS}
        if source.options.date and (event["kind"] == "run" or event["kind"] in EPISODE_KINDS):
            if event.get("occurred_at"):
                source.note("The source records its own date, which was kept in place of --date.")
            else:
                event["occurred_at"] = source.options.date
        yield Entry(event, entry.place, entry.base)
    # Two files of one run state the same figures.
    source.stated[:] = {repr(figure): figure for figure in source.stated}.values()
    name = source.name_of(source.path) if source.path.is_file() else source.path.name
    runs = list(source.runs)
    if not runs and source.copies:
        raise RefusedError(
            f"the results in {name} are in the ledger already, as run {quoted(source.copies[0])}, and would "
            "count twice; import them with the same options as before."
        )
    if not runs:
        raise RefusedError(f"{name} holds no {format_name} results. Check the format and the path.")
    check_read_alike(source, format_name, {run: counts[run] for run in runs})
    yield from corrections(source, runs)
    name, listing = without_home_paths(name).encode(errors="replace").decode() or "/", _listing(source)
    listing_digest = digest_of(listing.encode(errors="surrogatepass"))
    _note_if_relabelled(source, listing_digest)
    if not is_on_record(source, name, runs, listing_digest):
        yield Entry(_record(format_name, name, listing, source), f"the record of importing {name}")


def _rename(event: dict[str, Any], run: str) -> str:
    for name in ("fixture_digest", "commit"):
        if event.get(name) == unrecorded(event["run"]):
            event[name] = unrecorded(run)
    event["run"] = run
    return run


def _declare(event: dict[str, Any], format_name: str, source: Source) -> None:
    event.update(retrospective=True, source=format_name)
    if digest := event.get("source_digest"):
        event["source_digest"] = source.earlier.digest_for(event["run"], digest)
    source.runs[event["run"]] = None


def _listing(source: Source) -> str:
    listing = "".join(f"{digest}  {file}\n" for file, digest in sorted(source.digests.items()))
    if len(listing) > limits.ARTEFACT_BYTES // 2:
        return f"{digest_of(listing.encode())}  (the listing of {len(source.digests):,} files)\n"
    return str(without_home_paths(listing))


def _record(format_name: str, name: str, listing: str, source: Source) -> dict[str, Any]:
    mismatches = source.mismatches[:_MOST_MISMATCHES]
    if more := len(source.mismatches) - len(mismatches):
        mismatches.append(f"and {more:,} more")
    return {
        "kind": "import",
        "source": format_name,
        "name": name,
        "imported_runs": list(source.runs),
        "mismatches": without_home_paths(mismatches) or None,
        "extra": {"stated": without_home_paths(source.stated)},
        "artefacts": {"files": listing},
    }


def _note_if_relabelled(source: Source, listing_digest: str) -> None:
    earlier = source.earlier
    before = [run for each in earlier.imports if each.listing_digest == listing_digest for run in each.runs]
    if (live := list(filter(earlier.counts, before))) and source.runs.keys().isdisjoint(earlier.runs):
        source.note(
            f"The very same files were imported as run {live[0]}, and both count. "
            f"If its labels were wrong, import them once more with {replace_options(live)}."
        )


def _read(described: Format, source: Source) -> Iterator[Entry]:
    try:
        yield from described.read(source)
    except OSError as error:
        raise RefusedError(
            f"cannot read {error.filename or source.path}: {error.strerror or error}."
        ) from None
    if skipped := source.unread():
        more = f", and {len(skipped) - _MOST_SKIPPED_NAMED:,} more" if skipped[_MOST_SKIPPED_NAMED:] else ""
        source.note(
            f"Skipped {counted(len(skipped), 'file')} (copies, or no results of this format): "
            f"{', '.join(skipped[:_MOST_SKIPPED_NAMED])}{more}."
        )


def _check_options(format_name: str, described: Format, options: Options) -> None:
    own = {option.name for option in described.options}
    for name in options.of_format.keys() - own:
        owners = [
            other for other, each in installed_formats().items() if name in {o.name for o in each.options}
        ]
        raise RefusedError(
            f"--{name} is not an option of {format_name}"
            + (f"; it is for {', '.join(owners)}." if owners else ".")
        )
