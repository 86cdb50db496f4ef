from urllib.parse import parse_qs

import pytest

import mzledger
from mzledger.harness import RejudgeResult, audited
from mzledger.reports.outline import report_blocks
from mzledger.site.outline import CHAPTERS, OPENING_BYTES
from mzledger.site.sections.audits import signed_results
from mzledger.text.blocks import Heading
from tests.builders import finish, ruling, run, score
from tests.plans.support import opened, plan
from tests.site.support import built, data_of, day, page_of, rows_of, text_of


@pytest.fixture(scope="module")
def first(site):
    return page_of(site)


def test_it_opens_with_the_verdict_and_then_the_latest_run(first):
    assert [section["id"] for section in first.select("section")[:2]] == ["verdict", "latest"]
    assert text_of(first.h1).startswith("Plan p PASSED")
    assert text_of(first.select_one("#verdict .finding")).startswith("Verdict: pass")
    tokens = rows_of(first.select_one("#verdict table"))[0]
    assert [tokens[label] for label in ("subject", "bar", "result")] == [
        "163.0 (n=50)",
        "423.0 (n=50)",
        "win",
    ]
    assert {"episode", "resolution"} <= set(map(text_of, first.select("#latest .key dt")))
    assert text_of(first.select_one("#latest h2")) == (
        "In the latest run, m with new worked in 50 of 50 episodes and with old in 50 of 50, across 10 tasks."
    )


def test_it_has_every_section_of_the_text_report(first, whole_ledger):
    blocks = report_blocks(whole_ledger.views())
    wanted = {block.text for block in blocks if isinstance(block, Heading) and block.level == 2}
    assert len(wanted) >= 9
    assert wanted <= {text_of(heading) for heading in first.select("h2")}


def test_superseded_rows_stay_and_say_so_beside_works_and_checks(first):
    rows = [row for row in rows_of(first.select_one("#pooled table")) if row["task"] == "t"]
    assert [(row["arm"], row["works"], row["checks passed"], row["status"]) for row in rows] == [
        ("a", "30.0% 3/10 [10.8, 60.3]", "8/18", "current"),
        ("b", "0.0% 0/1 [0.0, 79.3]", "1/2", "current"),
        ("a", "100.0% 5/5 [56.6, 100.0]", "10/10", "superseded (commit changed)"),
        ("b", "0.0% 0/5 [0.0, 43.4]", "5/10", "superseded (commit changed)"),
    ]
    assert rows[0]["left out"] == "1 not run, 1 harness error, 1 ruled out (25.0% to 41.7% if counted)"


def test_comparisons_read_as_percentages(first):
    assert (
        "These runs distinguish a, at 100.0% (5/5) [56.6, 100.0], from b, at 0.0% (0/5) [0.0, 43.4], on t."
        in map(text_of, first.select("#comparisons td"))
    )


def test_an_auditors_contradiction_stands_under_the_title(ledger, cli, tmp_path):
    ledger.append([run(), score()])
    mzledger.new_key(tmp_path / "key", "example.org/auditor")
    counts = dict.fromkeys(("flaky", "never_judged", "without_reply", "not_judged"), 0)
    result = RejudgeResult(episodes=1, only={}, judged=1, contradicted=1, seed=None, **counts)
    with audited(ledger.path) as theirs:
        (tmp_path / "note").write_bytes(theirs.note(ledger.size, result, tmp_path / "key"))
    ledger.snapshot("v1")
    cli("snapshot", "v1", "--rejudged", tmp_path / "note")
    page = built(ledger, tmp_path / "site")
    assert (
        text_of(page.select_one(".cautions li"))
        == "An auditor's own judging contradicts 1 result: see Audits."
    )
    assert "1 contradicted" in text_of(page.select_one("#audits"))
    assert signed_results(ledger.views(1)) == []


def test_a_plot_draws_the_views_interval(first):
    [plot] = [plot for plot in first.select("#plots .plot") if text_of(plot.b) == "t"]
    drawn = plot.select_one(".interval")
    assert (drawn.line["x1"], drawn.circle["cx"], drawn.line["x2"]) == ("10.8%", "30%", "60.3%")


def test_history_runs_from_the_oldest_commit(first):
    track = first.select_one(".track")
    assert text_of(track.b) == "m with a on t"
    assert [(text_of(step.code), text_of(step.b)) for step in track.select(".step")] == [
        ("c0", "100.0%"),
        ("c1", "30.0%"),
    ]


def test_flagged_runs_are_listed(first):
    runs = [(row["run"], row["citable"]) for row in rows_of(first.select_one("#runs table"))]
    assert runs == [("gate", "yes"), ("scratch", "no: dirty"), ("r", "yes"), ("old", "yes")]


def test_the_latest_run_is_not_the_best_nor_the_last_appended_and_shows_what_it_leaves_out(ledger, tmp_path):
    ledger.append([run(occurred_at=day(2)), *(score(int(seed < 9), 1, seed=seed) for seed in range(12))])
    ledger.append([ruling(seed=11), *(finish("harness_error", seed=seed) for seed in range(20, 24))])
    ledger.append([run("best", occurred_at=day(1)), score(run="best", commit="c0", occurred_at=day(1))])
    page = built(ledger, tmp_path / "site")
    assert text_of(page.h1) == (
        "In the latest run, m with a worked in 9 of 11 episodes on t "
        "(left out: 4 harness error, 1 ruled out)."
    )
    assert [text_of(count) for count in page.select(".tallies b")] == ["9", "2", "0", "4", "1"]
    # With one check an episode, checks passed is works again.
    assert page.select(".plot .checks")
    assert not page.select("#latest .meter")


