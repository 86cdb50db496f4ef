"""The paired test over tasks, for many pairs at once. Arrays are by [pair, task], and results by [pair].

Each task gives one difference, B's mean less A's, and every task has the same weight.

- The p-value is two-sided. Where at most 24 tasks differ it is the exact sign-flip test's, and otherwise
  the paired t test's.
- Both take a difference to be as likely as its negative, which fails when one side has more samples: one
  sample of a rare success is usually below the mean of thirty. So there the difference must also exceed what
  shuffling each task's samples between the sides would give.
- The interval is the t interval, widened where that covers too little. It excludes 0 exactly when the test
  rejects: where it would not, its end nearer 0 comes from the p-value.

Nothing here is random, and no result depends on the order of the tasks.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mzledger.statistics.v2.arithmetic import (
    Numbers,
    average,
    critical_t,
    t_tails,
    t_with_tails,
    total,
)

MOST_FLIPPED = 24
POWER = 0.8
"""The power at which a difference counts as detectable."""
_NORMAL = 10_000
"""Degrees of freedom at which t stands for the normal distribution."""
_ROUNDING = 1e-12


class Samples(NamedTuple):
    """One side's samples of each task. Every task has at least one."""

    mean: Numbers
    size: Numbers
    squares: Numbers
    """The sum of their squared distances from `mean`."""


class PairedTest(NamedTuple):
    difference: Numbers
    low: Numbers
    high: Numbers
    p_value: Numbers
    distinguished: NDArray[np.bool_]
    standard_error: Numbers
    detectable: Numbers
    """The smallest true difference that this design finds with 80% power. Infinite if tasks are too few."""
    seed_share: Numbers
    """The share of the variance that endless seeds would remove. NaN if a side repeats no task."""


def rates(passed: ArrayLike, size: ArrayLike) -> Samples:
    """Samples that are 0 or 1."""
    passes, sizes = np.broadcast_arrays(
        np.atleast_2d(np.asarray(passed, np.float64)), np.asarray(size, float)
    )
    return Samples(passes / sizes, sizes, passes * (sizes - passes) / sizes)


def values(samples: ArrayLike) -> Samples:
    """From values by [pair, task, sample], with NaN where a task has fewer."""
    given = np.asarray(samples, np.float64)
    is_there = ~np.isnan(given)
    size = np.count_nonzero(is_there, axis=-1).astype(np.float64)
    mean = total(np.where(is_there, given, 0)) / size
    return Samples(mean, size, total(np.square(np.where(is_there, given - mean[..., None], 0))))


def fewest_tasks(alpha: float = 0.05) -> int:
    """How many tasks must differ, all one way, for a p-value below `alpha`."""
    return next(tasks for tasks in range(2, 2000) if math.ldexp(2, -tasks) < alpha)


def p_values(a: Samples, b: Samples) -> Numbers:
    """Of no difference. It needs two tasks or more, and is quicker than `paired_test`."""
    differences = _differences(a, b)
    tasks, mean = differences.shape[-1], average(differences)
    variance = total(np.square(differences - mean[:, None])) / (tasks - 1) / tasks
    found = t_tails(_ratio(mean, np.sqrt(variance)), tasks - 1)
    if (few := np.count_nonzero(differences, axis=-1) <= MOST_FLIPPED).any():
        found[few] = _sign_flip(differences[few])
    shuffled = _shuffling_error(a, b)
    if (lopsided := shuffled > 0).any():
        found[lopsided] = np.maximum(found[lopsided], t_tails(mean[lopsided] / shuffled[lopsided], _NORMAL))
    return found


