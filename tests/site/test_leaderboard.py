import csv

import numpy as np
import pytest

from mzledger.site.data import run_lengths
from tests.builders import run, score, start
from tests.site.support import built, fill_with_a_suite, page_of, rows_of, text_of


def test_many_entries_open_on_their_leaderboard(ranked_site):
    page = page_of(ranked_site)
    assert text_of(page.h1) == "best with a scores highest, at 93.3%, but 1 other could be first."
    rows = rows_of(page.select_one("#leaderboard table"))
    assert [(row["could be"], row["model"], row["pass rate"].split()[0]) for row in rows] == [
        ("1 to 2", "best", "93.3%"),
        ("1 to 2", "close", "90.0%"),
        ("3 to 4", "weak", "20.0%"),
        ("3 to 4", "weak", "10.0%"),
    ]
    assert [chart["data-chart"] for chart in page.select(".chart")] == ["cost", "pairs", "tasks", "trend"]
    assert "could be" in map(text_of, page.select("#leaderboard .key dt"))
    assert not page.select("#comparisons, #plots")
    assert len(page.select("#pooled tbody tr")) == 10


def test_a_leaderboard_lists_the_tasks_that_tell_no_entries_apart(ranked_site):
    rows = rows_of(page_of(ranked_site).select("#leaderboard table")[1])
    flagged = {flag: [row["task"] for row in rows if flag in row["flags"]] for flag in ("unsolved", "always")}
    assert flagged == {"unsolved": ["Task/28", "Task/29"], "always": ["Task/0", "Task/1", "Task/2"]}


def test_the_table_can_be_saved(ranked_site):
    links = page_of(ranked_site).select("a[download]")
    markdown, sheet, latex = ((ranked_site / link["href"]).read_text() for link in links)
    assert "| 1 | 1 to 2 | best |" in markdown
    assert [row["rank"] for row in csv.DictReader(sheet.splitlines())] == ["1", "2", "3", "4"]
    assert r"93.3\%" in latex


@pytest.mark.slow
def test_several_families_have_a_page_each(ledger, tmp_path):
    for family in ("../One", "../one"):
        fill_with_a_suite(ledger, family, lambda name: f"synthetic-{name}", tasks=6)
    page = built(ledger, tmp_path / "site")
    assert len(page.select("h1")) == 1
    for link in page.select("#leaderboard [data-label=family] a"):
        own = page_of(tmp_path / "site", link["href"])
        assert text_of(own.select_one(".eyebrow")) == f"Leaderboard · {text_of(link)}"
        assert "made up" in text_of(own.select_one(".cautions"))
        assert len(own.select(".chart")) == 4
    assert len(list((tmp_path / "site").glob("family-*.html"))) == 2


@pytest.mark.slow
def test_unequal_samples_are_drawn_by_task_and_disclosures_name_their_runs(ledger, tmp_path):
    for name in ("x", "y"):
        key = {"run": name, "commit": f"unrecorded:{name}", "family": "settings"}
        ledger.append([run(name), *(start(arm=arm, settings={"budget": arm}, **key) for arm in "ab")])
    ledger.append([run(), *(score(seed=seed) for seed in range(9)), score(0, task="u")])
    page = built(ledger, tmp_path / "site")
    assert text_of(page.h1).endswith("With equal weight for each task, that is 50.0%.")
    assert text_of(page.select_one("#latest a.works b")) == "50.0%"
    assert [text_of(title)[-5:] for title in page.select("#disclosures h3")] == ["run x", "run y"]


def test_run_lengths_hold_every_code():
    chance = np.random.default_rng(1)
    for size in range(40):
        codes, found = chance.integers(3, size=size), []
        for each in run_lengths(codes):
            found += [each] if each >= 0 else found[-1:] * -each
        assert found == codes.tolist()