def test_a_flagged_latest_run_says_that_it_cannot_be_cited_and_is_not_drawn(ledger, tmp_path):
    ledger.append([run(dirty=True), score(), score(1, seed=2)])
    page = built(ledger, tmp_path / "site")
    assert (
        text_of(page.h1)
        == "In the latest run, which is dirty and cannot be cited, 1 of 2 episodes of m worked on t."
    )
    assert not page.select(".interval")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("events", "sentence"),
    [
        ([], "No run has been recorded yet."),
        ([run()], "In the latest run, no episode has been recorded."),
        (
            [run(), finish("unreachable")],
            "In the latest run, no episode was judged to work or to fail: 1 unreachable.",
        ),
    ],
)
def test_no_samples_give_no_rate(ledger, tmp_path, events, sentence):
    ledger.append(events)
    page = built(ledger, tmp_path / "site")
    assert text_of(page.h1) == sentence
    assert not page.select(".interval circle")


def test_a_link_names_the_arm_and_config_that_its_row_leaves_blank(ledger, tmp_path):
    arms = [("default", "default"), ("b", "default"), ("b", "hot")]
    ledger.append(
        [run(), *(score(task=task, arm=arm, config=config) for task in "tu" for arm, config in arms)]
    )
    page = built(ledger, tmp_path / "site")
    links = [parse_qs(link["href"].split("#")[1]) for link in page.select("#suites [data-label=works] a")]
    assert [(*link["arm"], *link["config"]) for link in links] == sorted(arms)


def test_a_column_keeps_its_kind_whatever_its_cells_look_like(ledger, tmp_path):
    opened(ledger, plan(), run="2026")
    page = built(ledger, tmp_path / "site")
    [cell] = page.select("#plans td[data-label=runs]")
    assert (text_of(cell), cell["class"], cell.a) == ("2026", ["name"], None)


def test_the_shares_of_the_first_page_leave_room_for_its_frame():
    assert sum(chapter.most_bytes for chapter in CHAPTERS) + sum(OPENING_BYTES.values()) < 950_000


@pytest.mark.slow
def test_long_names_go_on_to_further_pages_and_nothing_is_lost(ledger, tmp_path):
    names = [f"{number:03}" + '"' * 990 for number in range(120)]
    ledger.append([run(name) for name in names])
    ledger.append([score(run=name, task=name, arm=name, model=name) for name in names])
    folder = tmp_path / "site"
    page = built(ledger, folder)
    assert (folder / "index.html").stat().st_size < 1_000_000
    for section in ("pooled", "runs"):
        source = page.select_one(f"#{section} .grid")["data-source"]
        assert len(data_of(folder, source)["rows"]) == len(names)
    plots, page = [], page.select_one("#plots")
    while True:
        plots += [text_of(title) for title in page.select("figcaption b")]
        if not (onward := page.select_one(".onward a")):
            break
        page = page_of(folder, onward["href"])
    assert plots == names


@pytest.mark.slow
def test_the_phoenix_figures(cli, shared_data, tmp_path):
    cli("import", "phoenix", shared_data / "phoenix")
    cli("report", "--html", tmp_path / "site")
    page = page_of(tmp_path / "site")
    assert text_of(page.h1).endswith(" with intent worked in 0 of 5 episodes on todo-api.")
    history = [
        [text_of(step.select("a small")[1]) for step in track.select(".step")]
        for track in page.select(".track")
    ]
    assert history[1:] == [
        ["no checks ran", "47/120 checks", "49/120 checks"],
        ["25/120 checks", "25/120 checks", "70/120 checks"],
    ]
    assert len(page.select(".step.changed")) == 3


@pytest.mark.slow
def test_many_warnings_leave_the_top_to_made_up_data_and_the_latest_run(ledger, tmp_path):
    for number in range(12):
        key = {"run": f"r{number}", "commit": f"c{number}", "model": "synthetic"}
        ledger.append([run(key["run"]), score(0, **key), score(0, arm="b", **key)])
    page = built(ledger, tmp_path / "site")
    assert text_of(page.h1) == "In the latest run, 0 of 2 episodes of synthetic worked, across 2 arms."
    made_up, latest, *_, more = map(text_of, page.select(".cautions li"))
    assert ("made up" in made_up, "run r11 " in latest, more[:10]) == (True, True, "And 9 more")
    assert len(page.select("#warnings li")) == 13
    track = page.select_one(".track")
    assert "the newest 10 of 12" in text_of(track.figcaption)
    assert [text_of(commit) for commit in track.select("code")] == [f"c{number}" for number in range(2, 12)]


@pytest.mark.slow
def test_a_suite_is_drawn_whole_and_pairs_that_are_not_listed_are_counted(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr("mzledger.reports.sections.comparisons.MOST_PAIRS", 5)
    scores = [score(task % 4 and 1, 1, task=f"t{task}") for task in range(40)]
    ledger.append([run(), *scores, *(score(family="small", arm=arm) for arm in "abcd")])
    page = built(ledger, tmp_path / "site")
    assert text_of(page.select_one("#plots a.works b")) == "75.0%"
    assert page.select_one("#pooled .grid")["data-rows"] == "44"
    assert "Of 6 pairs, 0 are distinguished. These are the first 5," in text_of(
        page.select_one("#comparisons")
    )