def paired_test(a: Samples, b: Samples, *, alpha: float = 0.05, bounded: bool = False) -> PairedTest:
    """It needs two tasks or more. Values that are `bounded` lie between 0 and 1, as rates do."""
    differences, p_value = _differences(a, b), p_values(a, b)
    tasks, mean = differences.shape[-1], average(differences)
    t, step = critical_t(alpha, tasks - 1), _step(a, b, bounded)
    deviations = differences - mean[:, None]
    squares = total(np.square(deviations))
    variance = squares / (tasks - 1)
    shuffled = _shuffling_error(a, b)
    # Tasks that all agree do not show that the next one would. It could differ by a step, and by more where
    # many tasks always pass or always fail. Wilson's interval bounds the share of such unseen tasks.
    reach = np.maximum(step, _share_at_bounds(a, b) / 2) if bounded else step
    least = np.maximum(reach * t * t / (tasks + t * t), critical_t(alpha, _NORMAL) * shuffled)
    # A sample can miss a long tail altogether, so values that vary much for their size are taken to have one.
    level = np.maximum(np.sqrt(variance), average(np.abs(a.mean) + np.abs(b.mean)) / 2)
    growth = _ratio(variance * (not bounded), level)
    below, above = (np.maximum(least, _margin(side * deviations, variance, growth, t)) for side in (-1, 1))
    distinguished = p_value < alpha
    low, high = mean - below, mean + above
    if (disagrees := distinguished != ((low > 0) | (high < 0))).any():
        near = mean.copy()
        near[disagrees] *= 1 - t / t_with_tails(p_value[disagrees], tasks - 1)
        low, high = np.where(disagrees & (mean > 0), near, low), np.where(disagrees & (mean < 0), near, high)
    if bounded:
        low, high = np.maximum(low, -1), np.minimum(high, 1)
    error = np.maximum(np.sqrt(variance / tasks), shuffled)
    # However alike the sides look, enough tasks must differ by a whole step.
    needed = fewest_tasks(alpha)
    floor = step * min(1, (needed + critical_t(2 - 2 * POWER, _NORMAL) * math.sqrt(needed)) / tasks)
    smallest = np.maximum(detectable(error, tasks, alpha), floor)
    seed_share = np.minimum(1, _ratio(_seed_variance(a) + _seed_variance(b), variance))
    return PairedTest(mean, low, high, p_value, distinguished, error, smallest, seed_share)


def power(difference: ArrayLike, standard_error: ArrayLike, tasks: int, alpha: float = 0.05) -> Numbers:
    """About how often the test finds a true difference of this size, by the shifted t distribution."""
    shift = _ratio(np.abs(np.asarray(difference, np.float64)), np.asarray(standard_error, np.float64))
    if tasks < fewest_tasks(alpha):
        return np.zeros(shift.shape)
    beyond = shift - critical_t(alpha, tasks - 1)
    tail = t_tails(beyond, tasks - 1) / 2
    return np.where(beyond > 0, 1 - tail, tail)


def detectable(standard_error: ArrayLike, tasks: int, alpha: float = 0.05) -> Numbers:
    """The difference at which `power` is 80%."""
    error = np.asarray(standard_error, np.float64)
    if tasks < fewest_tasks(alpha):
        return np.full(error.shape, np.inf)
    return error * (critical_t(alpha, tasks - 1) + critical_t(2 - 2 * POWER, tasks - 1))


def holm(p_value: ArrayLike) -> Numbers:
    """P-values adjusted along the last axis, so that a level bounds the chance of any false positive."""
    given = np.asarray(p_value, np.float64)
    order = np.argsort(given, axis=-1, kind="stable")
    stepped = np.take_along_axis(given, order, -1) * np.arange(given.shape[-1], 0, -1)
    adjusted = np.empty(given.shape)
    np.put_along_axis(adjusted, order, np.minimum(1, np.maximum.accumulate(stepped, axis=-1)), -1)
    return adjusted


def _differences(a: Samples, b: Samples) -> Numbers:
    found = b.mean - a.mean
    found *= np.abs(found) > _ROUNDING * np.abs(a.mean)
    return found


