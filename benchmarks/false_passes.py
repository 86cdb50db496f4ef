"""How often each decision rule passes synthetic families whose truth is known, beside paired t tests.

    python benchmarks/false_passes.py [--simulations N] [--rule RULE]

Families are judged by the code behind `mzledger verdict`, with `min_tasks = 6`, 1,000 resamples and
otherwise the defaults. It exits 1 if a subject that should not pass does so more than 2.5% of the time, by
three standard errors, or if a large advantage passes less than 80% of the time on 20 tasks or more.
"""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np
import scenarios
from scenarios import Design, Numbers

from mzledger.plans import Budget, Decision
from mzledger.statistics.v1.rule import decide
from mzledger.statistics.v1.samples import Flags, Samples, totals_and_counts
from mzledger.statistics.v1.student import leads_across_tasks
from mzledger.statistics.v2.arithmetic import critical_t
from mzledger.statistics.v2.claims import seldom_works, works_less
from mzledger.statistics.v2.rule import alpha_of, tests_of, trailing_pass_rate
from mzledger.text.tables import write_rows

DESIGNS = (
    *(Design(6, 30), Design(10, 5), Design(20, 5), Design(20, 30)),
    *(Design(37, 30), Design(50, 10, ragged=True), Design(50, 1), Design(200, 1), Design(200, 5)),
)
MOST_FALSE_PASSES = 0.025
LEAST_POWER = 0.8
BUDGET, DECISION = Budget(), Decision(min_tasks=6, resamples=1000)


class Case(NamedTuple):
    rule: str
    name: str
    is_null: bool
    """Whether a pass is a false one."""
    rates: Callable[[np.random.Generator, Design, int], tuple[float, float]]
    """The share of that many simulations that the verdict passes, and the share that t tests do."""


def t_test(subject: Numbers, other: Numbers, margin: float = 0) -> Flags:
    """Whether the 95% t interval of the gap in task means is below the margin. By [..., task, seed]."""
    with np.errstate(invalid="ignore", divide="ignore"):
        own, theirs = (np.nansum(side, axis=-1) / (~np.isnan(side)).sum(axis=-1) for side in (subject, other))
        gaps = own - theirs
        tasks = (~np.isnan(gaps)).sum(axis=-1)
        mean = np.nansum(gaps, axis=-1) / tasks
        error = np.sqrt(np.nansum(np.square(gaps - mean[..., None]), axis=-1) / (tasks - 1) / tasks)
    counts, places = np.unique(np.maximum(tasks, 2), return_inverse=True)
    t = np.array([critical_t(0.05, int(count) - 1) for count in counts])[places]
    holds: Flags = (tasks > 1) & (mean + t * error < margin)
    return holds


