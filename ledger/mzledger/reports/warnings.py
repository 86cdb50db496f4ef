"""What a reader must know before any figure."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mzledger.reports.first_rows import MOST_ROWS
from mzledger.text.escape import counted
from mzledger.views.formats import Figures, day, short, unless_default
from mzledger.views.session import Views

# Model names that are reserved for results that no model produced.
NO_MODEL = {
    "replay": "Episodes of the model named replay are files written beforehand: they measure no model.",
    "synthetic": "Episodes of the model synthetic are made up: they measure no model.",
}
_MOST_NAMED = 4

Warnings = Iterator[tuple[list[str], str]]
"""Each with the runs that it is about."""


def cautions(views: Views, first: str | None = None) -> list[str]:
    """Sentences that qualify the figures: made-up data, mismatched imports, run `first`, then the rest."""
    models = {row["model"] for row in views.rows("SELECT DISTINCT model FROM episodes")}
    found = [text for model, text in NO_MODEL.items() if model in models]
    if any(model.startswith("synthetic-") for model in models):
        found.insert(0, "Episodes of the models named synthetic-… are made up: they measure no model.")
    found += dict.fromkeys(
        f"Mismatch in the {row['source']} import of {row['name']}: {mismatch.rstrip('.')}."
        for row in views.rows("FROM imports ORDER BY seq")
        for mismatch in row["mismatches"]
    )
    warnings = [each for find in (_of_repeats, _of_task_sets, _of_dates, _of_runs) for each in find(views)]
    warnings.sort(key=lambda warning: first not in warning[0])
    found += [f"Warning: {text}" for _, text in warnings]
    if len(found) > MOST_ROWS:
        found[MOST_ROWS:] = [f"{len(found) - MOST_ROWS:,} more like these: see the views runs and imports."]
    return found


def _of_repeats(views: Views) -> Warnings:
    for row in views.rows("FROM _repeated_runs ORDER BY family, model"):
        alike = "candidates" if row["same_candidates"] == row["episodes"] else "results"
        which = f"{counted(row['episodes'], 'episode')} of {row['model']} in {_runs(row['runs'])}"
        why = f"their tasks, seeds and {alike} are the same as in {_runs(row['earlier_runs'])}"
        yield row["runs"], f"{which} may count twice: {why}. If they are copies, exclude them by a ruling."
    for row in views.rows("FROM _merged_runs ORDER BY run"):
        yield [row["run"]], f"a correction gave two episodes of run {row['run']} one key, and both count."


def _runs(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"run{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMED])}{more}"


def _of_task_sets(views: Views) -> Warnings:
    rows = views.rows('FROM _unequal_tasks ORDER BY run, family, model, arm, config, "commit"')
    for (run, family), group in groupby(rows, key=lambda row: (row["run"], row["family"])):
        place = f"run {run}" + (unless_default(family) and f", family {family},")
        yield [run], f"the rows of {place} have different tasks. {on_shared_tasks(list(group))}"


def on_shared_tasks(rows: Sequence[Figures]) -> str:
    """From the rows of `_unequal_tasks` for one run and family."""
    shared, whole = rows[0]["shared_tasks"], rows[0]["all_tasks"]
    if not shared:
        return "No task is in them all, so their rates cannot be compared."
    if len(rows) > _MOST_NAMED:
        return f"All have {shared:,} of the {whole:,}. `mzledger leaderboard` ranks them on the same tasks."
    differing = [key for key in ("model", "arm", "config", "commit") if len({row[key] for row in rows}) > 1]
    counts = "; ".join(
        f"{', '.join(short(row[key]) for key in differing)} worked in {row['working']:,} of {row['n']:,}"
        for row in rows
    )
    return f"On the {shared:,} of {whole:,} tasks that they share: {counts}."


def _of_dates(views: Views) -> Warnings:
    for row in views.rows("FROM _doubtful_dates ORDER BY first_seq"):
        run, remedy = row["run"], "`mzledger correct` can set its date."
        if row["dated_ahead"]:
            effect = (
                "so it is ordered by when it was recorded" if views.rules > 1 else "and so stays the newest"
            )
            yield [run], f"run {run} is dated {day(row['dated_ahead'])}, in the future, {effect}. {remedy}"
        else:
            yield (
                [run],
                f"run {run} is undated, and supersedes others only for being imported later. {remedy}",
            )


def _of_runs(views: Views) -> Warnings:
    suites = []
    for row in views.rows("FROM _undersized_runs ORDER BY first_seq"):
        if row["is_suite"]:
            suites.append(row["run"])
        else:
            needs = f"{row['resolution']}, which needs {row['needed_samples']} samples per task and arm"
            yield [row["run"]], f"run {row['run']} is {needs}, and has as few as {row['fewest_samples']}."
    if suites:
        who = f"run {suites[0]} has" if len(suites) == 1 else f"{len(suites):,} imported runs have"
        yield suites, f"{who} too few samples to be read task by task. Read the figures over all tasks."
    for row in views.rows("FROM _partial_suites ORDER BY run, family") if views.rules > 1 else ():
        part = f"a part of {row['family']} ({row['part']})"
        yield [row["run"]], f"run {row['run']} is {part}, not the whole suite."
    for row in views.rows("FROM runs WHERE declared_late ORDER BY first_seq"):
        yield [row["run"]], f"run {row['run']} was declared late, after its first episode was recorded."
    for row in views.rows("FROM _unrendered_scores WHERE headline ORDER BY family, scorer"):
        blind = (
            "which reads the source and cannot see what is rendered: a component that shows nothing can pass"
        )
        yield row["runs"], f"family {row['family']} was scored by {row['scorer']}, {blind}."
    for row in views.rows("FROM _mixed_scorers ORDER BY family, scorers"):
        which = row["task"] if row["tasks"] == 1 else f"each of {row['tasks']:,} tasks"
        scorers = f"several scorers, and they are pooled or compared: {', '.join(row['scorers'])}"
        yield [], f"{which} in family {row['family']} was scored by {scorers}."
