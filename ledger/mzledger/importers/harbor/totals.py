"""What a job's own `result.json` states, set against its trials."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import Field, NonNegativeInt

from mzledger.importers.harbor.trials import LIMITS, USAGE, Trial, Usage
from mzledger.importers.pass_at_k import Passes
from mzledger.importers.records import PartialRecord, Time
from mzledger.importers.samples import Sample, ScorerTotals
from mzledger.importers.source import Source
from mzledger.importers.stated import Stated
from mzledger.importers.tallies import count_mismatch, mean_mismatch

REWARD = "reward"


class _Eval(PartialRecord):
    n_trials: int | None = None
    n_errors: int | None = None
    metrics: list[dict[str, Any]] = Field(default_factory=list)
    pass_at_k: dict[str, float] = Field(default_factory=dict)
    reward_stats: dict[str, dict[float, list[str]]] = Field(default_factory=dict)
    exception_stats: dict[str, list[str]] = Field(default_factory=dict)


class _Stats(Usage):
    evals: dict[str, _Eval] = Field(default_factory=dict)


class Job(PartialRecord):
    id: str | None = None
    started_at: Time | None = None
    finished_at: str | None = None
    n_total_trials: NonNegativeInt | None = None
    stats: _Stats = Field(default_factory=_Stats)


def only_listed(source: Source, place: str, job: Job, trials: list[Trial]) -> list[Trial]:
    """Trials that the job's totals name, and whose folders are missing. Leaving them out could flatter."""
    found, missing = {trial.name: trial for trial in trials}, []
    like = {trial.key: trial.sample for trial in trials}
    tasks = {trial.name.rpartition("__")[0]: trial.sample for trial in trials}
    for key, listed in job.stats.evals.items():
        errors = {name: error for error, names in listed.exception_stats.items() for name in names}
        rewards: dict[str, dict[str, float]] = {name: {} for name in errors}
        for reward, by_value in listed.reward_stats.items():
            for value, names in by_value.items():
                for name in names:
                    rewards.setdefault(name, {})[reward] = value
        agent, *model, dataset = key.split("__") if "__" in key else (key, "adhoc")
        usual = like.get(key) or Sample(place, "", family=dataset, arm=agent, model="__".join(model) or None)
        task_of = _tasks_in(rewards)
        for name, given in rewards.items():
            if name not in found:
                task = tasks.get(short := task_of[name]) or Sample(place, short)
                labels = {field: getattr(usual, field) for field in ("family", "arm", "model", "settings")}
                sample = Sample(
                    place,
                    task.task,
                    content=task.content,
                    occurred_at=job.started_at,
                    reason=errors.get(name),
                    tags={"error": errors.get(name)},
                    limit_hit=LIMITS.get(errors.get(name, "")),
                    **labels,
                )
                missing.append(Trial(name, key, given, sample, name in errors))
            elif given != found[name].rewards:
                source.mismatches.append(f"{place} states other rewards for {name} than its own file")
    if missing:
        source.note(
            f"{place} lists {len(missing):,} trials that have no folder. Only their results were kept."
        )
    return missing


def _tasks_in(trials: Collection[str]) -> dict[str, str]:
    """Harbor cuts a task's name to about 32 characters there. Tasks that are cut alike must not join."""
    tasks = {trial: trial.rpartition("__")[0] or trial for trial in trials}
    counts = Counter(tasks.values())
    attempts = max((n for task, n in counts.items() if len(task) < 31), default=0)
    if not attempts and len(counts) > 1:
        attempts = min(counts.values())
    return {trial: task if counts[task] <= attempts else trial for trial, task in tasks.items()}


def job_mismatches(place: str, job: Job, trials: list[Trial]) -> Iterator[str]:
    yield from count_mismatch(place, job.n_total_trials, len(trials), "trial")
    if all(trial.has_folder for trial in trials):
        used = [
            (
                *map((each.usage or {}).get, ("prompt_tokens", "completion_tokens")),
                each.cached_tokens,
                each.cost_usd,
            )
            for each in (trial.sample for trial in trials)
        ]
        for at, name in enumerate(USAGE):
            stated, found = getattr(job.stats, name), sum(each[at] or 0 for each in used)
            if stated is not None and not math.isclose(stated, found, abs_tol=1e-6):
                yield f"{place} states {name} {stated:,.10g}, and its trials give {found:,.10g}"


def checked_figures(source: Source, name: str, job: Job, trials: list[Trial]) -> Iterator[Stated]:
    """Checks each agent's totals, and gives its figures."""
    by_key: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_key[trial.key].append(trial)
    for key, listed in job.stats.evals.items():
        own, place, found = by_key[key], f"{name} ({key})", source.mismatches
        rewarded = [trial for trial in own if trial.rewards]
        found += count_mismatch(place, listed.n_trials, len(rewarded), "rewarded trial")
        found += count_mismatch(place, listed.n_errors, sum(trial.has_error for trial in own), "error")
        names = list(dict.fromkeys(reward for trial in rewarded for reward in trial.rewards))
        for label, figure in listed.metrics[0].items() if listed.metrics and own else ():
            reward = next(iter(names), REWARD) if label == "mean" else label
            if isinstance(figure, int | float) and (label == "mean" or label in names):
                total = sum(trial.rewards.get(reward, 0) for trial in own)
                # Harbor once counted a trial with no reward as 0, and now leaves it out.
                wrong = [
                    mean_mismatch(place, label, figure, ScorerTotals(len(each), total))
                    for each in (own, rewarded or own)
                ]
                found += wrong[0] if all(wrong) else []
                method = (
                    f"without {len(own) - len(rewarded):,} trials that have no reward"
                    if wrong[0] and not wrong[1]
                    else "over all trials"
                )
                if reward == REWARD or REWARD not in names:
                    sample = own[0].sample
                    yield Stated("mean", figure, method, reward, sample.family, sample.model, sample.arm)
        wrong = [
            list(_passes(each).mismatches(place, listed.pass_at_k))
            for each in (own, rewarded)
            if listed.pass_at_k
        ]
        found += wrong[0] if wrong and all(wrong) else []


def _passes(trials: list[Trial]) -> Passes:
    passes = Passes()
    for trial in trials:
        passes.add(trial.sample.task, 1 in trial.rewards.values())
    return passes
