"""From one sample to the events of its episode."""

import math
from collections.abc import Mapping, Sequence

from mzledger import limits
from mzledger.events.columns import Row
from mzledger.events.outcomes import OUTSIDE_FAILURES
from mzledger.importers.samples import Mark, Sample, ScorerTotals
from mzledger.importers.tags import dollars, limit_word, tags_of, tool_calls_text

_LONGEST_REASON = 2000
# A character takes at most four bytes.
_LONGEST_ARTEFACT = limits.ARTEFACT_BYTES // 4 - 100


def as_name(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def as_reason(text: str | None) -> str | None:
    return _cut(text.strip(), _LONGEST_REASON) or None if text else None


def ordered_marks(sample: Sample, scales: Mapping[str, ScorerTotals], headline: str) -> list[Mark]:
    """The marks with the headline scorer's first, and with values of 0 and 1 read as fail and pass."""
    if not sample.marks or sample.ended_by in OUTSIDE_FAILURES:
        return []
    marks = [_verdict(mark, scales[mark.scorer]) for mark in sample.marks]
    if marks[0].scorer == headline:
        return marks
    # Left to itself, whichever scorer came next would stand in for a missing one.
    first = next((mark for mark in marks if mark.scorer == headline), None)
    return [
        first or Mark(headline, reason="this scorer gave no score"),
        *(m for m in marks if m is not first),
    ]


def _verdict(mark: Mark, scale: ScorerTotals) -> Mark:
    if mark.facts is None and mark.value is not None and scale.is_binary and math.isfinite(mark.value):
        return Mark(mark.scorer, 1, int(mark.value), None, *mark[4:])
    return mark


def episode_events(episode: Row, sample: Sample, marks: Sequence[Mark]) -> list[Row]:
    """As few events as can say it all. Null fields are left out, which makes validation much faster."""
    if not (marks or sample.ended_by):
        return []
    usage = _usage(sample)
    events = _steps(episode, sample, usage) if sample.ended_by or sample.iterations or usage else []
    # The last iteration, or the finish, or else the headline score.
    carrier = 0 if sample.ended_by or not events else (sample.iterations or 1) - 1
    scores = [_score(episode, mark) for mark in marks]
    if details := _details(sample):
        # On every score, so that each is the same event whichever scorer is the headline.
        for event in events[-1:] if events and events[-1]["kind"] == "finish" else scores:
            event.update(details)
    events += scores
    if sample.artefacts:
        texts = {name: _cut(text, _LONGEST_ARTEFACT) for name, text in sample.artefacts.items() if text}
        events[carrier].setdefault("artefacts", {}).update(texts)
    if sample.extra:
        events[carrier]["extra"] = sample.extra
    if sample.tool_calls:
        calls = _cut(tool_calls_text(sample.tool_calls), _LONGEST_ARTEFACT)
        events[carrier].setdefault("artefacts", {})["tool_calls"] = calls
    return events


def _details(sample: Sample) -> Row:
    """What a finish or a score holds. A figure that cannot be true is left out, and refuses nothing."""
    details: Row = {}
    given = (
        {"tool_calls": len(sample.tool_calls), **(sample.tags or {})} if sample.tool_calls else sample.tags
    )
    if given and (tags := tags_of(given)):
        details["tags"] = tags
    if sample.duration_ms is not None and 0 <= sample.duration_ms <= limits.COUNT:
        details["duration_ms"] = sample.duration_ms
    if sample.limit_hit and (word := limit_word(sample.limit_hit)):
        details["limit_hit"] = word
    return details


def _usage(sample: Sample) -> Row:
    usage: Row = dict(sample.usage or ())
    if sample.cost_usd is not None and (cost := dollars(sample.cost_usd)) is not None:
        usage["cost_usd"] = cost
    cached = sample.cached_tokens
    if cached is not None and 0 <= cached <= usage.get("prompt_tokens", limits.COUNT):
        usage["cached_tokens"] = cached
    return usage


def _steps(episode: Row, sample: Sample, usage: Row) -> list[Row]:
    if sample.ended_by:
        finish = {"kind": "finish", **episode, "ended_by": sample.ended_by, **usage}
        if reason := as_reason(sample.reason):
            finish["reason"] = reason
        return [finish if sample.iterations is None else finish | {"iterations": sample.iterations}]
    last = sample.iterations or 1
    steps = [{"kind": "iteration", **episode, "iteration": n, "clean": None} for n in range(1, last + 1)]
    if usage and (last > 1 or "tokens" in usage):
        # Only a finish holds totals. `clean` stays null, because there was no check step.
        steps.append({"kind": "finish", **episode, "ended_by": "clean"})
    steps[-1].update(usage)
    return steps


def _score(episode: Row, mark: Mark) -> Row:
    score = {"kind": "score", **episode, "scorer": as_name(mark.scorer), "broke": mark.broke}
    if mark.facts is not None:
        score["facts"], score["passed"] = mark.facts, mark.passed
    if mark.value is not None:
        score["value"] = mark.value
    if mark.failed:
        score["failed"] = mark.failed
    if mark.reason and (reason := as_reason(mark.reason)):
        score["reason"] = reason
    if mark.diagnostics:
        score["artefacts"] = {"diagnostics": _cut(mark.diagnostics, _LONGEST_ARTEFACT)}
    return score


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\n[{len(text) - longest:,} more characters]"
