"""Finding results that were imported before under another run's name: with an extra column, or in part."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

from mzledger.errors import RefusedError
from mzledger.events.artefacts import digest_of
from mzledger.events.consistency import UNRECORDED
from mzledger.events.outcomes import outcome_of
from mzledger.importers.earlier import Earlier
from mzledger.importers.home_paths import without_home_paths
from mzledger.importers.replacement import replace_options
from mzledger.importers.samples import Mark, Sample
from mzledger.importers.source import Source
from mzledger.text.escape import counted
from mzledger.validation_errors import quoted

# Two honest runs can agree on a few results. This many, passes and failures among them, is no accident.
_TELLING = 20
_MOST_HELD = 100_000
_labels_of = itemgetter("family", "arm", "model", "config")

Labels = tuple[str | None, ...]
Cell = tuple[str, int, int]
"""Task, seed and attempt."""


class _Result(NamedTuple):
    outcome: str
    value: float | None
    occurred_at: datetime | None
    tokens: int | None
    completion_tokens: int | None
    duration_ms: int | None
    fixture_digest: str | None
    answer: str | None

    def agrees_with(self, other: "_Result") -> bool:
        """What only one of them records is an extra column."""
        return all(a == b or a is None or b is None for a, b in zip(self, other, strict=True))


_GROUPS = """
    SELECT run, family, arm, model, config, "commit", min(occurred_at), max(occurred_at)
    FROM {} WHERE "commit" IS NOT NULL
        AND run IN (SELECT run FROM events WHERE kind = 'run' AND source IS NOT NULL)
    GROUP BY ALL ORDER BY ALL
"""
_RESULTS = """
    SELECT family, arm, model, config, "commit", task, seed, attempt, outcome,
        CASE WHEN isfinite(value) THEN value END, occurred_at, tokens, completion_tokens, duration_ms,
        fixture_digest, answer
    FROM episodes
    LEFT JOIN (
        SELECT min(seq) AS first_seq, max(coalesce(artefacts['candidate'], artefacts['reply'])) AS answer
        FROM events WHERE run = $1 GROUP BY family, task, arm, model, config, seed, attempt
    ) USING (first_seq)
    WHERE run = $1
"""


def _recorded(text: str) -> str | None:
    return None if text.startswith(UNRECORDED) else text


class KnownResults:
    """The results of imported runs, by their corrected labels. A run's are loaded only if they may match."""

    def __init__(self, earlier: Earlier) -> None:
        self._earlier = earlier
        self._spans: dict[Labels, list[tuple[str, datetime | None, datetime | None]]] | None = None
        self._held: dict[str, dict[tuple[Labels, Cell], _Result]] = {}
        self._of_this_import: dict[Labels, dict[str, None]] = {}
        self.room = _MOST_HELD

    def runs_like(self, labels: Labels, moment: datetime | None) -> Iterator[str]:
        if self._spans is None:
            self._spans = {}
            # `events` is far quicker to ask, and has the same labels until one is corrected.
            view = "episodes" if self._earlier.corrections else "events"
            for run, *names, commit, first, last in self._earlier.ask(_GROUPS.format(view)):
                if run not in self._earlier.replaced:
                    self._spans.setdefault((*names, _recorded(commit)), []).append((run, first, last))
        for run, first, last in self._spans.get(labels, ()):
            if not (moment and first and last) or first <= moment <= last:
                yield run
        yield from self._of_this_import.get(labels, ())

    def results_of(self, run: str) -> Mapping[tuple[Labels, Cell], _Result]:
        if run in self._held:
            return self._held[run]
        return {
            ((*row[:4], _recorded(row[4])), row[5:8]): _Result._make(
                (*row[8:14], _recorded(row[14]), row[15])
            )
            for row in self._earlier.ask(_RESULTS, [run])
        }

    def hold(self, run: str, results: dict[tuple[Labels, Cell], _Result]) -> None:
        """Keep a run of this import, for the files that follow it."""
        self._held[run] = results
        self.room -= len(results)
        for labels in {labels for labels, _ in results}:
            self._of_this_import.setdefault(labels, {})[run] = None


class CopyCheck:
    """Compares a new run's episodes with those of each like run, until one of them differs."""

    def __init__(self, source: Source, known: KnownResults, run: str, *, hold: bool) -> None:
        self._source, self._known, self._run = source, known, run
        self._own: dict[tuple[Labels, Cell], _Result] | None = {} if hold else None
        self._groups: set[Labels] = set()
        self._seen: set[str] = set()
        self._like: dict[str, tuple[Mapping[tuple[Labels, Cell], _Result], Counter[str]]] = {}
        self._size = 0

    def add(self, episode: Mapping[str, Any], sample: Sample, marks: Sequence[Mark]) -> None:
        self._size += 1
        labels = (*_labels_of(episode), _recorded(episode["commit"]))
        moment = episode.get("occurred_at") or self._source.options.date
        if labels not in self._groups:
            self._groups.add(labels)
            for run in self._known.runs_like(labels, moment):
                if run not in self._seen:
                    self._seen.add(run)
                    self._like[run] = self._known.results_of(run), Counter()
        if self._own is not None and (moment or len(self._own) >= self._known.room):
            self._own = None
        if not self._like and self._own is None:
            return
        key, result = (
            (labels, (episode["task"], sample.seed, sample.attempt)),
            _result(episode, sample, marks),
        )
        result = result._replace(occurred_at=moment)
        if self._own is not None:
            self._own[key] = result
        for run, (results, shared) in list(self._like.items()):
            if (theirs := results.get(key)) and theirs.agrees_with(result):
                shared[result.outcome] += 1
            elif theirs:
                del self._like[run]

    def finish(self, place: str, *, is_named_by_source: bool) -> None:
        source, earlier = self._source, self._source.earlier
        for run, (results, shared) in self._like.items():
            n = shared.total()
            is_part = n in (self._size, len(results))
            is_telling = n >= _TELLING and len(shared) > 1
            if n and run in earlier.replacing:
                earlier.takes_the_place_of(run, self._run)
            elif n < 2 or (is_named_by_source and not is_telling):
                continue
            elif (
                (is_part or is_telling)
                and run in earlier.runs
                and not (is_named_by_source or source.options.not_a_copy)
            ):
                raise RefusedError(
                    f"{place} repeats {counted(n, 'result')} of run {quoted(run)}, with the same labels, "
                    "and they would count twice. To put it in that run's place, import it with "
                    f"{replace_options([run])}. If it is another experiment that came out the same, "
                    "give --not-a-copy."
                )
            else:
                source.mismatches.append(
                    f"{place} repeats {counted(n, 'result')} of run {run}; if it is a copy, they count twice"
                )
        if self._own:
            self._known.hold(self._run, self._own)


def _result(episode: Mapping[str, Any], sample: Sample, marks: Sequence[Mark]) -> _Result:
    mark = marks[0] if marks else None
    score = mark and {"facts": mark.facts, "passed": mark.passed or 0, "broke": mark.broke}
    usage, artefacts = sample.usage or {}, sample.artefacts or {}
    answer = artefacts.get("candidate") or artefacts.get("reply")
    return _Result(
        outcome_of(sample.ended_by, score, iterations=(sample.iterations or 0) if sample.ended_by else 0),
        mark.value if mark and mark.value is not None and math.isfinite(mark.value) else None,
        None,
        usage.get("tokens"),
        usage.get("completion_tokens"),
        sample.duration_ms,
        _recorded(episode["fixture_digest"]),
        digest_of(without_home_paths(answer).encode(errors="surrogatepass")) if answer else None,
    )
