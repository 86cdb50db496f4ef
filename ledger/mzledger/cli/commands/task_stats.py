from dataclasses import replace

import click

from mzledger.cli.commands._scoring import NO_RESULT, print_tabular
from mzledger.cli.options import one_of, only_options, open_views, reading_options
from mzledger.cli.output import say


@click.command("task-stats")
@only_options("family")
@click.option(
    "--flag",
    type=one_of("suspect", "unsolved", "inverted", "flaky", "always-solved"),
    help="List all the tasks that have this flag, and no others.",
)
@click.option("--all", "every_task", is_flag=True, help="List every task, as JSON and CSV do.")
@reading_options
def command(
    family: str | None, flag: str | None, every_task: bool, at: str | None, output_format: str
) -> None:
    """Find tasks that are broken, flaky or too easy.

    Lists the tasks that no one solves, that all solve, that flip between seeds, or that weak models solve
    more often than strong ones. A task, arm or config that fails for nearly every model is flagged as a
    likely fault of the harness.

    \b
    Example:
      mzledger task-stats
      mzledger task-stats --family humaneval --flag unsolved --format csv
    """
    from mzledger.statistics.leaderboards.task_stats import task_stats

    found = task_stats(open_views(at), family=family, flag=flag and flag.replace("-", "_"))
    if output_format in ("json", "csv") or not found.tasks:
        for warning in found.warnings:
            say(f"warning: {warning}")
    shown = [replace(found, most_shown=None) if every_task else found] if found.tasks else []
    print_tabular(shown, output_format, f"No task is {flag}." if flag else NO_RESULT)