@dataclass(frozen=True)
class Scenario:
    """For `two-of-three`."""

    incumbents: int = 1
    affinity: float = 0.3
    """The spread, in log odds, of how well an arm suits a task."""
    seeds_differ: bool = True
    always_clean: bool = False
    """If so, tokens and iterations are means over the same episodes, and nearly always err together."""
    skill: float = 0
    """The subject's lead, in log odds of a clean check and of no defect."""
    length: float = 1
    """The length of the subject's replies, as a share of an incumbent's."""
    tail: float = 0.15
    """The spread of the length of replies, on the log scale."""
    defect_odds: float = -0.5
    gives_up: float = 0
    """The share of its episodes that the subject ends, not clean, after one iteration."""
    stubs: float = 0
    """The share in which it gives clean code that does not work."""

    def simulated(self, design: Design, random: np.random.Generator, count: int) -> Samples:
        """By [task, seed, simulation, arm], subject first. One ease drives all three metrics."""
        tasks, arms = design.tasks, 1 + self.incumbents
        grid, is_subject = (tasks, design.seeds, count, arms), np.arange(arms) == 0
        by_task, by_arm = (tasks, 1, count, 1), (tasks, 1, count, arms)
        shape = grid if self.seeds_differ else by_arm
        ease = random.normal(0, 0.8, by_task) + random.normal(0, self.affinity, by_arm)
        ease = np.broadcast_to(ease + is_subject * self.skill, shape)
        needed = random.geometric(1 / (1 + np.exp(-ease)))
        gave_up, is_stub = (
            is_subject & (random.random(shape) < each) for each in (self.gives_up, self.stubs)
        )
        clean = ((needed <= BUDGET.iterations) | self.always_clean) & ~gave_up
        iterations = np.where(gave_up, 1, np.minimum(needed, BUDGET.iterations))
        reply = random.lognormal(6, 0.3, by_task) * random.lognormal(0, self.tail, shape)
        tokens = np.round(500 + iterations * reply * np.where(is_subject, self.length, 1))
        has_defect = is_stub | (random.random(shape) < 1 / (1 + np.exp(ease - self.defect_odds)))
        values = (tokens, iterations, clean, np.where(clean, has_defect, np.nan))
        kept = random.integers(1 if design.ragged else design.seeds, design.seeds + 1, by_arm)
        ruled_out = np.arange(design.seeds)[:, None, None] >= kept
        numbers = (np.broadcast_to(each, grid).astype(float) for each in values)
        return Samples(*numbers, np.zeros(grid, bool), ruled_out)

    def __call__(self, random: np.random.Generator, design: Design, simulations: int) -> tuple[float, float]:
        arms, passes, by_t = [f"arm-{number}" for number in range(1 + self.incumbents)], 0, 0
        for count in scenarios.batches(simulations, design.tasks * design.seeds * len(arms)):
            batch = self.simulated(design, random, count)
            recorded = batch.as_recorded()
            # A pass needs these two guards, which are quick on a batch. The whole rule judges what is left.
            by_task = totals_and_counts(recorded).sum(axis=1)
            leads = leads_across_tasks(by_task[:, :, :1], by_task[:, :, 1:], DECISION.confidence).all(axis=1)
            left = np.flatnonzero(leads.sum(axis=-1) >= DECISION.wins_needed)
            own, other = (batch.defective[:, :, left, :2] != 0).astype(float).transpose(3, 2, 0, 1)
            for place in left[~works_less(own, other, alpha_of(DECISION), DECISION.margin)]:
                samples = Samples(*(getattr(batch, each.name)[:, :, place] for each in fields(batch)))
                passes += decide(samples, arms, arms[0], DECISION, BUDGET).verdict == "pass" and not any(
                    trailing_pass_rate(samples, arms, arms[0], DECISION)
                )
            kept = np.where(batch.ruled_out[..., None], np.nan, recorded).transpose(3, 4, 2, 0, 1)
            by_t += (t_test(kept[:1], kept[1:]).all(axis=0).sum(axis=0) >= DECISION.wins_needed).sum()
        return passes / simulations, by_t / simulations


@dataclass(frozen=True)
class Paired:
    """For `works-more` and `fewer-tokens`."""

    rule: str
    rate: float = 0.5
    gain: float = 0
    ratio: float = 1
    """Of the subject's tokens to the incumbent's."""
    tail: float = 0.3
    lost: float = 0
    """The share of tasks on which the subject never works."""
    solved: bool = False
    """Whether the incumbent always works on those."""

    def __call__(self, random: np.random.Generator, design: Design, simulations: int) -> tuple[float, float]:
        other, subject = scenarios.passes(random, design, simulations, self.rate, self.gain)
        is_lost = random.random((simulations, design.tasks, 1)) < self.lost
        pairs = {"failure_rate": (1 - subject * ~is_lost, (1 - other) * ~(is_lost & self.solved))}
        tests = tests_of(Decision.model_validate({"rule": self.rule}))
        passes, by_t = ~seldom_works(*pairs["failure_rate"]), np.ones(simulations, bool)
        for name, test in tests.items():
            if name == "tokens":
                # They are independent of results, so they are drawn only where they still matter.
                passes, by_t = passes[passes | by_t], by_t[passes | by_t]
                pairs[name] = scenarios.tokens(random, design, len(passes), self.ratio, tail=self.tail)[::-1]
            if passes.any():
                passes[passes] = test(*(side[passes] for side in pairs[name])).holds
            by_t &= t_test(*pairs[name], DECISION.margin * (name != "tokens" and self.rule == "fewer-tokens"))
        return passes.sum() / simulations, by_t.sum() / simulations


