"""Synthetic experiments with a known true difference, for measuring false positives, power and coverage.

Tasks are drawn afresh for each experiment, so the truth is the mean over all tasks that could be drawn.
"""

import multiprocessing
import os
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Design:
    tasks: int
    seeds: int
    seeds_b: int | None = None
    """If the second side has another number."""
    ragged: bool = False
    """Each task and side has from one sample up to its number of seeds."""

    def __str__(self) -> str:
        seeds = f"{'1 to ' * self.ragged}{self.seeds}" + (f" against {self.seeds_b}" if self.seeds_b else "")
        return f"{self.tasks} × {seeds}"  # noqa: RUF001


def generator(*names: object) -> np.random.Generator:
    """Seeded by what it is for, so that adding a scenario changes no other."""
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def on_every_core(measure: Callable[..., Result], cells: Iterable[tuple[Any, ...]]) -> list[Result]:
    """`measure(*cell)` for each. A cell seeds its own generator, so the cores change no figure."""
    # Workers read these as they start. Threads inside each would only compete.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(measure, *zip(*cells, strict=True)))


def batches(experiments: int, cells: int) -> list[int]:
    """Counts that add up to `experiments`, each few enough for arrays of that many cells to stay in cache."""
    step = max(1, 200_000 // cells)
    return [min(step, experiments - done) for done in range(0, experiments, step)]


def passes(
    random: np.random.Generator,
    design: Design,
    experiments: int,
    rate: float,
    gain: float = 0.0,
    *,
    spread: float = 1.5,
    interaction: float = 0.5,
) -> tuple[Numbers, Numbers]:
    """Each side's 0 or 1 by [experiment, task, seed], NaN where absent. True rates: `rate`, `rate + gain`.

    On the logit scale, tasks differ with deviation `spread`, and each side on each task by `interaction`.
    """
    shape = (experiments, design.tasks, 1)
    ease = spread * random.standard_normal(shape)

    def side(mean: float, seeds: int) -> Numbers:
        logit = (
            _centre(mean, np.hypot(spread, interaction)) + ease + interaction * random.standard_normal(shape)
        )
        drawn = random.random((*shape[:2], seeds)) < 1 / (1 + np.exp(-logit))
        return _thinned(random, design, drawn.astype(np.float64))

    return side(rate, design.seeds), side(rate + gain, design.seeds_b or design.seeds)


def tokens(
    random: np.random.Generator,
    design: Design,
    experiments: int,
    ratio: float = 1.0,
    *,
    tail: float = 1.0,
    spread: float = 0.5,
    interaction: float = 0.1,
) -> tuple[Numbers, Numbers]:
    """Log-normal counts, laid out as `passes`, whose true means are 1,000 and 1,000 times `ratio`.

    On the log scale, samples of a task differ with deviation `tail`.
    """
    shape = (experiments, design.tasks, 1)
    length = spread * random.standard_normal(shape) - (spread**2 + interaction**2 + tail**2) / 2

    def side(mean: float, seeds: int) -> Numbers:
        own = interaction * random.standard_normal(shape) + tail * random.standard_normal((*shape[:2], seeds))
        return _thinned(random, design, np.rint(mean * np.exp(length + own)))

    return side(1000, design.seeds), side(1000 * ratio, design.seeds_b or design.seeds)


def _thinned(random: np.random.Generator, design: Design, drawn: Numbers) -> Numbers:
    if design.ragged:
        seeds = drawn.shape[-1]
        drawn[np.arange(seeds) >= random.integers(1, seeds + 1, (*drawn.shape[:2], 1))] = np.nan
    return drawn


@cache
def _centre(rate: float, deviation: float) -> float:
    """The logit about which tasks must scatter for their mean rate to be `rate`."""
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    centres = np.linspace(-20, 20, 8001)
    means = (weights / (1 + np.exp(-centres[:, None] - deviation * points))).sum(axis=1) / weights.sum()
    return float(np.interp(rate, means, centres))
