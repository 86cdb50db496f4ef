import click

from mzledger.cli.options import open_views, reading_options
from mzledger.cli.output import print_blocks, print_dicts, print_json
from mzledger.cli.progress import shown_progress


@click.command("verdict")
@click.argument("plan")
@reading_options
def command(plan: str, at: str | None, output_format: str) -> None:
    """Judge a plan's results by its pre-registered rule.

    PLAN is its name or its file. The verdict is pass, fail, inconclusive or incomplete. Exits 0 only on pass.

    \b
    Example:
      mzledger verdict gate-1 --format json
    """
    from mzledger.plans import name_of
    from mzledger.reports.sections.verdicts import verdict_blocks
    from mzledger.statistics.versions import steps_of
    from mzledger.verdict import verdict_of

    with shown_progress() as progress:
        views = open_views(at)
        verdict = verdict_of(views, name_of(plan), progress)
    if output_format == "json":
        print_json(verdict.as_json())
    elif output_format == "csv":
        print_dicts(steps_of(views).tables["verdicts"](views, [verdict]), output_format)
    else:
        print_blocks(verdict_blocks(verdict), output_format)
    click.get_current_context().exit(0 if verdict.verdict == "pass" else 1)
