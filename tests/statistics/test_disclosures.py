"""What version 2 of the rules refuses to pass, and what it says beside a verdict."""

import json
import re
import shutil

import pytest

from mzledger import fixtures, plans
from mzledger.audit.verify import verify
from mzledger.events import ungated
from mzledger.verdict import verdict_of
from tests.builders import episode, run
from tests.plans.support import as_toml, events_for, family, opened, plan, winning
from tests.site.support import built, text_of

TEN = family(tasks=10)


def carried_out(ledger, behave, values, name="r"):
    registered = opened(ledger, values, name)
    ledger.append(events_for(registered, behave, name))
    return verdict_of(ledger.views(), registered.name)


def stub(cell, key):
    """`new` is short and clean, and never works."""
    *steps, scored = winning(cell, key)
    return [*steps, scored | {"passed": 0 if cell.arm == "new" else 2}]


def registering(cli, tmp_path, values):
    (file := tmp_path / "plan.toml").write_text(as_toml(values))
    return cli("plan", "register", file).stderr


def test_a_stub_meets_the_literal_rule_and_does_not_pass(cli, ledger):
    verdict = carried_out(ledger, stub, plan(TEN))
    assert (verdict.literal, verdict.verdict) == ("pass", "inconclusive")
    assert "works materially less often: 0 of 50, against 50 of 50 for old" in verdict.reasons[0]
    assert "Pass rates: new 0.0%, old 100.0%." in cli("verdict", "p", status=1).stdout


def test_a_plan_of_version_1_keeps_its_rule_and_is_warned_of(cli, ledger, tmp_path):
    assert "a plan of version 1 can pass a subject" in registering(cli, tmp_path, plan(TEN, version=1))
    verdict = carried_out(ledger, stub, plan(TEN))
    assert verdict.verdict == "pass"
    assert "the guards of version 2 would not pass it" in verdict.sentence
    assert "would be inconclusive in a plan of version 2: new works materially less" in verdict.notes[0]


@pytest.mark.parametrize(("version", "finding"), [(1, "pass"), (2, "inconclusive")])
def test_tasks_that_start_with_one_digest_are_copies(ledger, version, finding):
    values = plan(family(tasks=[f"t{number}" for number in range(10)]), version=version)
    verdict = carried_out(ledger, lambda cell, key: winning(cell, key | {"fixture_digest": "same"}), values)
    assert verdict.verdict == finding
    assert "10 tasks have only 1 fixture digest" in (verdict.reasons + verdict.notes)[0]


@pytest.mark.slow
def test_other_results_on_the_same_tasks_are_named_whatever_they_are_called(ledger, tmp_path):
    renamed = [{"name": f"x{number}", "fixture_digest": f"d-t{number}"} for number in range(2)]
    first = plan(family("f", ["draft", "old"], renamed), name="first", subject="draft", commit="c0")
    carried_out(ledger, lambda cell, key: episode(**key, commit="c0"), first, "first-run")
    ledger.append([run("pilot"), *episode(run="pilot", task="t1"), run("apart"), *episode(run="apart")])
    registered = opened(ledger, plan(TEN))
    for name in ("try-1", "try-2"):
        events = events_for(registered, lambda cell, key: episode(**key | {"model": "other"}), name)
        ledger.append([run(name), *events])
    ledger.append(events_for(registered, winning))
    verdict = verdict_of(ledger.views(), "p")
    after, before, earlier = verdict.notes[:3]
    assert verdict.verdict == "pass"
    assert after.endswith("after this plan was registered: try-1 (100 episodes), try-2 (100 episodes).")
    assert before.endswith("before this plan was registered: pilot (1 episode).")
    assert earlier.endswith("another chance to pass: first (20 episodes).")
    assert "since been run on these tasks" in " ".join(verdict_of(ledger.views(), "first").notes)


