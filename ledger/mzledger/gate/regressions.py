"""Where a commit's episodes are worse than a baseline's, task by task."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from mzledger.events.outcomes import IN_THE_RATE
from mzledger.gate.significance import Tested, stratum, tested, tested_both_ways, threshold, widest_stratum

Episode = dict[str, Any]
Sides = tuple[list[Episode], list[Episode]]
"""The baseline's episodes of one task, and the commit's."""

_ROUNDING = 1e-9
_MEANS_SHARE = 0.2

# Each gives an episode's value, where higher is worse, or None if the episode has none.
METRICS: dict[str, Callable[[Episode], float | None]] = {
    "works": lambda episode: episode["outcome"] != "working" if episode["outcome"] in IN_THE_RATE else None,
    "clean": lambda episode: None if episode["clean"] is None else not episode["clean"],
    "iterations": lambda episode: episode["iterations"] if episode["clean"] else None,
    "tokens": lambda episode: episode["tokens"],
}
RATES = ("works", "clean")


@dataclass(frozen=True)
class Criteria:
    metrics: Sequence[str] = tuple(METRICS)
    alpha: float = 0.05
    """The false-positive rate: the chance, at most, that a commit which changed nothing fails."""
    tolerance: float = 0.0
    """The fall in a rate that is let through: 0.05 is five points."""
    cost_tolerance: float = 0.1
    """The rise in iterations or tokens that is let through: 0.1 is a tenth."""
    strict: bool = False
    """Fail on any change past the tolerance, with no test. For results that do not vary between runs."""


class Group(NamedTuple):
    family: str
    arm: str
    model: str


@dataclass(frozen=True)
class Change:
    """The shape of a change for the worse, and no more."""

    family: str
    arm: str
    model: str
    metric: str
    task: str | None
    """The opaque id, or None for the mean over the tasks that were compared."""
    size: float
    """For a rate, the commit's less the baseline's. For a cost, the rise as a fraction of the baseline's."""
    p_value: float
    distinguished: bool = False
    """Whether this alone fails the gate."""


class Paired(NamedTuple):
    cells: dict[tuple[Group, str], dict[tuple[str, str], Sides]]
    """By group and the commit's config, then by task and digest."""
    missing: int
    """Cells in which the baseline has a result, and the commit has none."""
    other_config: bool


def paired(baseline: list[Episode], commit: list[Episode]) -> Paired:
    before, after = _by_config(baseline), _by_config(commit)
    cells: dict[tuple[Group, str], dict[tuple[str, str], Sides]] = {}
    missing, other_config = 0, False
    for group, configs in before.items():
        for config, tasks in configs.items():
            ours = after.get(group, {})
            # A commit may well change an arm's guide or pins. With one config a side, which to pair is plain.
            match = next(iter(ours)) if len(configs) == len(ours) == 1 else config
            other_config |= match != config
            shared = {task: (tasks[task], ours[match][task]) for task in tasks if task in ours.get(match, {})}
            missing += sum(
                _has_result(tasks[task]) and not _has_result(shared.get(task, ([], []))[1]) for task in tasks
            )
            if shared:
                cells[group, match] = shared
    return Paired(cells, missing, other_config)


def _has_result(episodes: list[Episode]) -> bool:
    return any(episode["outcome"] in IN_THE_RATE for episode in episodes)


def _by_config(episodes: list[Episode]) -> dict[Group, dict[str, dict[tuple[str, str], list[Episode]]]]:
    groups: dict[Group, dict[str, dict[tuple[str, str], list[Episode]]]] = defaultdict(dict)
    for episode in episodes:
        tasks = groups[Group(episode["family"], episode["arm"], episode["model"])].setdefault(
            episode["config"], {}
        )
        tasks.setdefault((episode["task"], episode["fixture_digest"]), []).append(episode)
    return groups


class _Sample(NamedTuple):
    task: str
    before: list[float]
    after: list[float]


_Samples = dict[tuple[Group, str, str], list[_Sample]]
"""By group, config and metric: the tasks that have the metric on both sides."""


@dataclass(frozen=True)
class Compared:
    regressions: list[Change]
    undistinguished: list[Change]
    tasks: int
    samples: _Samples
    criteria: Criteria

    @property
    def can_fail(self) -> bool:
        """False if there are too few samples for even a total collapse to be told from chance."""
        return _can_fail(self.samples, self.criteria)


