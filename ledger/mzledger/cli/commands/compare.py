from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mzledger.cli.commands._scoring import metric_options, print_tabular, ranking_options, tag_values
from mzledger.cli.options import one_of, only_options, open_views, reading_options
from mzledger.cli.output import print_dicts, print_json, print_text, say
from mzledger.cli.progress import shown_progress
from mzledger.text.escape import for_terminal

if TYPE_CHECKING:
    from mzledger.statistics.comparisons.results import Comparison


@click.command("compare")
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option("--all", "every_pair", is_flag=True, help="Compare every pair of the leaderboard's entries.")
@click.option(
    "--by",
    type=one_of("arm", "commit", "model", "run", "config"),
    help="The field that A and B name. Default: the first one in which both are found.",
)
@only_options("family", "model", "arm", "commit", "run")
@metric_options("pass@K, pass^K, value (graded), tokens or cost")
@click.option(
    "--by-name", is_flag=True, help="Pair tasks by name, even if their digests differ or are missing."
)
@ranking_options
@reading_options
def command(
    a: str | None, b: str | None, every_pair: bool, at: str | None, output_format: str, **options: Any
) -> None:
    """Compare two arms, commits, models or runs, task by task.

    Tasks are paired only if their content (fixture digest) is the same on both sides, and those left out
    are counted. The difference is B minus A, with a 95% interval over tasks and a p-value.

    With --all, give no names. Pairs are then distinguished after Holm's correction, and --over-arms and
    --min-coverage apply.

    \b
    Example:
      mzledger compare baseline pipeline
      mzledger compare 14dd469 db405ca --arm pipeline
      mzledger compare small large --metric pass@5
      mzledger compare --all --family humaneval
    """
    from mzledger.statistics.comparisons.comparison import compare
    from mzledger.statistics.leaderboards.selection import leaderboards

    context = click.get_current_context()
    for name in ("by", "by_name") if every_pair else ("over_arms", "min_coverage"):
        del options[name]
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(
                f"--{name.replace('_', '-')} {'cannot go with' if every_pair else 'needs'} --all."
            )
    if every_pair and a is None:
        with shown_progress() as progress:
            boards = leaderboards(open_views(at), progress=progress, **options)
            pairs = [board.pairs for board in boards]
        print_tabular(pairs, output_format)
        return
    if every_pair or a is None or b is None:
        raise click.UsageError("give two names to compare, or --all and no name.")
    found = compare(open_views(at), a, b, tags=tag_values(options.pop("tags")), **options)
    if output_format == "json":
        print_json(found.rows())
    elif output_format == "table":
        print_text("\n\n".join([*map(_in_words, found.made), *map(for_terminal, found.rest())]))
    else:
        print_dicts([row | {"cautions": " ".join(row["cautions"])} for row in found.rows()], output_format)
    if (made := sum(comparison.low is not None for comparison in found)) > 1:
        say(f"note: each of these {made:,} intervals is 95% by itself. Among many, some exclude 0 by chance.")


def _in_words(comparison: "Comparison") -> str:
    lines = (comparison.sentence, *comparison.details())
    return "\n".join([for_terminal(comparison.title), *(f"  {for_terminal(line)}" for line in lines)])
