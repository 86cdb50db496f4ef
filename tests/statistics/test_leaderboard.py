import csv
import gzip
import io
import json
import math
import shutil
from bisect import bisect_left
from pathlib import Path

import numpy as np
import pytest

import mzledger
from mzledger import LedgerError
from mzledger.analysis import leaderboards, task_stats
from mzledger.statistics.v2.paired import p_values, rates
from mzledger.statistics.v2.ranking import open_ranks
from tests.builders import finish, ruling, run, score

MARKS = {
    "1": lambda key: score(2, **key),
    "0": lambda key: score(0, **key),
    "E": lambda key: finish("harness_error", **key),
}


def entry(model, results, **fields):
    """A character for each task: 1 passes, 0 fails, E is an error, and a space was not run."""
    keys = ({"task": f"t{number:02}", "model": model} | fields for number in range(len(results)))
    return [MARKS[mark](key) for mark, key in zip(results, keys, strict=True) if mark != " "]


def solving(count, tasks=40):
    return "1" * count + "0" * (tasks - count)


def columns(board, *names):
    return [tuple(getattr(each, name) for name in names) for each in board.entries]


def test_ranks_tie_and_their_ranges_follow_the_corrected_pairs(cli, ledger):
    counts = {"top": 38, "close": 35, "twin": 35, "weak": 10}
    ledger.append([run(), *(event for model, n in counts.items() for event in entry(model, solving(n)))])
    rows = json.loads(cli("leaderboard", "--format", "json").stdout)
    assert [
        [row[name] for name in ("model", "tasks", "score", "rank", "rank_low", "rank_high")] for row in rows
    ] == [
        ["top", 40, 0.95, 1, 1, 3],
        ["close", 40, 0.875, 2, 1, 3],
        ["twin", 40, 0.875, 2, 1, 3],
        ["weak", 40, 0.25, 4, 4, 4],
    ]
    pairs = json.loads(cli("compare", "--all", "--format", "json").stdout)
    assert [(row["a"], row["b"]) for row in pairs if row["distinguished"]] == [
        (model, "weak") for model in ("top", "close", "twin")
    ]
    assert (len(pairs), pairs[0]["p_value"], pairs[0]["p_holm"]) == (6, 0.25, 0.75)
    board = ledger.leaderboard()
    assert board.pairs.distinguished.sum(axis=1).tolist() == [1, 1, 1, 3]
    assert board.scores.sum(axis=1).tolist() == list(counts.values())
    assert "correction: 3 of 6." in repr(board)
    assert "<td>95.0%</td>" in board._repr_html_()
    assert board.to_arrow()["rank"].to_pylist() == [1, 2, 2, 4]


def test_a_pair_that_differs_alone_may_not_after_correction(ledger):
    counts = {f"m{n}": 20 + 2 * n for n in range(4)}
    ledger.append([run(), *(event for model, n in counts.items() for event in entry(model, solving(n)))])
    widest = ledger.leaderboard().pairs.rows()[2]
    assert (widest["p_value"], widest["p_holm"], widest["distinguished"]) == (1 / 32, 6 / 32, False)


def test_tasks_weigh_the_same_and_the_interval_is_the_suites(ledger):
    events = [run(), *entry("m", "1100000000")]
    ledger.append(
        events + [event for seed in range(2, 9) for event in entry("m", "11" + "01"[seed % 2], seed=seed)]
    )
    [found] = ledger.leaderboard().entries
    [expected] = ledger.sql("SELECT task_mean, task_mean_low, task_mean_high FROM suites").fetchall()
    assert (found.score, found.low, found.high) == pytest.approx(expected)
    assert found.score == (2 + 3 / 8) / 10


def test_no_entry_gains_from_a_missing_result_or_a_ruling(ledger):
    events = [
        run(),
        *entry("honest", "1111111000"),
        *entry("skips", "111111  00"),
        *entry("errs", "11111EE000"),
    ]
    events += entry("ruled", "1111000000") + entry("easy", "11111") + entry("down", "EEEEEEEEEE")
    events += [*entry("ruled", "1111111111", seed=2), *entry("cheat", "1111111100")]
    ledger.append([*events, ruling(model="ruled", seed=1), ruling(model="cheat", task="t00")])
    board = ledger.leaderboard()
    assert columns(board, "model", "score", "judged_score", "rank", "coverage") == [
        ("cheat", 0.7, pytest.approx(7 / 9), 1, 0.9),
        ("honest", 0.7, 0.7, 1, 1),
        ("ruled", 0.7, 1, 1, 1),
        ("skips", 0.6, 0.75, 4, 0.8),
        ("errs", 0.5, 0.625, 5, 0.8),
        ("easy", 0.5, 1, None, 0.5),
        ("down", None, None, None, 0),
    ]
    assert "2 entries are unranked" in repr(board)
    assert np.isnan(board.scores[3, 6])


