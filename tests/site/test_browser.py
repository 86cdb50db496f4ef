import random
import re
import shlex

import pytest

import mzledger
from mzledger import heldout
from mzledger.site import build_site
from tests.builders import finish, ruling, run, score
from tests.cli.test_docs import shell
from tests.heldout.canaries import FAMILY, private_episode, write_tasks
from tests.site.support import as_shown, fill_with_hostile_text, hostile

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}


def visit(page, folder, address="index.html"):
    page.goto("about:blank")
    page.goto(f"{folder.as_uri()}/{address}")
    settle(page)


def settle(page):
    page.wait_for_load_state()
    page.wait_for_selector("[aria-busy=true]", state="detached")


def follow(page, link, destination):
    link.click()
    page.wait_for_url(f"**/{destination}.html*")
    settle(page)


def column(grid, label):
    at = grid.locator("th").all_text_contents().index(label) + 1
    return [text.strip() for text in grid.locator(f"td:nth-child({at})").all_text_contents()]


def spills_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


# For each address, the number of episodes that the page lists and the number of those that work.
COUNT_EPISODES = """async (addresses) => {
    const view = document.getElementById("view");
    const counts = {};
    for (const address of addresses) {
        await new Promise((shown) => {
            new MutationObserver(shown).observe(view, { childList: true });
            location.hash = address.split("#")[1];
        });
        const count = (selector) => parseInt(view.querySelector(selector)?.textContent ?? 0);
        counts[address] = [count("h1"), count(".tallies [data-outcome=working] b")];
    }
    return counts;
}"""
FIGURES = """(links) => links.map((link) => {
    const cell = link.closest("td");
    const header = cell?.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
    const drawn = link.matches(".works, .step a:has(b)") ? "works" : "";
    const label = header ?? (link.closest(".tallies") ? "tally" : drawn);
    const text = (link.closest(".tallies") ? link.querySelector("b") : link).textContent.trim();
    return [link.closest("section").id, label, text, link.getAttribute("href")];
})"""
SHAPE = """(row) => [...row.querySelectorAll("*")].map(
    (part) => [part.localName, part.getAttribute("href"), part.getAttribute("class")]
)"""


def figures_and_their_episodes(page, folder):
    visit(page, folder)
    figures = page.locator('main a[href^="episodes.html#"]').evaluate_all(FIGURES)
    visit(page, folder, "episodes.html")
    counts = page.evaluate(COUNT_EPISODES, sorted({href for *_, href in figures}))
    return [(section, label, text, *counts[href]) for section, label, text, href in figures]


def test_every_figure_leads_to_the_episodes_that_it_counts(page, site):
    checked = set()
    for figure in figures_and_their_episodes(page, site):
        section, label, text, episodes, working = figure
        assert episodes or text == "0", figure
        if label == "works":
            assert f"{working}/{episodes}" in re.split("[ ()]", text) or "/" not in text, figure
        elif stated := re.search(r"\(n=(\d+)\)", text):
            assert int(stated[1]) == episodes, figure
        elif label in ("tally", "disagreed", "broke", "episodes", "filled", "completed", "n"):
            assert int(text) == episodes, figure
        elif label == "defective" and section != "exclusions":
            assert text == f"{episodes - working}/{episodes}", figure
        else:
            continue
        checked.add(section)
    assert checked == {
        "verdict",
        "latest",
        "plots",
        "suites",
        "pooled",
        "history",
        "families",
        "rescores",
        "runs",
        "plans",
        "exclusions",
    }


def test_an_episode_shows_each_iteration_with_its_diff_diagnostics_and_failed_facts(page, site):
    visit(page, site)
    follow(page, page.locator("#pooled").get_by_role("link", name="0/1 [0.0, 79.3]"), "episodes")
    assert column(page.locator(".grid"), "seed") == [str(2**63 - 1)]
    follow(page, page.locator("td.outcome a"), "episode")
    start, first, second, third, _, scored = page.locator(".card").all()
    assert "line 10: no" in first.inner_text()
    assert "byte-identical to iteration 1" in second.inner_text()
    assert third.locator("del, ins").all_text_contents() == ["- line 10\n", "+ line ten\n", "+ line 10.5\n"]
    assert third.locator(".gap").all_text_contents() == ["6 unchanged lines\n", "7 unchanged lines\n"]
    assert scored.locator(".failed li").all_text_contents() == ["returns 404"]
    assert "value nan" in scored.inner_text()
    start.get_by_text("prompt").click()
    assert start.locator("details[open] pre").inner_text() == "Write it."


