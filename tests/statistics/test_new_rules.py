"""The rules and guards of version 2, on arrays by [task, seed, arm]. The subject is first."""

import math
from dataclasses import replace

import numpy as np
import pytest

from mzledger.plans import Budget, Decision
from mzledger.statistics.v1.samples import Samples
from mzledger.statistics.v2.claims import within_margin
from mzledger.statistics.v2.rule import decide, trailing_pass_rate

ARMS = ["new", "a", "b"]


def samples(*works, tokens=(500, 900, 900), tasks=20, seeds=20):
    """Each arm works in that many of its episodes, spread evenly over the tasks."""
    shape = (tasks, seeds, len(works))
    place = np.arange(tasks * seeds).reshape(seeds, tasks).T[..., None]
    return Samples(
        tokens=np.add(tokens[: len(works)], np.random.default_rng(1).integers(50, size=shape), dtype=float),
        iterations=np.ones(shape),
        clean=np.ones(shape),
        defective=(place >= works).astype(float),
        cut_short=np.zeros(shape, bool),
        ruled_out=np.zeros(shape, bool),
    )


def judged(given, rule, **decision):
    return decide(given, ARMS[: given.tokens.shape[-1]], "new", Decision(rule=rule, **decision), Budget())


def objections(given, **decision):
    return list(trailing_pass_rate(given, ARMS[: given.tokens.shape[-1]], "new", Decision(**decision)))


def test_works_more_needs_a_lead_over_the_best_incumbent_whatever_the_tokens():
    decided = judged(samples(240, 200, 100, tokens=(9000, 1, 1)), "works-more")
    [metric] = decided.metrics
    assert (decided.verdict, metric.subject_value, metric.bar, metric.bar_arm) == ("pass", 0.4, 0.5, "a")
    assert metric.low < -0.1 < metric.high < 0
    assert judged(samples(240, 100, 240), "works-more")[:3] == (
        "fail",
        "fail",
        ["new was not shown to work more often than b"],
    )


@pytest.mark.parametrize(("tasks", "verdict"), [(1, "fail"), (5, "fail"), (6, "inconclusive"), (10, "pass")])
def test_a_perfect_lead_still_needs_enough_tasks(tasks, verdict):
    assert judged(samples(tasks * 20, 0, tasks=tasks), "works-more").verdict == verdict


def test_fewer_tokens_needs_both_claims():
    assert judged(samples(585, 600, tasks=60), "fewer-tokens").verdict == "pass"
    assert judged(samples(585, 600, tasks=60), "fewer-tokens", margin=0.01).verdict == "fail"
    assert judged(samples(480, 600, tasks=60), "fewer-tokens").reasons == [
        "new was not shown to work as often as a, within 10 points"
    ]
    assert judged(samples(300, 200, tokens=(900, 900)), "fewer-tokens").reasons == [
        "new was not shown to use fewer tokens than a"
    ]


@pytest.mark.parametrize(("lost", "exact"), [(0, 0.0711), (1, 0.1065), (5, 0.2181)])
def test_where_seeds_agree_the_margin_is_no_kinder_than_clopper_and_pearson(lost, exact):
    failures = np.repeat(np.arange(50.0)[None, :, None] < lost, 30, axis=-1).astype(float)
    [high] = within_margin(failures, np.zeros(failures.shape), 0.05, 0.1).high
    assert exact * 0.98 < high < exact * 1.1


@pytest.mark.parametrize("margin", [0.05, 0.1, 0.2])
@pytest.mark.parametrize("tasks", [6, 20, 37, 60])
def test_with_one_seed_the_exact_chance_of_a_false_pass_is_within_the_level(tasks, margin):
    lost, won = np.array([(a, b) for a in range(tasks + 1) for b in range(tasks + 1 - a)]).T
    ways = [math.comb(tasks, a) * math.comb(tasks - a, b) for a, b in np.c_[lost, won].tolist()]
    place = np.arange(tasks)[:, None]
    holds = within_margin(place < lost[:, None, None], place[::-1] < won[:, None, None], 0.05, margin).holds
    wins = np.linspace(0, 0.39, 40)[:, None]
    chances = (margin + wins) ** lost * wins**won * (1 - margin - 2 * wins) ** (tasks - lost - won)
    assert 0 < (chances * np.array(ways, float))[:, holds].sum(axis=1).max() <= 0.025