def test_shards_join_but_commits_and_families_never_pool(cli, ledger):
    events = [run(name) for name in ("r", "first", "second", "new")]
    events += entry("m", "11  ", run="first", commit="unrecorded:first")
    events += entry("m", "  10", run="second", commit="unrecorded:second")
    events += entry("n", "1000", run="new", commit="bbbb", occurred_at="2026-02-01T00:00:00Z")
    events += entry("n", "1100", commit="aaaa", occurred_at="2026-01-01T00:00:00Z")
    ledger.append(events + entry("m", "1", family="other"))
    board = ledger.leaderboard(family="default")
    assert columns(board, "commit", "score", "superseded", "runs") == [
        ("unrecorded", 0.75, False, ["first", "second"]),
        ("aaaa", 0.5, True, ["r"]),
        ("bbbb", 0.25, False, ["new"]),
    ]
    assert board.names == ["m", "n, commit aaaa", "n, commit bbbb"]
    assert "2026-01-01  older commit" in repr(board)
    with pytest.raises(LedgerError, match="2 leaderboards"):
        ledger.leaderboard()
    assert 'Did you mean "other"?' in cli("leaderboard", "--family", "othre", status=2).stderr


def test_entries_are_ranked_on_the_same_digests_or_by_name_where_there_is_none(ledger):
    events = [run(), *entry("a", "1100"), *entry("b", "1000"), *entry("easier", "1111", fixture_digest="d2")]
    ledger.append(events + entry("unknown", "1110", fixture_digest="unrecorded:r"))
    board = ledger.leaderboard()
    assert columns(board, "model", "rank", "other_digest", "paired_by_name") == [
        ("unknown", 1, 0, 4),
        ("a", 2, 0, 0),
        ("b", 3, 0, 0),
        ("easier", None, 4, 0),
    ]
    assert "Paired 4 tasks by name alone" in repr(board)


def test_tasks_that_few_ran_or_that_were_withdrawn_count_for_no_one(ledger):
    ledger.append([run(), *(event for model in "abcd" for event in entry(model, "0110"))])
    ledger.append([ruling(run=None, task="t00"), *entry("late", "1100111111")])
    board = ledger.leaderboard()
    assert (board.tasks, columns(board, "model", "rank")[-1]) == (["t01", "t02", "t03"], ("late", 5))
    assert [note.split(" that")[0] for note in board.notes[-2:]] == ["Left out 6 tasks", "Left out 1 task"]


@pytest.mark.slow
def test_other_metrics_and_scorers(cli, ledger):
    events = [run(), *entry("steady", "1100"), *entry("steady", "1100", seed=2)]
    events += entry("lucky", "1110") + entry("lucky", "0001", seed=2) + entry("once", "1111")
    events += [score(None, None, model="once", task=f"t{n:02}", scorer="style", value=-n) for n in range(4)]
    ledger.append(events)
    assert columns(ledger.leaderboard(metric="pass@2"), "model", "score", "rank") == [
        ("lucky", 1, 1),
        ("steady", 0.5, 2),
        ("once", None, None),
    ]
    assert columns(ledger.leaderboard(metric="pass^2"), "model", "score")[:2] == [
        ("steady", 0.5),
        ("lucky", 0),
    ]
    assert columns(ledger.leaderboard(scorer="style"), "model", "metric", "score") == [
        ("once", "value", -1.5)
    ]
    assert "ranks by" in cli("leaderboard", "--metric", "tokens", status=2).stderr


def test_a_slice_keeps_the_errors_of_its_tasks_and_a_roll_up_needs_every_arm(cli, ledger):
    events = [run(), *entry("m", "1111"), *entry("m", "110E", arm="b"), *entry("n", "1111")]
    for event in events[1:]:
        if event["kind"] == "score":
            event["tags"] = {"level": "easy" if event["task"] < "t02" else "hard"}
    ledger.append(events)
    easy, hard = leaderboards(ledger.views(), tags={"level": None}, min_coverage=0.5)
    assert (easy.tasks, hard.tags, columns(hard, "score", "missing")[-1]) == (
        ["t00", "t01"],
        {"level": "hard"},
        (0, 1),
    )
    assert columns(ledger.leaderboard(over_arms=True), "model", "arm", "score", "rank", "coverage") == [
        ("m", None, 0.75, 1, 7 / 8),
        ("n", None, 0.5, None, 0.5),
    ]
    assert 'Did you mean "hard"?' in cli("leaderboard", "--tag", "level=herd", status=2).stderr


def test_the_frontier_needs_every_episodes_cost(ledger):
    events = [run()]
    for model, results, costs in (
        ("best", "1111", [4] * 4),
        ("dear", "1110", [5] * 4),
        ("vague", "1110", [0, None, None, None]),
        ("cheap", "1000", [0.5] * 4),
    ):
        events += [
            finish(model=model, task=f"t{n:02}", cost_usd=cost, tokens=10 * n) for n, cost in enumerate(costs)
        ]
        events += entry(model, results)
    ledger.append(events)
    assert columns(ledger.leaderboard(), "cost_usd", "cost_n", "frontier", "tokens") == [
        (4, 4, True, 15),
        (5, 4, False, 15),
        (0, 1, False, 15),
        (0.5, 4, True, 15),
    ]


