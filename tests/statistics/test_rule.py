"""The rule and each guard, on synthetic arrays by [task, seed, arm]. The subject is the first arm."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mzledger.plans import Budget, Decision
from mzledger.statistics.v1.rule import decide
from mzledger.statistics.v1.samples import Samples

ARMS = ["new", "a", "b"]


def samples(tokens=(500, 900, 900), iterations=(1, 3, 3), defects=(0.3, 0.3, 0.3), tasks=12):
    random, shape = np.random.default_rng(1), (tasks, 5, len(tokens))
    return Samples(
        tokens=np.add(tokens, random.integers(50, size=shape), dtype=float),
        iterations=np.add(iterations, random.integers(2, size=shape), dtype=float),
        clean=np.ones(shape),
        defective=(random.random((tasks, 5, 1)) < defects).astype(float),
        cut_short=np.zeros(shape, bool),
        ruled_out=np.zeros(shape, bool),
    )


def judged(given, **decision):
    return decide(given, ARMS, "new", Decision(resamples=1000, **decision), Budget())


def assert_set_aside(decided, reason):
    assert (decided.literal, decided.verdict) == ("pass", "inconclusive")
    assert reason in "\n".join(decided.reasons)


def test_two_wins_of_three_pass_and_one_does_not():
    assert judged(samples())[:3] == ("pass", "pass", [])
    assert judged(samples(), wins_needed=3).verdict == "fail"
    assert judged(samples(iterations=(3, 3, 3)))[:3] == (
        "fail",
        "fail",
        ["new beat the bar on 1 of 3 metrics (tokens), and needs 2"],
    )


def test_each_metric_has_its_own_bar():
    decided = judged(samples(tokens=(500, 300, 900), iterations=(2, 4, 1), defects=(0, 0.9, 0.5)))
    assert [(each.bar_arm, each.win) for each in decided.metrics] == [("a", False), ("b", False), ("b", True)]
    assert decided.verdict == "fail"


def test_a_win_must_hold_against_an_incumbent_that_is_worse_on_average():
    given = samples(tokens=(500, 900, 400))
    given.tokens[0, :, 2] = 20_000
    assert_set_aside(judged(given), "the win on tokens does not count: it does not hold against b")


def test_a_zero_width_interval_proves_nothing():
    given = samples()
    given.iterations[:] = (1, 3, 3)
    assert_set_aside(judged(given), "has zero width")


def test_a_win_that_is_set_aside_does_not_matter_if_two_others_count():
    given = samples(defects=(0, 0.7, 0.7))
    given.iterations[:] = (1, 3, 3)
    assert judged(given).verdict == "pass"


def test_few_tasks_prove_nothing_unless_the_plan_said_otherwise():
    assert_set_aside(judged(samples(tasks=9)), "it has 9 tasks, and fewer than 10 prove nothing")
    assert judged(samples(tasks=10)).verdict == judged(samples(tasks=9), min_tasks=9).verdict == "pass"


def test_a_lead_that_only_the_bootstrap_sees_does_not_count():
    given = samples(tasks=10)
    given.tokens[:] = 1000
    given.tokens[..., 0] += np.array([[100 * (-1) ** task - 72] for task in range(10)])
    assert_set_aside(judged(given), "tasks disagree too much for a t interval against a, b")


@pytest.mark.parametrize(("failures", "verdict"), [(6, "pass"), (7, "inconclusive")])
def test_the_clean_rate_may_trail_by_ten_points_and_no_more(failures, verdict):
    given = samples()
    given.clean[:failures, 0, 0], given.defective[:failures, 0, 0] = 0, np.nan
    decided = judged(given)
    assert (decided.literal, decided.verdict) == ("pass", verdict)
    assert ("88.3%, trails 100.0% for a" in "".join(decided.reasons)) == (verdict != "pass")


def test_undefined_resamples_count_against_the_subject():
    given = samples()
    given.clean[1:, :, 0] = 0
    iterations = judged(given).metrics[1]
    assert iterations.difference < -1
    assert (iterations.high, iterations.win) == (None, False)


def test_withholding_the_subjects_bad_scores_gains_nothing():
    given = samples(iterations=(3, 3, 3), defects=(0.5, 0.5, 0.5))
    assert judged(given).literal == "fail"
    given.defective[..., 0][given.defective[..., 0] == 1] = np.nan
    assert_set_aside(judged(given), "taken at their worst")


def test_withholding_the_incumbents_good_scores_gains_nothing():
    given = samples(iterations=(3, 3, 3), defects=(0.3, 0.3, 0.3))
    given.defective[..., 1:][given.defective[..., 1:] == 0] = np.nan
    assert_set_aside(judged(given), "taken at their worst")


def test_a_missing_token_count_of_the_subject_sets_that_win_aside():
    given = samples()
    given.tokens[0, 0, 0] = np.nan
    assert_set_aside(judged(given), "no token count for 1 episode")


def test_abandoning_the_subjects_long_episodes_saves_no_tokens():
    given = samples()
    given.clean[:5, 0, 0], given.defective[:5, 0, 0] = 0, np.nan
    assert judged(given).verdict == "pass"
    assert_set_aside(judged(replace(given, cut_short=given.clean == 0)), "taken at their worst")


@pytest.mark.slow
def test_simulated_families_seldom_pass_falsely_and_mostly_pass_truly(monkeypatch):
    monkeypatch.syspath_prepend(folder := Path(__file__).parents[2] / "benchmarks")
    simulation = runpy.run_path(str(folder / "false_passes.py"))
    cases = {case.name: case.rates for case in simulation["cases"]()}

    def rate(name, tasks, seeds, simulations):
        return cases[name](np.random.default_rng(1), simulation["Design"](tasks, seeds), simulations)[0]

    # 2.5%, and two standard errors of so few simulations.
    assert rate("the same, seeds agree, all clean", 10, 5, 200) <= 0.047
    assert rate("large advantage", 10, 5, 50) >= 0.8
    assert (
        rate("the same, but gives up on 60%", 10, 5, 20)
        == rate("the same, but 80% are stubs", 20, 5, 20)
        == 0
    )
    assert rate("both work 50%", 20, 5, 400) <= 0.025 < 0.6 <= rate("60% against 50%", 20, 30, 200)
    assert rate("88% against 98%", 50, 1, 400) <= 0.025
    assert rate("both work 90%, 30% fewer tokens", 37, 30, 100) >= 0.8