def test_a_diff_holds_both_texts_whole(page, site):
    visit(page, site, "episode.html")
    chance = random.Random(7)
    pairs = [[chance.choices("abc", k=chance.randrange(12)) for _ in "ab"] for _ in range(300)]
    pairs.append([[f"{side}{line}" for line in range(3100)] for side in "ab"])
    diffs = page.evaluate("(pairs) => pairs.map((pair) => mzledger.diff(...pair))", pairs)
    for pair, lines in zip(pairs, diffs, strict=True):
        assert [[line for sign, line in lines if sign != other] for other in "+-"] == pair
    assert (
        page.evaluate("mzledger.diff([...'xabcy'], [...'abzc']).map(([sign]) => sign).join('')") == "-  + -"
    )


def test_hostile_text_stays_text_on_every_page(page, ledger, tmp_path):
    fill_with_hostile_text(ledger)
    build_site(ledger, tmp_path / "site", title=hostile("title"))
    page.set_viewport_size(PHONE)
    seen = []

    def read():
        assert page.locator("main img, main script, body > script, [onerror]").count() == 0
        links = page.locator("a").evaluate_all("(links) => links.map((link) => link.protocol)")
        assert set(links) == {"file:"}
        assert not spills_sideways(page)
        seen.append(page.locator("body").text_content())

    for file in (tmp_path / "site").glob("*.html"):
        visit(page, file.parent, file.name)
        read()
    visit(page, tmp_path / "site")
    page.locator("#pooled").get_by_role("button", name="Next").last.click()
    page.locator("#pooled").get_by_role("status").filter(has_not_text="1\N{EN DASH}25").wait_for()
    read()
    visit(page, tmp_path / "site", "episodes.html#outcome=disagreed")
    follow(page, page.locator("tbody a").first, "episode")
    for box in page.locator("details").all():
        box.evaluate("(box) => (box.open = true)")
        box.locator("pre").wait_for()
    read()
    fields = (
        *("title", "run", "family", "task", "fixture_digest", "commit", "earlier", "model", "config", "arm"),
        *("source", "artefact", "content", "diagnostics", "why", "candidate", "ending", "scorer", "rescorer"),
        *(
            "fact",
            "author",
            "ruling",
            "abort",
            "file",
            "mismatch",
            "subject",
            "planned family",
            "planned model",
        ),
    )
    assert [field for field in fields if as_shown(field) not in "".join(seen)] == []
    assert not {"\u202e", "\x1b", "\0"} & set("".join(seen))
    for section, _, text, episodes, _ in figures_and_their_episodes(page, tmp_path / "site"):
        assert episodes or text == "0" or section == "plans"


def test_an_address_that_names_nothing_says_so(page, site):
    for address in ("episode.html#999999", "episode.html#<b>", "episodes.html#__proto__=<b>"):
        visit(page, site, address)
        assert page.get_by_role("alert").count() == 1


def test_sorting_and_filtering_by_keyboard_reach_rows_that_are_not_on_the_page(page, ledger, tmp_path):
    ledger.append([run(), *(score(task=f"t{number:03}") for number in range(200))])
    ledger.append(
        [
            score(1, task="t177", seed=2),
            *(score(min(seed, 2), task="t188", seed=seed) for seed in (0, *range(2, 11))),
        ]
    )
    build_site(ledger, tmp_path / "site")
    visit(page, tmp_path / "site")
    grid = page.locator("#pooled .grid")
    as_built = grid.locator("tbody tr").first.evaluate(SHAPE)
    assert column(grid, "task")[-1] == "t024"
    grid.get_by_role("button", name="works").press("Enter")
    grid.get_by_text("t177").wait_for()
    assert column(grid, "task")[:3] == ["t177", "t188", "t000"]
    assert grid.locator("[aria-sort=ascending]").text_content() == "works"
    assert grid.locator("tbody tr").nth(2).evaluate(SHAPE) == as_built
    tasks = column(grid, "task")
    for _ in range(8):
        grid.get_by_role("button", name="Next").first.press("Space")
        tasks += column(grid, "task")
    assert (len(set(tasks[:200])), tasks[200:]) == (200, tasks[175:200])
    grid.get_by_role("searchbox").press_sequentially("T19 current")
    assert column(grid, "task") == [f"t19{digit}" for digit in range(10)]
    assert grid.get_by_role("status").text_content() == "10 rows matching, of 200"