def test_names_stay_text_in_every_saved_form(cli, ledger):
    name = r"=x_y & \input{z} 5% [a]|<b>"
    ledger.append([run(), *entry(name, "10")])
    assert (
        r"=x\_y \& \textbackslash{}input\{z\} 5\% {[}a{]}\textbar{}\textless{}b\textgreater{} & "
        in cli("leaderboard", "--format", "latex").stdout
    )
    assert r"[a]\|\<b\>" in cli("leaderboard", "--format", "markdown").stdout
    assert (
        next(csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").stdout)))["model"] == f"'{name}"
    )


def test_an_empty_ledger_and_bad_usage(cli):
    assert json.loads(cli("leaderboard", "--format", "json").stdout) == []
    for words in (["a", "b", "--all"], ["a"], ["--all", "--by-name"], ["a", "b", "--over-arms"]):
        assert "--all" in cli("compare", *words, status=2).stderr


@pytest.mark.slow
def test_a_snapshot_signs_the_table_and_pairs_are_recomputed_from_it(cli, ledger):
    ledger.append([run(), *entry("a", solving(30)), *entry("b", solving(10))])
    shown = json.loads(cli("leaderboard", "--format", "json").stdout)
    tables = ledger.snapshot("s").path / "tables"
    signed = [json.loads(line) for line in (tables / "leaderboard.jsonl").read_text().splitlines()]
    assert signed == [row | {end: pytest.approx(row[end]) for end in ("low", "high")} for row in shown]
    ledger.append(entry("c", solving(20)))
    assert len(ledger.leaderboard(at="s").pairs.rows()) == 1
    ledger.verify()


@pytest.mark.slow
def test_a_snapshot_of_the_first_rules_is_ranked_by_them(tmp_path):
    with mzledger.open(
        shutil.copytree(Path(__file__).parents[1] / "audit/frozen", tmp_path / "frozen")
    ) as frozen:
        views = frozen.views("v1")
        assert views.rules == 1
        old, new = (
            [row for board in leaderboards(each) for row in board.rows()]
            for each in (views, frozen.views(views.size))
        )
        assert old == new != []
        with pytest.raises(LedgerError, match=f"--at {views.size} reads"):
            task_stats(views)


@pytest.mark.parametrize(("tasks", "ties"), [(80, 10), (164, 1)])
def test_pairs_that_are_tied_and_far_apart_keep_their_ranks_95_times_in_100(tasks, ties):
    """Summed over every result of two coins. With ranges at exactly 5%, these are 94.8% and 94.9%."""
    wins, losses = np.array([(a, b) for a in range(tasks + 1) for b in range(tasks + 1 - a)]).T
    ways = [math.comb(tasks, a) * math.comb(tasks - a, b) for a, b in np.c_[wins, losses].tolist()]
    chance = np.array(ways, float) / 2.0 ** (tasks + wins + losses)
    place, likely = np.arange(tasks), chance > 1e-9
    found = p_values(rates(place < wins[likely, None], 1), rates(place[::-1] < losses[likely, None], 1))
    ahead, behind = np.triu_indices(2 * ties, 1)

    def is_split(p_value):
        others = (ahead // 2 == behind // 2)[1:]
        return open_ranks(2 * ties, tasks, np.r_[p_value, others])[0][1] == 2

    ordered = np.sort(found)
    least_kept = ordered[bisect_left(ordered, True, key=lambda each: not is_split(each))]
    assert 0.95 < chance[likely][found >= least_kept].sum() ** ties < 0.96


@pytest.mark.slow
def test_cruxeval_gets_its_published_scores(cli, ledger, shared_data, tmp_path):
    (tmp_path / "input.csv").write_bytes(
        gzip.decompress((shared_data / "cruxeval/input.csv.gz").read_bytes())
    )
    cli("import", "csv", tmp_path / "input.csv")
    board = ledger.leaderboard()
    found = [
        (each.model, round(each.score * 100, 2), each.rank_low, each.rank_high) for each in board.entries
    ]
    assert found[:5] == [
        ("gpt-4-turbo-2024-04-09", 75.69, 1, 4),
        ("gpt-4o", 75.56, 1, 4),
        ("gpt-4-0613", 75.5, 1, 4),
        ("claude-3-opus-20240229", 73.38, 1, 6),
        ("gpt-4-0613", 69.81, 4, 7),
    ]
    assert found[-1] == ("phi-1", 13.1, 37, 37)
    pairs = board.pairs.rows()
    assert (len(pairs), sum(row["p_value"] < 0.05 for row in pairs)) == (666, 586)
    assert sum(row["distinguished"] for row in pairs) == 516
    assert ledger.sql("SELECT tally(unsolved), tally(always_solved) FROM task_stats").fetchall() == [(19, 5)]


def test_an_empty_score_that_names_no_scorer_adds_none(ledger):
    empty = score(None, None, task="t04", model="a", reason="the log has no score for it")
    ledger.append([run(), *entry("a", "1101", scorer="match"), *entry("b", "10011", scorer="match"), empty])
    [board] = leaderboards(ledger.views())
    assert board.title == "Family default, scorer match: pass rate on 5 tasks"
    assert not [note for note in board.notes if "scorers" in note]
