"""What a verdict can claim of a subject against one incumbent, for many pairs at once.

Arrays are by [pair, task, seed], with NaN where an episode is left out. Lower is better, so a pass rate is
given as failures: 1 for an episode that did not work.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mzledger.statistics.v1.samples import Flags
from mzledger.statistics.v2 import paired
from mzledger.statistics.v2.arithmetic import Numbers, average, critical_t, root, t_tails, total

_ROUNDING = 1e-12
_UNSEEN_SHARE = 0.9
"""Of the false-positive rate, for samples that have no lost task. The rest is for those that have too few."""


class Claim(NamedTuple):
    """The subject's mean less the incumbent's, by [pair]."""

    difference: Numbers
    low: Numbers
    high: Numbers
    holds: Flags


def lower(subject: Numbers, other: Numbers, alpha: float, *, bounded: bool = False) -> Claim:
    test = paired.paired_test(paired.values(other), paired.values(subject), alpha=alpha, bounded=bounded)
    return Claim(test.difference, test.low, test.high, test.distinguished & (test.difference < 0))


def within_margin(subject: Numbers, other: Numbers, alpha: float, margin: float) -> Claim:
    """That the subject's failure rate is above the incumbent's by less than the margin.

    A few tasks that are lost outright can make up the whole margin, and a sample can hold too few of them,
    or none. The interval's upper end allows for both.
    """
    own, theirs = paired.values(subject), paired.values(other)
    test, gaps = paired.paired_test(theirs, own, alpha=alpha, bounded=True), own.mean - theirs.mean
    ends = [test.high, _with_one_more_loss(gaps, alpha), _with_unseen_losses(gaps, alpha)]
    high = np.minimum(1, np.max(ends, axis=0))
    return Claim(test.difference, test.low, high, high < margin)


def _with_one_more_loss(gaps: Numbers, alpha: float) -> Numbers:
    """An upper bound on the mean gap, had the sample held its worst task once more.

    It is a quantile of the mean under uniformly random weights, from its first three moments. With 0 or 1
    for each task, those weights give Clopper and Pearson's bound.
    """
    gaps = np.concatenate([gaps, gaps.max(axis=-1, keepdims=True)], axis=-1)
    tasks, mean = gaps.shape[-1], average(gaps)
    deviations = gaps - mean[:, None]
    second, third = average(np.square(deviations)), average(np.square(deviations) * deviations)
    z = critical_t(alpha, 10_000)
    skew = np.maximum(third, 0) / np.maximum(second, _ROUNDING) * (z * z - 1) / 3 / (tasks + 2)
    high: Numbers = mean + z * np.sqrt(second / (tasks + 1)) + skew
    return high


def _with_unseen_losses(gaps: Numbers, alpha: float) -> Numbers:
    """An upper bound on the mean gap, if the sample missed every task on which the gap is 1.

    It misses a share q of the tasks with a chance of (1 - q) ** tasks, and falls t standard errors below the
    mean of the rest with the chance that Student's t gives. The bound is the worst q and t that are together
    as likely as the level.
    """
    tasks, mean = gaps.shape[-1], average(gaps)[:, None]
    error = np.sqrt(total(np.square(gaps - mean)) / (tasks - 1) / tasks)[:, None]
    t, lost = _bad_luck(tasks, alpha / 2 * _UNSEEN_SHARE)
    high: Numbers = (lost + (1 - lost) * (mean + t * error)).max(axis=-1)
    return high


@cache
def _bad_luck(tasks: int, chance: float) -> tuple[Numbers, Numbers]:
    """Pairs of t and q that have this chance, from the largest q to the largest t."""
    last = critical_t(2 * chance, tasks - 1)
    t = last - (last + 6) * np.arange(127, -1, -1) / 127
    tail = t_tails(t, tasks - 1) / 2
    return t, 1 - root(chance / np.where(t < 0, 1 - tail, tail), tasks)


def seldom_works(subject: Numbers, other: Numbers) -> Flags:
    """Never, or under half as often. Where successes are rare, that is within any margin."""
    own, theirs = (1 - average(paired.values(side).mean) for side in (subject, other))
    flags: Flags = (own < _ROUNDING) | (2 * own < theirs - _ROUNDING)
    return flags


def works_less(subject: Numbers, other: Numbers, alpha: float, margin: float) -> Flags:
    """It trails by over the margin, or by over half of it and beyond doubt, or seldom works."""
    own, theirs = paired.values(subject), paired.values(other)
    gap = average(own.mean - theirs.mean) - _ROUNDING
    is_shown = paired.p_values(theirs, own) < alpha if subject.shape[1] > 1 else False
    flags: Flags = (gap > margin) | ((gap > margin / 2) & is_shown) | seldom_works(subject, other)
    return flags