@pytest.mark.slow
def test_the_sites_headline_shows_the_notes(ledger, tmp_path):
    verdict = carried_out(ledger, stub, plan(TEN, version=1))
    shown = built(ledger, tmp_path).select_one(".finding + ul")
    assert [text_of(item) for item in shown.select("li")] == [*verdict.notes, verdict.dated]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("works-more", "PASSED: new worked more often than the best incumbent in backend"),
        (
            "fewer-tokens",
            "PASSED: new used fewer tokens than the best incumbent, at a pass rate within 10 points,",
        ),
    ],
)
def test_each_rule_is_shown_signed_and_recomputed(cli, ledger, rule, said):
    def behave(cell, key):
        *steps, scored = winning(cell, key)
        return [*steps, scored | {"passed": 2 * (cell.seed > (1 if cell.arm == "new" else 3))}]

    carried_out(ledger, behave, plan(TEN, decision={"rule": rule}))
    assert said in cli("verdict", "p").stdout
    assert json.loads(cli("verdict", "p", "--format", "json").stdout)["rule"] == rule
    assert "paired by task" in cli("plan", "show", "p").stdout
    cli("snapshot", "s")
    assert said in (ledger.path / "snapshots/s/report.md").read_text()
    assert verify(ledger.path).ok


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["two-of-three", "works-more", "fewer-tokens"])
@pytest.mark.parametrize("is_close", [True, False])
def test_a_fail_says_when_it_had_little_power(ledger, rule, is_close):
    def behave(cell, key):
        is_good = (int(cell.task[1]) % 2 == (cell.arm == "new")) if is_close else cell.arm == "old"
        return episode(4 - 3 * is_good, 2 * is_good, 900 - 600 * is_good + cell.seed, **key)

    verdict = carried_out(ledger, behave, plan(TEN, decision={"rule": rule}))
    assert verdict.verdict == "fail"
    assert ("little power" in verdict.sentence) == is_close
    assert ("10 tasks and 5 seeds have an 80% chance of showing only" in verdict.notes[0]) == is_close
    assert any("That takes 38 tasks" in each for each in verdict.notes) == (
        is_close and rule == "fewer-tokens"
    )


@pytest.mark.parametrize(
    ("tasks", "keys", "said"),
    [
        (9, {}, "cannot pass: it has 9 tasks, and needs 10"),
        (1, {"decision": {"min_tasks": 1}}, "cannot pass: it has 1 task, and needs 2"),
        (5, {"decision": {"min_tasks": 1, "rule": "works-more"}}, "it has 5 tasks, and needs 6"),
        (10, {"decision": {"confidence": 0.999, "rule": "works-more"}}, "it has 10 tasks, and needs 11"),
        (10, {"decision": {"wins_needed": 3}, "budget": {"iterations": 1}}, "no arm can win on iterations"),
        (20, {"decision": {"rule": "fewer-tokens"}}, "loses outright. That takes 38 tasks"),
        (40, {"decision": {"rule": "fewer-tokens"}}, None),
    ],
)
def test_registering_says_when_a_plan_is_too_small(cli, tmp_path, tasks, keys, said):
    notes = registering(cli, tmp_path, plan(family(tasks=tasks), **keys))
    assert said in notes if said else "family backend" not in notes


@pytest.mark.parametrize("version", [1, 2])
def test_a_short_guide_is_disclosed(cli, ledger, tmp_path, version):
    folder = shutil.copytree(fixtures.bundled_folder("arms") / "go", tmp_path / "arms" / "go")
    values = plan(family(arms=["python-stdlib", "arms/go"], tasks=["routing"]), subject="python-stdlib")
    assert "guides" not in registering(cli, tmp_path, values | {"name": "even"})
    (folder / "guide.md").write_text("word " * 49)
    said = "49 for go, against a budget of 700."
    assert said in registering(cli, tmp_path, values | {"version": version})
    if version == 1:
        key = {"family": "backend", "task": "routing", "arm": "go", "kind": "start", "run": "r", "seed": 1}
        key |= {
            "fixture_digest": plans.registered(ledger.views(), "p").plan.families[0].tasks[0].fixture_digest
        }
        settings = {"guide_size": 49, "guide_budget": 700}
        ledger.append([run(plan="p"), key | {"model": "m", "commit": "c1", "settings": settings}])
    assert said in cli("verdict", "p", status=1).stdout
    assert said in cli("report").stdout


@pytest.mark.slow
def test_a_gating_public_suite_is_flagged_and_a_longer_list_moves_nothing_signed(cli, ledger, monkeypatch):
    monkeypatch.setattr(ungated, "_PUBLIC_SUITE", re.compile("none"))
    plans.register(ledger, plan(family("MBPP+"), family("newbench"), family("mine", tasks=["HumanEval/1"])))
    cli("snapshot", "s")
    monkeypatch.setattr(ungated, "_PUBLIC_SUITE", re.compile("MBPP|newbench"))
    flagged = [note.split()[1] for note in verdict_of(ledger.views(), "p").notes if "public suite" in note]
    assert flagged == ["newbench", "MBPP+", "mine"]
    assert "it is a public suite" in (ledger.path / "snapshots/s/report.md").read_text()
    assert verify(ledger.path).ok