@pytest.mark.parametrize(
    ("tasks", "rate", "lost"),
    [(6, 0.8, 0.1), (20, 0.5, 0.1), (20, 0.98, 0.1), (30, 0.9, 0.1), (10, 0.5, 0.2)],
)
def test_tasks_lost_outright_among_noisy_ones_do_not_hide_in_a_small_sample(tasks, rate, lost):
    random, shape = np.random.default_rng(1), (1000, tasks, 30)
    is_lost, lead = random.random((*shape[:2], 1)) < lost, (lost - 0.1) / (1 - lost)
    subject, other = (random.random(shape) > rate + lead) | is_lost, (random.random(shape) > rate) & ~is_lost
    assert within_margin(subject, other, 0.05, 0.1).holds.mean() <= 0.025


@pytest.mark.parametrize(
    ("tasks", "works", "verdict"),
    [(20, (200, 200), "fail"), (36, (360, 360), "fail"), (37, (370, 370), "pass"), (20, (240, 200), "pass")],
)
def test_few_tasks_show_the_margin_only_for_a_subject_that_leads(tasks, works, verdict):
    assert judged(samples(*works, tasks=tasks), "fewer-tokens").verdict == verdict


@pytest.mark.parametrize("rule", ["works-more", "fewer-tokens"])
def test_withholding_an_incumbents_successes_gains_nothing(rule):
    unscored = samples(200, 300)
    unscored.defective[:, :10, 1] = np.nan
    abandoned = replace(
        unscored, clean=1.0 - np.isnan(unscored.defective), cut_short=np.isnan(unscored.defective)
    )
    for given in (unscored, abandoned):
        decided = judged(given, rule)
        assert (decided.literal, decided.verdict) == ("pass", "inconclusive")
        assert "at their worst" in decided.reasons[0]


def test_a_ruling_can_remove_a_pass_and_never_make_one():
    leading, level = samples(240, 200), samples(200, 200)
    leading.ruled_out[..., 1] = True
    level.ruled_out[:, 10:, 0] = True
    assert "without the episodes that rulings exclude" in judged(leading, "works-more").reasons[0]
    assert judged(level, "works-more").verdict == "fail"


def test_tokens_that_are_missing_win_nothing():
    given = samples(240, 200)
    given.tokens[0, 0, 0] = np.nan
    assert "no token count for 1 episode" in judged(given, "fewer-tokens").reasons[0]
    given.tokens[...] = np.nan
    assert judged(given, "fewer-tokens").verdict == "fail"


@pytest.mark.parametrize(
    ("works", "objects"),
    [
        ((0, 400), True),
        ((200, 100, 244), True),
        ((370, 400), True),
        ((8, 20), True),
        ((0, 0), True),
        ((390, 400), False),
        ((10, 20), False),
        ((200, 200), False),
    ],
)
def test_a_subject_that_works_materially_less_often_is_objected_to(works, objects):
    assert bool(objections(samples(*works))) == objects


def test_a_gap_within_the_margin_that_may_be_chance_is_let_through():
    assert not objections(samples(45, 50, tasks=10, seeds=5))
    assert objections(samples(44, 50, tasks=10, seeds=5)) == [
        "new works materially less often: 44 of 50, against 50 of 50 for a"
    ]


def test_a_margin_does_not_excuse_a_subject_that_seldom_works():
    assert judged(samples(0, 8, tasks=50), "fewer-tokens").verdict == "pass"
    assert objections(samples(0, 8), rule="fewer-tokens")