def test_a_missing_data_file_is_named_and_not_passed_over(page, ledger, tmp_path):
    ledger.append([run(), score()])
    build_site(ledger, tmp_path / "site")
    (tmp_path / "site" / "data" / "episodes.js").unlink()
    visit(page, tmp_path / "site", "episodes.html")
    assert "data/episodes.js could not be loaded" in page.get_by_role("alert").text_content()
    page.faults.clear()


def test_a_sealed_episode_shows_numbers_only(page, ledger, tmp_path):
    [task] = write_tasks(tmp_path / "private", 1)
    with mzledger.open(ledger.path, vault=tmp_path / "vault") as keeper:
        heldout.seal(keeper, "autumn", [task], families=[FAMILY])
        keeper.append([run(), *private_episode(task)])
        build_site(keeper, tmp_path / "site")
    visit(page, tmp_path / "site")
    follow(page, page.locator("a.mark"), "episode")
    assert "This task is sealed" in page.locator("main").inner_text()
    assert "1/2 facts held" in page.locator("main").inner_text()
    assert page.locator("details, .failed, .reason").count() == 0


def test_the_policy_stops_a_script_that_gets_into_a_page(page, site):
    visit(page, site)
    page.evaluate(
        """document.body.append(Object.assign(document.createElement("script"), {text: "ran = 1"}))"""
    )
    assert page.evaluate("typeof ran") == "undefined"
    assert "Content Security Policy" in page.faults.pop()


def test_from_a_host_the_footer_names_the_host(page, host, cli):
    page.goto(f"{host}episodes.html#run=old")
    settle(page)
    assert page.locator("h1").text_content() == "10 episodes"
    _, *arguments = shlex.split(page.locator(".command").first.text_content())
    assert arguments[:2] == ["verify", host]
    cli(*arguments)


@pytest.mark.parametrize("hosted", [True, False])
def test_the_footers_commands_work_as_copied_from_an_empty_folder(page, site, host, tmp_path, hosted):
    page.goto(host if hosted else (site / "index.html").as_uri())
    verify, rebuild = page.locator(".command").all_text_contents()
    assert "no longer" not in shell(verify, tmp_path)
    build, compare = rebuild.split("\n")
    shell(build, tmp_path)
    assert shell(compare, tmp_path) == ""
    (tmp_path / "rebuilt/index.html").write_text("changed")
    assert "index.html" in shell(f"{compare} || true", tmp_path)


def test_from_a_file_the_footer_names_the_folder(page, site):
    visit(page, site)
    assert shlex.split(page.locator(".command").first.text_content())[2] == f"{site}/"


def test_the_theme_follows_the_system_until_one_is_chosen(page, site):
    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128

    visit(page, site)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Light theme").press("Enter")
    visit(page, site, "episodes.html")
    assert not is_dark()


def test_the_first_page_fits_a_phone_and_reads_without_scripts(browser, site):
    with browser.new_context(java_script_enabled=False, viewport=PHONE) as context:
        page = context.new_page()
        visit(page, site)
        assert not spills_sideways(page)
        assert page.locator("#pooled tbody tr").count() == 25
        hiding = "(frames) => frames.filter((frame) => frame.scrollWidth > frame.clientWidth).length"
        assert (
            page.locator(":is(#pooled, #comparisons, #runs, #exclusions) .scroller").evaluate_all(hiding) == 0
        )
        assert page.locator("button:visible, input").count() == 0


def test_figures_given_both_ways_lead_to_their_own_episodes(page, ledger, tmp_path):
    ledger.append([run(), score(seed=1), score(seed=2), finish(seed=3), ruling(seed=1)])
    build_site(ledger, tmp_path / "site")
    figures = figures_and_their_episodes(page, tmp_path / "site")
    found = {
        (label, text.split()[label == "works"].strip("()"), episodes)
        for at, label, text, episodes, _ in figures
        if at == "exclusions"
    }
    assert found >= {("episodes", "2", 2), ("episodes", "3", 3), ("works", "1/1", 1), ("works", "2/2", 2)}
    assert [figure for figure in found if figure[0] == "episodes" and int(figure[1]) != figure[2]] == []
