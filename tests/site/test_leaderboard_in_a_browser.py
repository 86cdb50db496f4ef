import time
from xml.etree import ElementTree

import pytest

from mzledger.site import build_site
from tests.site.support import as_shown, fill_with_a_suite, hostile
from tests.site.test_browser import PHONE, column, follow, settle, spills_sideways, visit

pytestmark = pytest.mark.slow

CUT_OFF = "(frames) => frames.filter((frame) => frame.scrollWidth > frame.clientWidth + 1).length"


def saved_texts(page, figure):
    with page.expect_download() as saving:
        figure.get_by_role("button", name="Save SVG").click()
    drawing = ElementTree.parse(saving.value.path())
    assert not drawing.findall(".//{*}script")
    return [text.text for text in drawing.findall(".//{*}text")]


def test_a_square_of_the_matrix_leads_to_disagreements_and_on_to_both_episodes(page, ranked_site):
    visit(page, ranked_site)
    matrix = page.locator("[data-chart=pairs] .drawing > svg")
    assert [matrix.locator(f"rect.{kind}").count() for kind in ("ahead", "behind", "shade-0")] == [4, 4, 4]
    follow(page, matrix.locator("rect").first, "pair")
    assert page.locator("h1").text_content() == "best against close"
    assert page.locator(".finding .tag").text_content() == "not distinguished"
    assert page.locator(".counts dd").all_text_contents() == ["1 task", "0 tasks", "29 tasks"]
    page.get_by_role("link", name="Task/27").click()
    page.locator(".sides").wait_for()
    assert page.locator(".sides .line").all_text_contents() == ["by best\n", "by close\n"]
    assert page.locator("p.outcome").evaluate_all("(all) => all.map((each) => each.dataset.outcome)") == [
        "working",
        "disagreed",
    ]
    facts = page.locator(".sides .facts").first.locator("div").all_text_contents()
    assert {"cost$4.00", "time1.5 s", "limit hittime", "tag leveleasy"} <= set(facts)
    page.go_back()
    page.locator("select").last.select_option(index=2)
    page.get_by_text("22 tasks").wait_for()
    assert page.locator(".finding .tag").text_content() == "distinguished"


def test_the_frontier_is_marked_and_every_plot_saves_as_svg(page, ranked_site):
    visit(page, ranked_site)
    assert page.locator("[data-chart=cost] circle.series-0").count() == 2
    assert page.locator("[data-chart=trend] circle").count() == 2
    for figure in [*page.locator(".chart").all(), page.locator(".plot").first, page.locator(".track").first]:
        texts = saved_texts(page, figure)
        assert figure.locator("figcaption b").text_content() in texts
        assert any("weak" in text for text in texts)


@pytest.mark.parametrize("hosted", [True, False], ids=["http", "file"])
@pytest.mark.parametrize("which", ["browser", "caching_browser"])
def test_back_and_reloading_keep_a_tables_state(request, ranked_site, ranked_host, which, hosted):
    def state():
        # Playwright loses track of a page that comes back from the cache, so this asks the browser itself.
        for _ in range(600):
            found = session.send("Runtime.evaluate", {"expression": asked, "returnByValue": True})
            if value := found["result"].get("value"):
                return value
            time.sleep(0.1)
        raise AssertionError("the table never showed its state")

    asked = """(() => {
        const grid = document.querySelector("#pooled .grid:has([aria-sort]):not([aria-busy=true])");
        const parts = ["input", "[role=status]", "[aria-sort]", "tbody"].map((at) => grid?.querySelector(at));
        return grid && [...parts.map((part) => part.value ?? part.textContent), window.kept ?? false];
    })()"""
    with request.getfixturevalue(which).new_context() as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        session = context.new_cdp_session(page)
        page.goto(ranked_host if hosted else (ranked_site / "index.html").as_uri())
        grid = page.locator("#pooled .grid")
        grid.get_by_role("searchbox").fill("weak")
        grid.get_by_role("button", name="works").click()
        grid.get_by_text("60 rows matching").first.wait_for()
        grid.get_by_role("button", name="Next").last.click()
        *before, _ = state()
        assert before[0] == "weak"
        assert before[1].startswith("11\N{EN DASH}20 of 60 rows matching")
        page.reload()
        assert state()[:-1] == before
        page.evaluate("window.kept = true")
        follow(page, grid.locator("td.rate a").first, "episodes")
        session.send("Runtime.evaluate", {"expression": "history.back()"})
        # Chromium caches no page from a file.
        assert state() == [*before, hosted and which == "caching_browser"]


def test_filters_combine_and_the_counts_follow(page, ranked_site):
    visit(page, ranked_site, "episodes.html")
    page.get_by_role("searchbox").fill("Task/1*")
    page.get_by_role("heading", name="44 episodes").wait_for()
    page.get_by_role("searchbox").fill("Task/1")
    page.get_by_role("heading", name="4 episodes", exact=True).wait_for()
    page.get_by_role("searchbox").fill("weak")
    page.get_by_role("heading", name="60 episodes").wait_for()
    assert page.locator(".tallies b").all_text_contents() == ["9", "51"]
    page.locator(".tallies a").first.click()
    page.get_by_role("heading", name="9 episodes", exact=True).wait_for()
    page.get_by_role("link", name="Task/1", exact=True).first.click()
    page.get_by_role("heading", name="2 episodes", exact=True).wait_for()
    page.go_back()
    page.get_by_role("heading", name="9 episodes", exact=True).wait_for()
    assert page.get_by_role("searchbox").input_value() == "weak"
    follow(page, page.locator("td.outcome a").first, "episode")
    assert page.locator("h1").text_content() == "weak with a on Task/0"
    assert page.title() == "Task/0 · weak · a · seed 1 · Results"


def test_figures_sort_by_value_and_paging_recovers_from_a_failed_load(page, ranked_host):
    page.goto(f"{ranked_host}?leaderboard.sort=-cost")
    page.locator("#leaderboard [aria-sort=descending]").wait_for()
    assert column(page.locator("#leaderboard .ranks"), "model") == ["best", "weak", "weak", "close"]
    grid = page.locator("#pooled .grid")
    page.route("**/data/table-*", lambda route: route.abort(), times=1)
    grid.get_by_role("button", name="Next").first.click()
    grid.get_by_text("could not be loaded").first.wait_for()
    page.faults.clear()
    grid.get_by_role("button", name="Next").first.click()
    grid.get_by_text("11\N{EN DASH}20").first.wait_for()


@pytest.mark.parametrize("width", [390, 800, 1280])
def test_no_table_is_cut_off(page, site, width):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, site)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.locator(".scroller").evaluate_all(CUT_OFF) == 0


def test_hostile_text_stays_text_on_a_leaderboard(page, ledger, tmp_path):
    fill_with_a_suite(ledger, hostile("family"), hostile, tasks=8)
    build_site(ledger, tmp_path / "site")
    page.set_viewport_size(PHONE)

    def read():
        settle(page)
        assert page.locator("main img, main script, [onerror]").count() == 0
        assert not spills_sideways(page)
        text = page.locator("main").text_content()
        assert not {"\u202e", "\x1b"} & set(text + page.title())
        return text

    visit(page, tmp_path / "site")
    assert as_shown("best") in read()
    for chart in page.locator(".chart").all():
        assert saved_texts(page, chart)
    follow(page, page.locator("[data-chart=pairs] rect").nth(1), "pair")
    assert as_shown("weak") in read()
    page.locator("tbody a").first.click()
    page.locator(".sides").wait_for()
    assert all(as_shown(name) in read() for name in ("Task/6", "level", "easy"))
