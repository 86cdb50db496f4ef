"""A Harbor trial's `result.json`, and the tool calls in its trajectory."""

import os
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import Field, NonNegativeInt

from mzledger.importers.records import PartialRecord, Time, parsed
from mzledger.importers.samples import Sample
from mzledger.importers.settings import public_settings
from mzledger.importers.source import Source
from mzledger.importers.tags import milliseconds

LIMITS = {
    "AgentTimeoutError": "time",
    "VerifierTimeoutError": "time",
    "ContextWindowExceededError": "context",
    "ContextLengthExceededError": "context",
    "OutputTokenExceededError": "output",
    "OutputLengthExceededError": "output",
    "BudgetExceededError": "cost",
    "MemoryLimitExceededError": "memory",
}
_NEVER = datetime.max.replace(tzinfo=UTC)
USAGE = ("n_input_tokens", "n_output_tokens", "n_cache_tokens", "cost_usd")


class Usage(PartialRecord):
    n_input_tokens: NonNegativeInt | None = None
    n_output_tokens: NonNegativeInt | None = None
    n_cache_tokens: NonNegativeInt | None = None
    cost_usd: float | None = None


class _Model(PartialRecord):
    name: str


class _Agent(PartialRecord):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _AgentConfig(PartialRecord):  # type: ignore[no-redef]  # The field meets __init__'s own **kwargs.
    kwargs: dict[str, Any] | None = None
    override_timeout_sec: float | None = None


class _Config(PartialRecord):
    job_id: str | None = None
    timeout_multiplier: float | None = None
    agent_timeout_multiplier: float | None = None
    agent: _AgentConfig | None = None


class _Verdict(PartialRecord):
    rewards: dict[str, float] | None = None


class _Exception(PartialRecord):
    exception_type: str
    exception_message: str = ""


class _Step(PartialRecord):
    agent_result: Usage | None = None
    exception_info: _Exception | None = None


class _Result(_Step):
    task_name: str
    trial_name: str
    task_checksum: str | None = None
    source: str | None = None
    config: _Config | None = None
    agent_info: _Agent
    verifier_result: _Verdict | None = None
    reward_valid: bool = True
    started_at: Time | None = None
    finished_at: Time | None = None
    step_results: list[_Step] | None = None


class Trial(NamedTuple):
    name: str
    key: str
    """What its job's totals call the agent, model and data set."""
    rewards: dict[str, float]
    sample: Sample
    """Still without its seed, marks and tool calls."""
    has_error: bool
    finished_at: datetime = _NEVER
    job_id: str | None = None
    has_folder: bool = False
    trajectory: str | None = None


def trial_in(source: Source, file: str, known: dict[str, dict[str, Any]]) -> Trial:
    """`known` holds the settings seen so far, which a job's trials share."""
    place = source.name_of(file)
    result = parsed(_Result, source.read(file), place, "a Harbor trial")
    agent, config, steps = result.agent_info, result.config or _Config(), result.step_results or []
    model, dataset = agent.model_info.name if agent.model_info else None, result.source or "adhoc"
    error = next((each.exception_info for each in (result, *steps) if each.exception_info), None)
    used = [result.agent_result] if result.agent_result else [s.agent_result for s in steps if s.agent_result]
    prompt, completion, cached, cost = (_sum([getattr(each, name) for each in used]) for name in USAGE)
    given = (
        agent.version,
        config.timeout_multiplier,
        config.agent_timeout_multiplier,
        config.agent and vars(config.agent),
    )
    if (settings := known.get(key := repr(given))) is None:
        names = ("agent_version", "timeout_multiplier", "agent_timeout_multiplier", "agent")
        settings = known[key] = public_settings(dict(zip(names, given, strict=True)))
    start, end = result.started_at, result.finished_at
    sample = Sample(
        place,
        result.task_name,
        content=result.task_checksum,
        family=dataset,
        arm=agent.name,
        model=model,
        settings=settings,
        reason=f"{error.exception_type}: {error.exception_message}"[:2000] if error else None,
        usage={
            name: n
            for name, n in (("prompt_tokens", prompt), ("completion_tokens", completion))
            if n is not None
        },
        occurred_at=start,
        tags={"error": error.exception_type} if error else None,
        duration_ms=milliseconds((end - start).total_seconds()) if start and end else None,
        limit_hit=LIMITS.get(error.exception_type) if error else None,
        cost_usd=cost,
        cached_tokens=cached,
    )
    rewards = result.reward_valid and result.verifier_result and result.verifier_result.rewards
    key = "__".join(filter(None, (agent.name, model, dataset)))
    trajectory = f"{os.path.dirname(file)}/agent/trajectory.json"
    return Trial(
        result.trial_name,
        key,
        rewards or {},
        sample,
        bool(error),
        end or _NEVER,
        config.job_id,
        True,
        trajectory if os.path.isfile(trajectory) else None,
    )


def _sum(amounts: list[Any]) -> Any:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


class _Call(PartialRecord):
    function_name: str
    arguments: Any = None


class _Turn(PartialRecord):
    tool_calls: list[_Call] | None = None


class _Trajectory(PartialRecord):
    steps: list[_Turn] = Field(default_factory=list)


def tool_calls(source: Source, file: str) -> list[dict[str, Any]] | None:
    try:
        steps = _Trajectory.model_validate_json(source.read(file)).steps
    except ValueError:
        source.note(f"{source.name_of(file)} is not an ATIF trajectory, so its tool calls were not kept.")
        return None
    return [
        {"name": call.function_name, "arguments": call.arguments}
        for step in steps
        for call in step.tool_calls or ()
    ]