def compared(pairs: Paired, criteria: Criteria) -> Compared:
    samples = {
        (group, config, metric): found
        for (group, config), tasks in sorted(pairs.cells.items())
        for metric in criteria.metrics
        if (found := list(_samples(metric, tasks)))
    }
    regressions, undistinguished = [], []
    for worse in _worse(samples, criteria).values():
        whole = any(change.distinguished and change.task is None for change in worse)
        regressions += [change for change in worse if whole or change.distinguished]
        undistinguished += [change for change in worse if not (whole or change.distinguished)]
    tasks = {sample.task for each in samples.values() for sample in each}
    return Compared(regressions, undistinguished, len(tasks), samples, criteria)


def _samples(metric: str, tasks: dict[tuple[str, str], Sides]) -> Iterator[_Sample]:
    for (task, _), sides in sorted(tasks.items()):
        before, after = ([v for v in map(METRICS[metric], side) if v is not None] for side in sides)
        if before and after:
            yield _Sample(task, before, after)


def _can_fail(samples: _Samples, criteria: Criteria) -> bool:
    """Whether every group would fail, had all its episodes gone from good to bad."""
    collapsed = {
        key: [_Sample(task, [0] * len(before), [1] * len(after)) for task, before, after in each]
        for key, each in samples.items()
    }
    found = _worse(collapsed, replace(criteria, tolerance=0, cost_tolerance=0))
    failing = {key[:2] for key, changes in found.items() if any(each.distinguished for each in changes)}
    return failing == {key[:2] for key in samples}


def _worse(samples: _Samples, criteria: Criteria) -> dict[tuple[Group, str, str], list[Change]]:
    found = {key: list(_changes(key[0], key[2], each)) for key, each in samples.items()}
    # Rates and costs get half of alpha each. Costs always vary, and their many tests would drown the rest.
    tests: dict[bool, dict[bool, list[Tested]]] = defaultdict(lambda: {True: [], False: []})
    for (_, _, metric), each in found.items():
        for change, test in each:
            tests[metric in RATES][change.task is None].append(test)
    limits = {is_rate: _limits(each, criteria.alpha / len(tests)) for is_rate, each in tests.items()}
    return {
        key: [
            replace(
                change,
                distinguished=criteria.strict
                or change.p_value <= limits[change.metric in RATES][change.task is None],
            )
            for change, _ in each
            if _is_worse(change, criteria)
        ]
        for key, each in found.items()
    }


def _limits(tests: dict[bool, list[Tested]], alpha: float) -> dict[bool, float]:
    """The threshold for means (True) and for single tasks. Many tasks cannot dilute the means' share."""
    together = threshold([*tests[True], *tests[False]], alpha)
    apart = {
        True: threshold(tests[True], alpha * _MEANS_SHARE),
        False: threshold(tests[False], alpha * (1 - _MEANS_SHARE)),
    }
    limits = apart if tests[True] and apart[True] > together else dict.fromkeys(apart, together)
    # With few seeds no single task can reach its threshold, and what tasks cannot spend goes to the means.
    spent = limits[False] * sum(test.smallest_possible <= limits[False] for test in tests[False])
    if spent < alpha:
        limits[True] = max(limits[True], threshold(tests[True], alpha - spent))
    return limits


def _changes(group: Group, metric: str, samples: list[_Sample]) -> Iterator[tuple[Change, Tested]]:
    """The mean over tasks, if there are several, and then each task."""
    means = [(fmean(each.before), fmean(each.after)) for each in samples]
    halves = [stratum(each.before, each.after) for each in samples]
    widest = [] if metric in RATES else [widest_stratum(each.before, each.after) for each in samples]
    whole: list[tuple[str | None, slice]] = [(None, slice(None))] * (len(samples) > 1)
    for name, some in [*whole, *((each.task, slice(at, at + 1)) for at, each in enumerate(samples))]:
        old, new = map(fmean, zip(*means[some], strict=True))
        size = old - new if metric in RATES else (new - old) / max(old, 1)
        test = tested_both_ways(halves[some], widest[some]) if widest else tested(halves[some])
        yield Change(*group, metric, name, round(size, 9), test.p_value), test


def _is_worse(change: Change, criteria: Criteria) -> bool:
    if change.metric in RATES:
        return -change.size > criteria.tolerance + _ROUNDING
    return change.size > criteria.cost_tolerance + _ROUNDING
