"""What `mzledger run` prints: the estimate of a dry run, and the closing table."""

from typing import TYPE_CHECKING, Any

from mzledger import CheckFailedError
from mzledger.cli import print_rows, say
from mzledger.events import OUTCOMES
from mzledger.text import counted
from mzledger_runner.commands import _providers

if TYPE_CHECKING:
    from mzledger import Ledger
    from mzledger_runner.runs.grid import Grid
    from mzledger_runner.runs.provenance import Provenance
    from mzledger_runner.runs.tally import PassRate, Summary


def show_estimate(ledger: "Ledger", grid: "Grid", provenance: "Provenance", given: dict[str, Any]) -> None:
    from mzledger_runner.arms import why_not_ready
    from mzledger_runner.runs.backlog import backlog_of
    from mzledger_runner.runs.estimate import COLUMNS, estimate

    work = backlog_of(ledger, grid, given["run_name"]).work_of(grid.chosen_models(given["model"]))
    print_rows(
        COLUMNS, estimate(work, _providers.pricings(grid.models, given, grid.plan)), given["output_format"]
    )
    cells = counted(len(grid.assignments), "cell")
    say(f"{len(work):,} of {cells} to do. Tokens and costs are estimates. Nothing was recorded.")
    arms = {} if given["scheduler"] else {each.arm.id: each.arm for each in grid.pairs()}
    for problem in filter(None, [grid.plan and provenance.changes, *map(why_not_ready, arms.values())]):
        say(f"warning: {problem}")


def show_summary(summary: "Summary", grid: "Grid", output_format: str) -> None:
    from mzledger_runner.authors import REPLAY
    from mzledger_runner.suites.suite import SuiteTask

    is_suite = any(isinstance(each.task, SuiteTask) for each in grid.assignments)
    scorers = summary.scorers if is_suite else []
    outcomes = [name for name in OUTCOMES if name != "not_run" or name in summary.outcomes.values()]
    rows = [
        (
            *group,
            *(_shown(summary.pass_rate(group, name), output_format) for name in scorers),
            *(tally[name] for name in outcomes),
            summary.cost_of(group),
        )
        for group, tally in summary.tallies().items()
    ]
    if rows or output_format != "table":
        print_rows(("family", "arm", "model", *scorers, *outcomes, "cost_usd"), rows, output_format)
    if unanswered := sum(outcome == "not_run" for outcome in summary.outcomes.values()):
        say(f"No sample was given for {counted(unanswered, 'cell')}, which the pass rates leave out.")
    if any(cell.model == REPLAY for cell in summary.outcomes):
        say("These candidates were replayed from files, and measure no model.")
    if summary.stopped:
        raise CheckFailedError(
            f"the run {summary.run} stopped with {counted(summary.left, 'cell')} to do: {summary.stopped}\n"
            f"Fix the problem, then resume: give the same command with --run {summary.run}. "
            "Until then, an open episode that has had a reply counts as broke."
        )
    if summary.closed:
        say(f"The run {summary.run} is complete. {_what_next(grid)}")
    elif summary.left:
        say(f"{counted(summary.left, 'cell')} remain, for other models, other runs or outside agents.")
    else:
        say("Nothing is left to do.")
    if summary.without_result:
        raise CheckFailedError(f"{counted(summary.without_result, 'cell')} got no result")


def _shown(rate: "PassRate | None", output_format: str) -> str | float | None:
    if rate is None or output_format in ("json", "csv"):
        return rate and rate.mean
    return f"{rate.mean:.1%} ({rate.passed}/{rate.judged})"


def _what_next(grid: "Grid") -> str:
    if grid.resolution == "smoke":
        return "It is smoke, and in no aggregate."
    if grid.plan and any(family.gating for family in grid.plan.families):
        return f"Next: mzledger verdict {grid.plan.name}"
    return "Next: mzledger report"
