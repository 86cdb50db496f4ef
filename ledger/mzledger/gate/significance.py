"""Whether a commit did worse than chance allows: an exact one-sided test, stratified by task.

If nothing changed, then within a task any of the episodes could as well have been the commit's, so
its count of bad ones is hypergeometric. The sum over tasks is their convolution. With one task this is
Fisher's exact test.

A cost is bad above its task's median, which sees a rise in every episode and is blind to a rise in a few.
So costs are also cut where they part most widely, and there a task counts by the square of the gap. Cuts and
weights depend on the two sides' values together, and not on which side has which, so the test stays exact.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import lgamma, log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_WEIGHT = 4


class Stratum(NamedTuple):
    episodes: int
    bad: int
    of_commit: int
    bad_of_commit: int
    weight: int = 1


class Tested(NamedTuple):
    p_value: float
    smallest_possible: float
    """The p-value of the worst result that these counts allow."""


def stratum(baseline: Sequence[float], commit: Sequence[float]) -> Stratum:
    """Higher is worse. `Bad` is above the cut that halves the two sides' values together most evenly."""
    pooled = sorted([*baseline, *commit])
    cut = min(sorted(set(pooled)), key=lambda value: abs(2 * bisect_right(pooled, value) - len(pooled)))
    return _cut_at(cut, pooled, commit)


def _cut_at(cut: float, pooled: list[float], commit: Sequence[float]) -> Stratum:
    return Stratum(
        len(pooled), len(pooled) - bisect_right(pooled, cut), len(commit), sum(v > cut for v in commit)
    )


def widest_stratum(baseline: Sequence[float], commit: Sequence[float]) -> tuple[Stratum, float]:
    """The cut that explains most of the variance on a log scale, and the gap between its two means."""
    pooled = sorted([*baseline, *commit])
    size, sums = len(pooled), list(accumulate(map(log1p, pooled)))
    gaps = {
        low: (sums[-1] - sums[low - 1]) / (size - low) - sums[low - 1] / low
        for low in range(1, size)
        if pooled[low - 1] < pooled[low]
    }
    low = max(gaps, key=lambda low: low * (size - low) * gaps[low] ** 2, default=size)
    return _cut_at(pooled[low - 1], pooled, commit), gaps.get(low, 0)


def tested_both_ways(halves: Sequence[Stratum], widest: Sequence[tuple[Stratum, float]]) -> Tested:
    """The smaller of the two tests' p-values, doubled, unless they are the same test."""
    most = max(gap for _, gap in widest) or 1
    weighted = [each._replace(weight=round(_MOST_WEIGHT * (gap / most) ** 2)) for each, gap in widest]
    if all(
        each[:4] == half[:4] and each.weight == _MOST_WEIGHT * (each.bad > 0)
        for each, half in zip(weighted, halves, strict=True)
    ):
        return tested(halves)
    return Tested(*(min(1.0, 2 * min(pair)) for pair in zip(tested(halves), tested(weighted), strict=True)))


def tested(strata: Iterable[Stratum]) -> Tested:
    return _tested(tuple(strata))


@lru_cache(maxsize=1024)
def _tested(strata: tuple[Stratum, ...]) -> Tested:
    chances: NDArray[np.float64] = np.ones(1)
    observed = 0
    for each in strata:
        fewest, masses = _hypergeometric(*each[:3])
        if each.weight and len(masses) > 1:
            spaced = np.zeros((len(masses) - 1) * each.weight + 1)
            spaced[:: each.weight] = masses
            chances = np.convolve(chances, spaced).astype(np.float64)
            observed += (each.bad_of_commit - fewest) * each.weight
    return Tested(_rounded(chances[observed:].sum()), _rounded(chances[-1]))


def _rounded(chance: float) -> float:
    """So that 1 in 20 is 0.05 on every machine."""
    return min(1.0, float(f"{chance:.9g}"))


def threshold(tests: Iterable[Tested], alpha: float) -> float:
    """Tarone's correction: Bonferroni's, counting only the tests that could reach the threshold at all."""
    possible = sorted(test.smallest_possible for test in tests)
    shares = 1
    while bisect_right(possible, alpha / shares) > shares:
        shares += 1
    return alpha / shares


@lru_cache(maxsize=4096)
def _hypergeometric(episodes: int, bad: int, drawn: int) -> tuple[int, NDArray[np.float64]]:
    fewest = max(0, drawn - (episodes - bad))
    logs = [
        _log_choose(bad, count) + _log_choose(episodes - bad, drawn - count) - _log_choose(episodes, drawn)
        for count in range(fewest, min(bad, drawn) + 1)
    ]
    return fewest, np.exp(logs)


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
