from typing import Any

import click

from mzledger.cli.commands._scoring import metric_options, print_tabular, ranking_options
from mzledger.cli.options import at_option, formats, ledger_option, only_options, open_views
from mzledger.cli.progress import shown_progress


@click.command("leaderboard")
@only_options("family", "model", "arm", "commit", "run")
@metric_options("pass@K, pass^K or value (graded)", " A NAME alone gives a table for each value.")
@ranking_options
@at_option
@formats("json", "csv", "markdown", "latex")
@ledger_option
def command(at: str | None, output_format: str, **options: Any) -> None:
    """Rank models, and show which ranks are real.

    An entry is a model, arm, config and commit. Entries are scored on the same tasks, each with the same
    weight, and a missing result counts as a failure. Beside each rank stands the range of ranks that paired
    tests leave open. Each family has its own table.

    \b
    Example:
      mzledger leaderboard
      mzledger leaderboard --family humaneval --metric pass@5 --format latex > table.tex
    """
    from mzledger.statistics.leaderboards.selection import leaderboards

    with shown_progress() as progress:
        found = leaderboards(open_views(at), progress=progress, **options)
    if found and output_format == "latex":
        click.echo("\n".join(board.to_latex() for board in found), nl=False)
    else:
        print_tabular(found, output_format)
