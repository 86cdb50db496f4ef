"""False positives, power and coverage of `compare` and the gate, beside a paired t test, on synthetic data.

    python benchmarks/error_rates.py [--experiments N] [--gate-experiments N] [--only compare|gate]

It runs the tests behind the two commands, and prints the tables of docs/comparing.md and docs/ci.md. It exits
1 if false positives are over 5% by more than three standard errors, if an interval covers under 93%, or if
`compare` has too little of the t test's power on 20 tasks.
"""

import argparse
import math
import sys
from dataclasses import dataclass

import numpy as np
from scenarios import Design, Numbers, generator, on_every_core, passes, tokens

from mzledger.gate import Criteria
from mzledger.gate.regressions import Episode, compared, paired
from mzledger.statistics.v2.arithmetic import critical_t
from mzledger.statistics.v2.paired import paired_test, values
from mzledger.text.tables import write_rows

LEVEL, LEAST_COVERAGE = 0.05, 0.93
LEAST_SHARE_OF_POWER = {Design(20, 30): 0.9, Design(20, 5): 0.75}
DESIGN = "Tasks × seeds"  # noqa: RUF001
Sides = tuple[Numbers, Numbers]


@dataclass(frozen=True)
class Scenario:
    name: str
    rate: float | None
    """None for tokens."""
    effect: float
    designs: tuple[Design, ...]

    def draw(self, design: Design, experiments: int, effect: float) -> Sides:
        random = generator(self.name, design, effect)
        if self.rate is None:
            return tokens(random, design, experiments, 1 + effect / 1000, tail=1.5)
        return passes(random, design, experiments, self.rate, effect)


@dataclass(frozen=True)
class Change:
    """The gate asks about these very tasks, so a commit that changed nothing has the same odds on each."""

    rate: float = 0.55
    gain: float = 0
    ratio: float = 1
    costly: float = 0
    tail: float = 1

    def draw(self, random: np.random.Generator, design: Design, experiments: int) -> tuple[Sides, Sides]:
        before, after = tokens(random, design, experiments, self.ratio, tail=self.tail, interaction=0)
        after *= np.where(random.random(after.shape) < self.costly, 50, 1)
        return passes(random, design, experiments, self.rate, self.gain, interaction=0), (before, after)


# A metric that never varies takes no share of the level, so leaving the other two out changes nothing.
VARIED = Criteria(metrics=("works", "tokens"))
CHANGES = {
    "No change": Change(),
    "No change, 3% pass": Change(rate=0.03),
    "No change, heavy-tailed tokens": Change(tail=1.5),
    "55% to 45%": Change(gain=-0.1),
    "8% to 3%": Change(rate=0.08, gain=-0.05),
    "Tokens, +50%": Change(ratio=1.5),
    "Heavy-tailed tokens, +50%": Change(ratio=1.5, tail=1.5),
    "A fifth cost 50 times as much": Change(costly=0.2),
}
UNEQUAL = (Design(20, 1, 30), Design(20, 10, ragged=True))
BALANCED = tuple(Design(*each) for each in [(6, 5), (6, 30), (20, 1), (20, 5), (20, 30), (50, 5), (200, 1)])
FEW = tuple(Design(*each) for each in [(6, 30), (20, 5), (20, 30), (200, 1)])
SCENARIOS = [
    Scenario("45% against 55%", 0.45, 0.1, BALANCED + UNEQUAL),
    Scenario("3% against 8%", 0.03, 0.05, FEW + UNEQUAL),
    Scenario("Tokens, +50%", None, 500, FEW + UNEQUAL),
]


def t_test(a: Numbers, b: Numbers) -> tuple[Numbers, Numbers]:
    """The mean difference over tasks, and its standard error."""
    differences = np.nanmean(b, axis=-1) - np.nanmean(a, axis=-1)
    return differences.mean(axis=1), differences.std(axis=1, ddof=1) / math.sqrt(a.shape[1])


