"""Sums and Student's t that give the same bits on every machine, since signed snapshots rest on them.

Only addition, multiplication, division and square roots are used, which IEEE 754 defines exactly.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.float64]

_TERMS = 60
"""Of the continued fraction. They give ten digits at any degrees of freedom."""


def _as_integers(values: Numbers) -> tuple[NDArray[np.int64], NDArray[np.intc]]:
    """Each row times the power of two that leaves its sum just within 62 bits, and that power."""
    _, exponent = np.frexp(np.abs(values).max(axis=-1, initial=0))
    power = np.minimum(62 - values.shape[-1].bit_length() - exponent, 1023)
    scaled = values * np.ldexp(1.0, power)[..., None]
    return np.rint(scaled, out=scaled).astype(np.int64), power


def total(values: Numbers) -> Numbers:
    """The sum along the last axis, which is the same in any order."""
    integers, power = _as_integers(values)
    found: Numbers = np.ldexp(integers.sum(axis=-1).astype(np.float64), -power)
    return found


def average(values: Numbers) -> Numbers:
    found: Numbers = total(values) / values.shape[-1]
    return found


def t_tails(t: ArrayLike, freedom: int) -> Numbers:
    """P(|T| > |t|), accurate far into the tails."""
    square = np.square(np.minimum(np.abs(np.asarray(t, np.float64)), 1e150))
    x, rest, half = freedom / (freedom + square), square / (freedom + square), freedom / 2
    front = _power(np.sqrt(x), freedom) * np.sqrt(rest) / _beta(freedom)
    is_far = x < (half + 1) / (half + 2.5)
    far = front / half / _fraction(np.where(is_far, x, 0), half, 0.5)
    near = 1 - front / 0.5 / _fraction(np.where(is_far, 0, rest), 0.5, half)
    found: Numbers = np.where(is_far, far, near)
    return found


def t_with_tails(tails: ArrayLike, freedom: int) -> Numbers:
    """The inverse of `t_tails`."""
    wanted, places = np.unique(np.asarray(tails, np.float64), return_inverse=True)
    # The search is over t / (1 + t), which is bounded, among eight parts at a time.
    low, width = np.zeros(wanted.shape), 1.0
    for _ in range(15):
        width /= 8
        points = low + width * np.arange(1, 8)[:, None]
        low = low + width * (t_tails(points / (1 - points), freedom) > wanted).sum(axis=0)
    found: Numbers = ((low + width / 2) / (1 - low - width / 2))[places]
    return found


@cache
def critical_t(tails: float, freedom: int) -> float:
    return float(t_with_tails(tails, freedom))


def root(values: Numbers, degree: int) -> Numbers:
    """Of values between 0 and 1, by bisection."""
    low, width = np.zeros(values.shape), 1.0
    for _ in range(52):
        width /= 2
        low = low + width * (_power(low + width, degree) <= values)
    return low


def _fraction(x: Numbers, a: float, b: float) -> Numbers:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), from its last term up."""
    value = np.ones(x.shape)
    for m in range(_TERMS, 0, -1):
        value = 1 + m * (b - m) / ((a + 2 * m - 1) * (a + 2 * m)) * x / value
        value = 1 - (a + m - 1) * (a + b + m - 1) / ((a + 2 * m - 2) * (a + 2 * m - 1)) * x / value
    return value


def _power(base: Numbers, exponent: int) -> Numbers:
    found = np.ones(base.shape)
    for bit in f"{exponent:b}":
        found = found * found * (base if bit == "1" else 1)
    return found


@cache
def _beta(freedom: int) -> float:
    """B(freedom / 2, 1 / 2)."""
    value = math.pi if freedom % 2 else 2.0
    for each in range(2 - freedom % 2, freedom, 2):
        value *= each / (each + 1)
    return value
