"""Whether a family was large enough for its fail to mean much."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from mzledger.events.plan_schema import Decision
from mzledger.statistics.results import FamilyResult, MetricResult
from mzledger.statistics.v1.words import counted
from mzledger.statistics.v2 import paired
from mzledger.statistics.v2.arithmetic import critical_t
from mzledger.statistics.v2.claims import within_margin
from mzledger.statistics.v2.rule import alpha_of

# The leads that a plan is expected to be able to show.
_RATE_LEAD, _SHARE_LEAD = 0.1, 0.2
_MOST_TASKS = 10_000


def fewest_tasks(decision: Decision) -> int:
    """With fewer, no results can pass."""
    by_the_test = 2 if decision.rule == "two-of-three" else paired.fewest_tasks(alpha_of(decision))
    return max(decision.min_tasks, by_the_test)


def too_few_for_the_margin(tasks: int, decision: Decision) -> str | None:
    """Why a subject that only ties with the incumbent is likely to fail, whatever the seeds."""

    def is_enough(count: int) -> bool:
        none_fail = np.zeros((1, count, 1))
        return bool(within_margin(none_fail, none_fail, alpha_of(decision), decision.margin).holds[0])

    if decision.rule != "fewer-tokens" or is_enough(tasks):
        return None
    needed = bisect_left(range(_MOST_TASKS + 1), True, lo=min(tasks, _MOST_TASKS), key=is_enough)
    return (
        f"{counted(tasks, 'task')} cannot rule out a loss of {decision.margin * 100:g} points even if both "
        "arms always work, since they could miss every task that the subject loses outright. That takes "
        f"{'over ' * (needed > _MOST_TASKS)}{min(needed, _MOST_TASKS):,} tasks, with any number of seeds"
    )


def little_power(result: FamilyResult, decision: Decision) -> Iterator[str]:
    """For a family that failed on its figures."""
    opening = f"Family {result.family} failed with little power"
    size = f"{counted(result.tasks, 'task')} and {counted(result.seeds, 'seed')}"
    if result.tasks < (needed := fewest_tasks(decision)):
        yield f"{opening}: with {size}, no results could pass. That takes {needed} tasks."
        return
    unsettled = [text for metric in result.metrics if (text := _unsettled(metric, result.tasks, decision))]
    wins_needed = decision.wins_needed if decision.rule == "two-of-three" else len(result.metrics)
    if len(unsettled) + sum(metric.win for metric in result.metrics) >= wins_needed:
        yield (
            f"{opening}: {size} have an 80% chance of showing only {' or '.join(unsettled)}. "
            "The intervals leave room for a subject that deserves to pass."
        )
        if not result.metrics[0].win and (why := too_few_for_the_margin(result.tasks, decision)):
            yield f"Family {result.family} is too small for its margin: {why}."


def _unsettled(metric: MetricResult, tasks: int, decision: Decision) -> str | None:
    """What could have been shown, if that is more than a lead that matters and the interval allows one."""
    if metric.win or metric.bar is None or metric.difference is None:
        return None
    if metric.low is None or metric.high is None:
        return None
    t = critical_t(alpha_of(decision), tasks - 1)
    reach = (metric.high - metric.difference) * (1 + critical_t(2 - 2 * paired.POWER, tasks - 1) / t)
    if metric.margin is not None:
        is_open = metric.low < metric.margin and reach > metric.margin
        return f"that an equal pass rate is within {min(reach, 1) * 100:.0f} points" if is_open else None
    is_rate = metric.metric.endswith("_rate")
    lead = _RATE_LEAD if is_rate else _SHARE_LEAD * metric.bar
    if not lead or reach <= lead or metric.low > -lead:
        return None
    amount = f"{min(reach, 1) * 100:.0f} points" if is_rate else f"{min(reach / metric.bar, 1):.0%}"
    return f"a lead of {amount} in {metric.metric.replace('_', ' ')}"