def cases() -> Iterator[Case]:
    for name, is_null, scenario in (
        ("no difference", True, Scenario()),
        ("no difference, 5 incumbents", True, Scenario(incumbents=5)),
        ("no difference, arms suit different tasks", True, Scenario(affinity=1.5)),
        (
            "the same, seeds agree, all clean",
            True,
            Scenario(affinity=1.5, seeds_differ=False, always_clean=True),
        ),
        ("no difference, rare successes", True, Scenario(defect_odds=3)),
        ("no difference, heavy-tailed tokens", True, Scenario(tail=1.5)),
        ("small advantage", False, Scenario(skill=0.5, length=0.9)),
        ("small advantage, rare successes", False, Scenario(skill=0.5, length=0.9, defect_odds=3)),
        ("small advantage, heavy-tailed tokens", False, Scenario(skill=0.5, length=0.9, tail=1.5)),
        ("large advantage", False, Scenario(skill=2, length=0.7)),
        ("the same, but gives up on 60%", True, Scenario(skill=2, length=0.7, gives_up=0.6)),
        ("the same, but 80% are stubs", True, Scenario(skill=2, length=0.7, stubs=0.8)),
    ):
        yield Case("two-of-three", name, is_null, scenario)
    for name, is_null, truth in (
        ("both work 50%", True, {}),
        ("both work 3%", True, {"rate": 0.03}),
        ("60% against 50%", False, {"gain": 0.1}),
        ("8% against 3%", False, {"rate": 0.03, "gain": 0.05}),
    ):
        yield Case("works-more", name, is_null, Paired("works-more", **truth))
    cheaper = partial(Paired, "fewer-tokens", ratio=0.5)
    # Each pass rate that should not pass trails by exactly the margin.
    for name, is_null, paired in (
        ("40% against 50%", True, cheaper(gain=-0.1)),
        ("88% against 98%", True, cheaper(rate=0.98, gain=-0.1)),
        ("2% against 12%", True, cheaper(rate=0.12, gain=-0.1)),
        ("both 50%, but loses 1 task in 5", True, cheaper(lost=1 / 5)),
        ("both 80%, but loses 1 task in 8", True, cheaper(rate=0.8, lost=1 / 8)),
        ("both 50%, but loses 1 solved task in 10", True, cheaper(lost=0.1, solved=True)),
        ("both 98%, but loses 1 solved task in 10", True, cheaper(rate=0.98, lost=0.1, solved=True)),
        (
            "5 points behind, and loses 1 solved task in 19",
            True,
            cheaper(0.9, -0.05, lost=1 / 19, solved=True),
        ),
        ("12.5 points ahead, but loses 1 solved task in 5", True, cheaper(gain=0.125, lost=0.2, solved=True)),
        ("70% against 50%, equal heavy-tailed tokens", True, cheaper(gain=0.2, ratio=1, tail=1.5)),
        ("both work 50%, 30% fewer tokens", False, cheaper(ratio=0.7)),
        ("both work 90%, 30% fewer tokens", False, cheaper(rate=0.9, ratio=0.7)),
        ("both work 5%, 30% fewer tokens", False, cheaper(rate=0.05, ratio=0.7)),
        ("60% against 50%, 30% fewer tokens", False, cheaper(gain=0.1, ratio=0.7)),
        ("both work 50%, heavy-tailed tokens", False, cheaper(tail=1.5)),
    ):
        yield Case("fewer-tokens", name, is_null, paired)


def measured(case: Case, design: Design, simulations: int) -> tuple[float, float, bool]:
    """The two rates, and whether the verdict's misses its target."""

    def is_too_high(rate: float, count: int) -> bool:
        return rate > MOST_FALSE_PASSES + 3 * math.sqrt(MOST_FALSE_PASSES * (1 - MOST_FALSE_PASSES) / count)

    count = max(1, simulations // (5 if case.rule == "two-of-three" else 1) // (1 if case.is_null else 2))
    random = scenarios.generator(case.rule, case.name, design)
    rate, by_t = case.rates(random, design, count)
    if not case.is_null:
        return rate, by_t, case.name == "large advantage" and design.tasks >= 20 and rate < LEAST_POWER
    if is_too_high(rate, count):
        # Among a hundred figures one may be high by chance. Four more batches are pooled with it.
        rate, by_t = np.mean([(rate, by_t), *(case.rates(random, design, count) for _ in range(4))], axis=0)
        count *= 5
    return rate, by_t, is_too_high(rate, count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--simulations", type=int, default=2000, help="half where a pass is due; a fifth for two-of-three"
    )
    parser.add_argument("--rule", help="simulate this rule alone")
    options = parser.parse_args()
    chosen = [each for each in cases() if options.rule in (None, each.rule)]
    found = iter(scenarios.on_every_core(measured, product(chosen, DESIGNS, [options.simulations])))
    misses = []
    for rule, group in groupby(chosen, key=lambda case: case.rule):
        rows = []
        for case in group:
            row, digits = [case.name.capitalize(), "no" if case.is_null else "yes"], int(case.is_null)
            for design, (rate, by_t, is_missed) in zip(DESIGNS, islice(found, len(DESIGNS)), strict=True):
                row.append(f"{rate * 100:.{digits}f} ({by_t * 100:.{digits}f})")
                misses += [f"Missed: {rule}, {case.name}, {design}."] * bool(is_missed)
            rows.append(row)
        write_rows(sys.stdout, (rule, "Should pass", *map(str, DESIGNS)), rows, "markdown")
        print()
    print(
        "Percent of families that passed, by tasks and seeds. In brackets: by paired t tests.",
        *misses,
        sep="\n",
    )
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