def _ratio(above: Numbers, below: Numbers) -> Numbers:
    """0 / 0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(above == 0, 0, above / below)


def _sign_flip(differences: Numbers) -> list[float]:
    # In whole parts of the largest, so that pairs with the same pattern of differences are counted once.
    scaled = _ratio(differences, np.abs(differences).max(axis=-1, keepdims=True))
    steps = np.rint(np.ldexp(scaled, 44)).astype(np.int64)
    sizes = np.sort(np.abs(steps), axis=-1)[:, -MOST_FLIPPED:]
    return [
        _share_as_far(observed, each.tobytes())
        for observed, each in zip(np.abs(steps.sum(axis=-1)).tolist(), sizes, strict=True)
    ]


@lru_cache(maxsize=32_768)
def _share_as_far(observed: int, sizes: bytes) -> float:
    """The share of all choices of sign whose sum is as far from 0, counted by matching two halves."""
    steps = np.frombuffer(sizes, np.int64)
    steps = steps[steps > 0]
    # Sums that differ only by rounding are ties.
    if (observed := observed - (int(steps.sum()) >> 36)) <= 0:
        return 1.0
    first, second = (np.sort(_signs(len(half)) @ half) for half in (steps[::2], steps[1::2]))
    return math.ldexp(int(np.searchsorted(first, second - observed, side="right").sum()), 1 - len(steps))


@cache
def _signs(count: int) -> NDArray[np.int64]:
    return 1 - 2 * (np.arange(1 << count)[:, None] >> np.arange(count) & 1)


def _shuffling_error(a: Samples, b: Samples) -> Numbers:
    """The standard error if each task's samples were dealt to the sides at random. 0 if their sizes match."""
    found = np.zeros(len(a.mean))
    if (unequal := (a.size != b.size).any(axis=-1)).any():
        a, b = (Samples(*(part[unequal] for part in side)) for side in (a, b))
        size, product = a.size + b.size, a.size * b.size
        variances = ((a.squares + b.squares) * size / product + np.square(b.mean - a.mean)) / (size - 1)
        found[unequal] = np.sqrt(total(variances)) / a.mean.shape[-1]
    return found


def _margin(deviations: Numbers, variance: Numbers, least_growth: Numbers, t: float) -> Numbers:
    """How far above the mean the interval ends.

    Where a few tasks lie far above the rest, a higher mean would come with more of them, and so with more
    variance. As in Wilson's interval, the end is where the distance is t errors of the variance there.
    """
    squares = np.square(deviations)
    growth = np.maximum(least_growth, _ratio(total(squares * deviations), total(squares)))
    scale = t * t / deviations.shape[-1]
    found: Numbers = scale * growth / 2 + np.sqrt(np.square(scale * growth / 2) + scale * variance)
    return found


def _step(a: Samples, b: Samples, bounded: bool) -> Numbers:
    """The least gap between two tasks' means."""
    ends = [np.full((len(a.mean), 1), end) for end in (0.0, 1.0)[: 2 * bounded]]
    ordered = np.sort(np.concatenate([a.mean, b.mean, *ends], axis=-1), axis=-1)
    gaps = np.diff(ordered, axis=-1)
    least = np.where(gaps > _ROUNDING * np.abs(ordered[:, 1:]), gaps, np.inf).min(axis=-1)
    return np.where(np.isfinite(least), least, 0)


def _share_at_bounds(a: Samples, b: Samples) -> Numbers:
    means = np.concatenate([a.mean, b.mean], axis=-1)
    found: Numbers = np.count_nonzero((means == 0) | (means == 1), axis=-1) / means.shape[-1]
    return found


def _seed_variance(side: Samples) -> Numbers:
    """What sampling within tasks adds to the variance of a task's mean."""
    repeated = np.count_nonzero(side.size > 1, axis=-1)
    within = total(side.squares / np.where(side.size > 1, side.size - 1, 1)) / np.where(
        repeated, repeated, np.nan
    )
    found: Numbers = within * average(1 / side.size)
    return found