def compare_row(scenario: Scenario, design: Design, experiments: int) -> tuple[list[str], list[str]]:
    """A row of the table, and the targets that it misses."""
    found, covered = [], []
    for effect in (0, scenario.effect):
        a, b = scenario.draw(design, experiments, effect)
        ours = paired_test(values(a), values(b), bounded=scenario.rate is not None)
        mean, error = t_test(a, b)
        margin = critical_t(LEVEL, design.tasks - 1) * error
        # A finding in the wrong direction is no power.
        right = (mean > 0) | (effect == 0)
        found.append(((ours.distinguished & right).mean(), ((abs(mean) > margin) & right).mean()))
        covered.append(
            (((ours.low <= effect) & (effect <= ours.high)).mean(), (abs(mean - effect) <= margin).mean())
        )
    coverage = np.min(covered, axis=0)
    least_power = LEAST_SHARE_OF_POWER.get(design, 0) * found[1][1] * (scenario == SCENARIOS[0])
    is_missed = {
        "false positives": is_too_many(found[0][0], experiments),
        "coverage": coverage[0] < LEAST_COVERAGE,
        "power": found[1][0] < least_power,
    }
    row = [scenario.name, str(design), *(beside(*each) for each in (*found, coverage))]
    return row, [f"compare, {scenario.name}, {design}: {what}" for what in is_missed if is_missed[what]]


def gate_row(name: str, experiments: int) -> tuple[list[str], list[str]]:
    row, missed = [name], []
    for design in FEW + UNEQUAL:
        works, used = CHANGES[name].draw(generator(name, design), design, experiments)
        pairs = (
            paired(*(episodes(works[side][n], used[side][n]) for side in (0, 1))) for n in range(experiments)
        )
        fails = float(np.mean([bool(compared(each, VARIED).regressions) for each in pairs]))
        # One-sided, with half of the level for each of the two metrics.
        limit = critical_t(LEVEL, design.tasks - 1)
        (fall, fall_error), (rise, rise_error) = t_test(*works), t_test(*used)
        row.append(beside(fails, ((-fall > limit * fall_error) | (rise > limit * rise_error)).mean()))
        if name.startswith("No change") and is_too_many(fails, experiments):
            missed.append(f"gate, {name}, {design}: false positives")
    return row, missed


def episodes(works: Numbers, used: Numbers) -> list[Episode]:
    return [
        {"family": "f", "arm": "a", "model": "m", "config": "c", "fixture_digest": "d", "task": task}
        | {"outcome": "working" if passed else "disagreed", "tokens": None if math.isnan(count) else count}
        for task, results, counts in zip(
            map(str, range(len(works))), works.tolist(), used.tolist(), strict=True
        )
        for passed, count in zip(results, counts, strict=True)
        if not math.isnan(passed)
    ]


def is_too_many(share: float, experiments: int) -> bool:
    return bool(share > LEVEL + 3 * math.sqrt(LEVEL * (1 - LEVEL) / experiments))


def beside(ours: float, t: float) -> str:
    return f"{ours:.1%} ({t:.1%})"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--experiments", type=int, default=4000)
    parser.add_argument("--gate-experiments", type=int, default=300)
    parser.add_argument("--only", choices=["compare", "gate"])
    options, missed = parser.parse_args(), list[str]()
    tables: dict[tuple[str, ...], list[tuple[list[str], list[str]]]] = {}
    if options.only != "gate":
        cells = [(each, design, options.experiments) for each in SCENARIOS for design in each.designs]
        tables["Truth", DESIGN, "False positives", "Power", "Coverage"] = on_every_core(compare_row, cells)
    if options.only != "compare":
        changes = [(name, options.gate_experiments) for name in CHANGES]
        tables["Change", *map(str, FEW + UNEQUAL)] = on_every_core(gate_row, changes)
    for columns, found in tables.items():
        write_rows(sys.stdout, columns, [row for row, _ in found], "markdown")
        missed += [each for _, misses in found for each in misses]
        print()
    print("The paired t test's figures are in brackets.", *(f"Missed: {each}" for each in missed), sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
