import random
from itertools import combinations, product

import pytest

from mzledger.gate import Criteria, significance
from mzledger.gate.regressions import compared, paired


def episodes(task, outcomes, tokens=None, **fields):
    """One for each letter: w works, d disagrees, and b never gets clean."""
    key = {"family": "f", "arm": "a", "model": "m", "config": "c", "task": task, "fixture_digest": "d"}
    return [
        key
        | fields
        | {"outcome": {"w": "working", "d": "disagreed", "b": "broke"}[letter], "clean": letter != "b"}
        | {"iterations": 1, "tokens": tokens and tokens[number]}
        for number, letter in enumerate(outcomes)
    ]


def shapes(before, after, **criteria):
    found = compared(paired(before, after), Criteria(**criteria))
    return [(change.metric, change.task, change.size) for change in found.regressions]


def test_the_p_value_is_the_share_of_relabellings_that_are_as_bad():
    tasks = [([0, 0, 1], [1, 1, 0]), ([0, 0, 0, 1], [1, 1]), ([0, 0], [0, 1, 0])]
    draws = [[sum(some) for some in combinations([*before, *after], len(after))] for before, after in tasks]
    totals = [sum(each) for each in product(*draws)]
    expected = sum(total >= sum(sum(after) for _, after in tasks) for total in totals) / len(totals)
    found = significance.tested(significance.stratum(*task) for task in tasks)
    assert found.p_value == pytest.approx(expected)
    assert found.smallest_possible == pytest.approx(totals.count(max(totals)) / len(totals))


def test_one_task_that_collapses_fails_among_many_whose_tokens_vary():
    draw = random.Random(1)
    before, after = (
        [
            each
            for task in range(20)
            for each in episodes(f"t{task}", "wwwww" if task else first, draw.sample(range(900, 1000), 5))
        ]
        for first in ("wwwww", "ddddd")
    )
    assert shapes(before, after) == [("works", None, -0.05), ("works", "t0", -1.0)]
    assert shapes(after, before) == []


def test_a_small_fall_on_every_task_fails_as_a_whole():
    before, after = ([e for n in range(10) for e in episodes(f"t{n}", each)] for each in ("wwwww", "wwwwd"))
    assert shapes(before, after)[0] == ("works", None, -0.2)
    assert shapes(before, after, tolerance=0.2) == []


def test_the_mean_gets_the_share_of_the_level_that_no_task_can_reach():
    before, after = ([e for n in range(14) for e in episodes(f"t{n}", each)] for each in ("wwwdd", "wwddd"))
    [mean] = [each for each in compared(paired(before, after), Criteria()).regressions if each.task is None]
    assert 0.05 / 5 < mean.p_value < 0.05


def test_a_cost_fails_only_past_its_tolerance():
    before = episodes("t", "wwwww", [98, 99, 100, 101, 102])
    assert shapes(before, episodes("t", "wwwww", [148, 149, 150, 151, 152])) == [("tokens", "t", 0.5)]
    assert shapes(before, episodes("t", "wwwww", [103, 104, 105, 106, 107])) == []


def test_strict_needs_no_samples():
    assert shapes(episodes("t", "w"), episodes("t", "d")) == []
    assert shapes(episodes("t", "w"), episodes("t", "d"), strict=True) == [("works", "t", -1.0)]


@pytest.mark.parametrize(("tasks", "seeds"), list(product((1, 2, 5), (1, 2, 3, 4, 5))))
def test_a_total_collapse_either_fails_or_is_known_to_be_invisible(tasks, seeds):
    before, after = ([e for n in range(tasks) for e in episodes(f"t{n}", each * seeds)] for each in "wb")
    found = compared(paired(before, after), Criteria())
    assert found.regressions or not found.can_fail
    assert found.can_fail or seeds < 5


def test_other_digests_arms_and_models_are_never_compared():
    for field in ("fixture_digest", "arm", "model", "family"):
        pairs = paired(episodes("t", "wwwww"), episodes("t", "ddddd", **{field: "other"}))
        assert (pairs.cells, pairs.missing) == ({}, 1)
    assert shapes(episodes("t", "wwwww"), episodes("t", "ddddd", config="new")) == [("works", "t", -1.0)]


@pytest.mark.slow
def test_an_unchanged_commit_seldom_fails():
    draw = random.Random(4)

    def side(chances):
        return [
            each
            for task, chance in enumerate(chances)
            for each in episodes(
                f"t{task}", draw.choices("wdb", [chance, 1, 1], k=5), draw.sample(range(100, 900), 5)
            )
        ]

    projects = [[draw.uniform(0.5, 8) for _ in range(8)] for _ in range(200)]
    assert 0 < sum(bool(shapes(side(each), side(each))) for each in projects) <= 10


@pytest.mark.parametrize(
    ("tasks", "seeds", "costly", "factor"), [(10, 5, 2, 50), (1, 30, 12, 50), (20, 10, 1, 20), (10, 5, 2, 3)]
)
def test_a_cost_fails_when_only_some_episodes_rise(tasks, seeds, costly, factor):
    draw = random.Random(2)

    def side(factor):
        return [
            each
            for task in range(tasks)
            for each in episodes(
                f"t{task}",
                "w" * seeds,
                [draw.randint(900, 1100) * (factor if seed < costly else 1) for seed in range(seeds)],
            )
        ]

    [(metric, _, size), *_] = shapes(side(1), side(factor))
    assert (metric, size) == ("tokens", pytest.approx((factor - 1) * costly / seeds, rel=0.1))


def test_the_weighted_test_is_exact_too():
    strata = [significance.Stratum(4, 2, 2, 2, weight=3), significance.Stratum(5, 1, 2, 0, weight=1)]
    assert significance.tested(strata) == pytest.approx((1 / 6, 1 / 6 * 2 / 5))
