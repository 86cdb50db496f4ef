"""One sample of an Inspect log."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field, NonNegativeInt
from typing_extensions import TypedDict

from mzledger.events.models import DEFAULT
from mzledger.importers.inspect.scores import Score, marks_of
from mzledger.importers.records import PartialRecord, ZonedTime, parsed
from mzledger.importers.samples import Mark, Sample, content_digest
from mzledger.importers.tags import dollars, milliseconds, tags_of

_ATTACHMENT_SCHEMES = ("attachment://", "tc://")
_LIMIT_BY_STOP_REASON: dict[str | None, str] = {"max_tokens": "output", "model_length": "context"}
_OUT_OF_CONTEXT = re.compile(
    r"context[ _](?:length|size|window)[ _]exceeded|maximum context length|prompt is too long"
    r"|exceeds? (?:the )?(?:available |model's )?context",
    re.I,
)


class _Usage(PartialRecord):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    total_tokens: NonNegativeInt = 0
    input_tokens_cache_read: NonNegativeInt | None = None
    input_tokens_cache_write: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None
    total_cost: Any = None


class _Choice(PartialRecord):
    message: dict[str, Any] | None = None
    stop_reason: str | None = None


class _Output(PartialRecord):
    choices: list[_Choice] = Field(default_factory=list)
    usage: _Usage | None = None


class Error(PartialRecord):
    message: str = ""


class _Event(TypedDict, total=False):
    event: Any
    timestamp: Any
    sample: Any
    type: Any
    function: Any
    arguments: Any
    result: Any
    error: Any


class _Message(TypedDict, total=False):
    tool_calls: list[dict[str, Any]] | None


class _Transcript(PartialRecord):
    events: list[_Event] | None = None
    content: dict[str, str] | None = None


class _Sample(PartialRecord):
    id: int | str
    epoch: int = 1
    input: str | list[dict[str, Any]]
    target: Any = None
    choices: Any = None
    files: Any = None
    setup: Any = None
    output: _Output | None = None
    scores: dict[str, Score] | None = None
    score: Score | None = None
    """Before there could be several scorers."""
    model_usage: dict[str, _Usage] | None = None
    started_at: ZonedTime | None = None
    total_time: Any = None
    metadata: Any = None
    messages: list[_Message] | Any = Field(None, union_mode="left_to_right")
    uuid: str | None = None
    error: Error | None = None
    error_retries: list[Error] | None = None
    limit: Any = None
    invalidation: Any = None
    attachments: dict[str, str] | None = None
    events: list[_Event] | None = None
    transcript: _Transcript | None = None
    """Where early releases kept the events and the attachments."""


def sample_of(place: str, value: object, model: str | None) -> Sample:
    record = parsed(_Sample, value, place, "an Inspect sample")
    attachments = record.attachments or (record.transcript and record.transcript.content) or {}
    prompt = _resolved(record.input, attachments)
    if isinstance(prompt, list):
        # A message's id is drawn afresh in every run.
        prompt = [{"role": message.get("role"), "content": message.get("content")} for message in prompt]
    choice = record.output.choices[0] if record.output and record.output.choices else _Choice()
    reply = _text(_resolved((choice.message or {}).get("content"), attachments))
    scores = record.scores or ({DEFAULT: record.score} if record.score else {})
    marks = [
        mark._replace(diagnostics=None) if reply and mark.diagnostics == reply else mark
        for scorer, score in scores.items()
        for mark in marks_of(scorer, score)
    ]
    error = (record.error.message.strip() or "the sample failed") if record.error else None
    ended_by = _ending(error, choice.stop_reason, marks)
    if error and not ended_by:
        marks[0] = marks[0]._replace(reason=f"scored in spite of an error: {error}")
    events = record.transcript.events if record.transcript else record.events
    start = next((event for event in events or () if event.get("event") == "sample_init"), _Event())
    given = _resolved(start.get("sample"), attachments)
    # The sample's own metadata may have been changed by the solver. As given, it often holds the tests.
    metadata = given.get("metadata") if isinstance(given, dict) else None
    task = [prompt, record.target, record.choices, record.files, record.setup, metadata or None]
    # That of the model under test, and not a grader's.
    usage = (record.model_usage or {}).get(model or "") or (record.output and record.output.usage)
    return Sample(
        place,
        str(record.id),
        record.epoch,
        marks or ([] if ended_by else [Mark(DEFAULT, reason="the log has no score for it")]),
        content=content_digest(task),
        ended_by=ended_by,
        reason=error,
        iterations=None if ended_by else 1,
        usage=_tokens(usage) if usage else None,
        occurred_at=record.started_at,
        artefacts={"prompt": _text(prompt), "reply": reply},
        extra=_extra(record, start.get("timestamp")),
        tags=_tags(metadata, _resolved(record.metadata, attachments)),
        duration_ms=milliseconds(record.total_time),
        limit_hit=_limit(record, events or (), choice.stop_reason),
        cost_usd=dollars(usage.total_cost) if usage else None,
        cached_tokens=usage.input_tokens_cache_read if usage else None,
        tool_calls=_resolved(_tool_calls(record, events or ()), attachments),
    )


def _tags(given: object, final: object) -> dict[str, str] | None:
    """The metadata as it was given, and what the solver added."""
    merged = (final if isinstance(final, dict) else {}) | (given if isinstance(given, dict) else {})
    return tags_of(merged) if merged else None


def _limit(record: _Sample, events: Sequence[_Event], stop_reason: str | None) -> str | None:
    if isinstance(record.limit, dict) and record.limit.get("type"):
        return str(record.limit["type"])
    # Early releases have only the event.
    hit = next((event.get("type") for event in events if event.get("event") == "sample_limit"), None)
    return str(hit) if hit else _LIMIT_BY_STOP_REASON.get(stop_reason)


def _tool_calls(record: _Sample, events: Sequence[_Event]) -> list[dict[str, Any]] | None:
    """An agent that runs its own tools leaves no tool events, and its calls are only in the messages."""
    calls: list[Mapping[str, Any]] = [event for event in events if event.get("event") == "tool"]
    if not calls and isinstance(record.messages, list):
        messages = (message for message in record.messages if isinstance(message, dict))
        calls = [call for each in messages for call in each.get("tool_calls") or () if isinstance(call, dict)]
    return [
        {"name": call.get("function")}
        | {name: call[name] for name in ("arguments", "result", "error") if call.get(name) is not None}
        for call in calls
    ] or None


def _extra(record: _Sample, started: object) -> dict[str, Any]:
    extra: dict[str, Any] = {}
    if record.uuid or started:
        extra["uuid"] = record.uuid or content_digest(record.id, record.epoch, started)[:22]
    if record.limit:
        extra["limit"] = record.limit
    if record.error_retries:
        extra["retried_errors"] = [retry.message[:500] for retry in record.error_retries]
    if record.invalidation:
        extra["invalidated"] = True
    return extra


def _ending(error: str | None, stop_reason: str | None, marks: list[Mark]) -> str | None:
    if stop_reason == "model_length" or (error and _OUT_OF_CONTEXT.search(error)):
        # An agent may have done the work before it ran out.
        return None if marks and (marks[0].passed or marks[0].value) else "context"
    return "harness_error" if error and not marks else None


def _tokens(usage: _Usage) -> dict[str, int]:
    prompt = usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    # Older releases counted cached tokens in the input too, and the total shows which was done.
    if usage.total_tokens == usage.input_tokens + usage.output_tokens:
        prompt = usage.input_tokens
    reasoning = usage.reasoning_tokens or 0
    beside = reasoning > usage.output_tokens or usage.total_tokens == prompt + usage.output_tokens + reasoning
    counts = {
        "prompt_tokens": prompt,
        "completion_tokens": usage.output_tokens + (reasoning if beside else 0),
    }
    return counts if usage.reasoning_tokens is None else counts | {"reasoning_tokens": reasoning}


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if not attachments:
        return value
    if isinstance(value, str) and value.startswith(_ATTACHMENT_SCHEMES):
        return attachments.get(value.partition("://")[2], value)
    if isinstance(value, dict):
        return {name: _resolved(item, attachments) for name, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


def _text(content: Any) -> str:
    """Messages, or one message's parts, for reading."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        if "role" in content:
            return f"{content['role']}: {_text(content.get('content'))}"
        return _text(content["text"]) if "text" in content else f"[{content.get('type')}]"
    return content if isinstance(content, str) else ""
