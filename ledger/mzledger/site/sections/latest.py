"""The latest run, whatever it found and whether or not it can be cited, with the first warnings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mzledger.events.outcomes import IN_THE_RATE
from mzledger.reports.columns import label_configs
from mzledger.reports.sections.exclusions import MEANINGS
from mzledger.reports.sections.families import ORDER
from mzledger.reports.sections.runs import run_notes
from mzledger.reports.sections.verdicts import conclusion_of, metrics_table
from mzledger.reports.selections import CITABLE, episodes_of, matching
from mzledger.reports.warnings import cautions, on_shared_tasks
from mzledger.site.blocks import Cautions, Headline, Mark, PageBlock, Plot, Tally
from mzledger.site.points import config_note, full_name, group_of, has_unequal_samples, label_of, point_of
from mzledger.site.sections.audits import signed_results
from mzledger.text.blocks import Bullets, Heading, Paragraph
from mzledger.text.escape import counted
from mzledger.verdict import Verdict
from mzledger.views.formats import (
    LEFT_OUT_LABELS,
    OUTCOME_LABELS,
    Figures,
    day,
    dotted,
    family_note,
    listed,
    percent,
    version_note,
)
from mzledger.views.session import Views

OUTCOME_MEANINGS = {
    "working": "every fact held",
    "disagreed": "it ran, and a fact failed",
    "broke": "never clean, or never booted",
    "unscored": "no facts were judged",
    "unreachable": "the model was never reached",
    "not_run": "started, with no iteration",
    "harness_error": "counts against no arm",
    "ruled_out": "excluded by a ruling",
}
_WORDS = ("episode", "arm", "fact", "working", "disagreed", "broke", "clean", "resolution", "plan")
_MOST_NAMED = 3
_MOST_POINTS = 12
_MOST_WARNINGS = 4
_LONGEST_NAME = 80


def verdict(views: Views, verdicts: Sequence[Verdict], *, leads: bool) -> Iterator[PageBlock]:
    """That of the plan which was run last."""
    for run in views.rows("FROM _dated_runs WHERE plan IS NOT NULL ORDER BY recency LIMIT 1"):
        for each in (each for each in verdicts if each.plan == run["plan"]):
            found = conclusion_of(each)
            yield Headline(
                found.text,
                found.selection,
                conclusion=found._replace(text="By the rule that the plan registered. See its episodes."),
                eyebrow="Verdict",
                leads=leads,
                detail="A plan states how its subject (the language, tool or method under "
                "test) must beat the incumbents. On each metric the best incumbent sets the bar.",
            )
            deciding = [family for family in each.families if family.gating and family.metrics]
            for family in deciding[:_MOST_NAMED]:
                yield Heading(f"{family.subject} in {family.family}, on {family.model}: {family.verdict}", 3)
                yield metrics_table(each, family)
            if rest := len(deciding[_MOST_NAMED:]):
                yield Paragraph(f"Plans, below, has {counted(rest, 'more family', 'more families')}.")


def first_warnings(views: Views) -> Iterator[Cautions]:
    """For the top of the first page: those about the latest run come early."""
    runs = views.rows("FROM _dated_runs WHERE recency = 1")
    found = cautions(views, first=runs[0]["run"] if runs else None)
    flagged = [
        f"The latest run is in no pooled figure: {MEANINGS[run['flag']]}."
        for run in runs
        if not run["citable"]
    ]
    flagged[:0] = [
        f"An auditor's own judging contradicts {counted(note.result.contradicted, 'result')}: see Audits."
        for note in signed_results(views)
        if note.result.contradicted
    ][:_MOST_WARNINGS]
    if flagged or found:
        yield Cautions(flagged + found[:_MOST_WARNINGS], len(found[_MOST_WARNINGS:]))


def section(views: Views, *, leads: bool) -> Iterator[PageBlock]:
    if not (runs := views.rows("FROM _dated_runs WHERE recency = 1")):
        yield Headline("No run has been recorded yet.")
        return
    [run] = runs
    [counts] = views.rows("FROM _run_counts(?)", [run["run"]])
    suites = views.rows(f"FROM _suite_points WHERE run = ? ORDER BY {ORDER}", [run["run"]])
    unequal = views.rows(f"FROM _unequal_tasks WHERE run = ? ORDER BY {ORDER}", [run["run"]])
    tallies = list(_tallies(run, counts["outcomes"])) if run["episodes"] else []
    sentence = _sentence(run, suites, counts, unequal)
    yield Headline(sentence, matching(run, "run"), list(_facts(run)), tallies, leads=leads, words=_WORDS)
    if suites:
        yield _plot(views, suites[:_MOST_POINTS])
    if len(suites) > _MOST_POINTS:
        yield Paragraph(
            f"These are the first {_MOST_POINTS} of the run's {len(suites):,} rows, in order of name. "
            "The summary by family has all."
        )


def warnings(views: Views) -> Iterator[PageBlock]:
    """All of them, if they do not fit at the top of the page."""
    if len(found := cautions(views)) > _MOST_WARNINGS:
        yield Heading("Warnings")
        yield Bullets(found)


def _tallies(run: Figures, outcomes: Figures) -> Iterator[Tally]:
    kept = f"&{CITABLE}" if "ruled_out" in outcomes else ""
    for name, label in OUTCOME_LABELS.items():
        if name in outcomes or name in IN_THE_RATE:
            subset = "counted=ruling" if name == "ruled_out" else f"outcome={name}{kept}"
            yield Tally(
                name, label, OUTCOME_MEANINGS[name], outcomes.get(name, 0), f"{matching(run, 'run')}&{subset}"
            )


def _sentence(run: Figures, suites: Sequence[Figures], counts: Figures, unequal: Sequence[Figures]) -> str:
    opening = "In the undated run that was imported last" if run["undated"] else "In the latest run"
    opening += "" if run["citable"] else f", which is {run['flag']} and cannot be cited"
    if not run["episodes"]:
        return f"{opening}, no episode has been recorded."
    aside = listed(counts["outcomes"], LEFT_OUT_LABELS)
    if not counts["n"]:
        return f"{opening}, no episode was judged to work or to fail: {aside}."
    working = counts["outcomes"].get("working", 0)
    names = [_fitted(label_of(row)) for row in suites]
    alike = len({(row["family"], group_of(row)) for row in suites}) == 1
    few = len(set(names)) == len(names) <= (_MOST_NAMED if working else 1)
    shared = ""
    if alike and few and all(row["n"] for row in suites):
        first, *others = suites
        clauses = [
            f"{_fitted(full_name(first))} worked in {first['working']:,} of {counted(first['n'], 'episode')}"
        ]
        clauses += [
            f"{'with ' * bool(group_of(row))}{name} in {row['working']:,} of {row['n']:,}"
            for name, row in zip(names[1:], others, strict=True)
        ]
        result = _joined(clauses) + (", on different tasks" if unequal else _scope(counts, "task"))
        shared = f" {on_shared_tasks(unequal)}" if unequal else ""
        if any(map(has_unequal_samples, suites)):
            means = _joined([percent(row["task_mean"]) for row in suites])
            shared += f" With equal weight for each task, that is {means}."
    else:
        scope = _scope(counts, "arm", "model", "task")
        who = f" of {_fitted(counts['first_model'])}" if counts["models"] == 1 else ""
        result = f"{working:,} of {counted(counts['n'], 'episode')}{who} worked{scope}"
    ending = f" (left out: {aside})" if aside else ""
    return f"{opening}, {result}{ending}.{shared}"


def _scope(counts: Figures, *nouns: str) -> str:
    several = [counted(counts[f"{noun}s"], noun) for noun in nouns if counts[f"{noun}s"] > 1]
    return f", across {_joined(several)}" if several else f" on {_fitted(counts['first_task'])}"


def _joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _fitted(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…"


def _facts(run: Figures) -> Iterator[tuple[str, str]]:
    yield "Run", run["run"]
    yield "Imported" if run["undated"] else "Date", day(run["dated_at"])
    yield "Resolution", run["resolution"]
    yield "Status", run["status"]
    if run["planned"] is not None:
        yield "Completed", f"{run['completed']:,} of {run['planned']:,} planned"
    yield "Plan", run["plan"] or "none registered"
    if notes := run_notes(run):
        yield "Notes", _fitted(notes)


def _plot(views: Views, rows: Sequence[dict[str, Any]]) -> Plot:
    label_configs(rows)
    marks = defaultdict(list)
    for row in views.rows("FROM _episodes_drawn(?) ORDER BY task, seed, attempt", [rows[0]["run"]]):
        label = f"{_fitted(row['task'])}, seed {row['seed']}: {OUTCOME_LABELS[row['outcome']]}"
        marks[episodes_of(row)].append(Mark(row["first_seq"], row["outcome"], label))
    places = [dotted(family_note(row["family"]), version_note("commit", row["commit"])) for row in rows]
    one_place = len(set(places)) == 1
    clustered = any(row["tasks"] > 1 for row in rows)
    points = [
        point_of(row, config_note(row), row["superseded"] and "superseded")._replace(
            group=dotted(group_of(row), not one_place and place), marks=marks[episodes_of(row)]
        )
        for row, place in zip(rows, places, strict=True)
    ]
    subtitle = dotted(one_place and places[0], clustered and "intervals clustered by task")
    return Plot("This run, over all its tasks" if clustered else "This run", subtitle, points)
