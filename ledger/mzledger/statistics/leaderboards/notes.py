"""What a reader of a leaderboard should know about how it was made."""

from collections.abc import Iterator

from mzledger.statistics.units import metric_words
from mzledger.statistics.v2.paired import fewest_tasks, holm
from mzledger.statistics.v2.ranking import ALPHA, MOST_TESTED, Ranking
from mzledger.text.escape import counted


def notes_on(ranking: Ranking, least_coverage: float) -> Iterator[str]:
    entries, grid = ranking.entries, ranking.grid
    count = sum(entry.rank is not None for entry in entries)
    pairs = count * (count - 1) // 2
    if ranking.p_value is not None:
        yield (
            '"Could be" is the range of ranks that paired tests leave open, at 95% confidence for all '
            "entries at once. Pairs that differ after Holm's correction: "
            f"{(holm(ranking.p_value) < ALPHA).sum():,} of {pairs:,}."
        )
    elif count > MOST_TESTED:
        yield f"Ranks get a range only among {MOST_TESTED} entries or fewer. Give --model, --arm or --commit."
    elif pairs:
        yield (
            f"No rank is settled: telling {count:,} entries apart takes at least "
            f"{fewest_tasks(ALPHA / pairs)} tasks, and there {'are' if len(grid.tasks) > 1 else 'is'} "
            f"{len(grid.tasks):,}."
        )
    if unranked := len(entries) - count:
        k = entries[0].metric[5:]
        results = f"{k} results" if k.isdigit() and k != "1" else "a result"
        yield (
            f"{counted(unranked, 'entry is', 'entries are')} unranked: a rank needs {results} on "
            f"{least_coverage:.0%} of the tasks. --min-coverage changes that."
        )
    if any(entry.missing or 0 < entry.coverage < 1 for entry in entries):
        yield "A task or episode with no result counts as a failure."
    if any(entry.ruled_out for entry in entries):
        yield "Rulings that would raise an entry's score are ignored, unless the episodes were run again."
    if any(entry.other_digest for entry in entries):
        yield "Some tasks have several digests. Each counts at the one that most entries ran."
    if by_name := max(entry.paired_by_name for entry in entries):
        yield f"Paired {counted(by_name, 'task')} by name alone, with no digest, so the content may differ."
    if grid.rare:
        yield f"Left out {counted(grid.rare, 'task')} that under a quarter of the entries ran."
    if grid.withdrawn:
        yield f"Left out {counted(grid.withdrawn, 'task')} that rulings excluded for every entry."
    if len(scorers := sorted({name for each in grid.entries for name in each.distinct("scorer")})) > 1:
        yield f"These results come from several scorers: {', '.join(scorers)}. --scorer chooses one."
    if joined := sum(len(entry.runs) > 1 for entry in entries):
        yield f"{counted(joined, 'entry joins', 'entries join')} several runs; JSON and CSV list them."
    if entries[0].arm is None and any(
        len(each.split("arm", "config")) > len(each.split("arm")) for each in grid.entries
    ):
        yield "Some models ran an arm with several configs, which are pooled here."
    spent = [
        *["cost (US dollars)"] * any(entry.cost_n for entry in entries),
        *[metric_words(ranking.tokens)] * any(entry.tokens is not None for entry in entries),
    ]
    if spent:
        yield f"The figures for {' and '.join(spent)} are means per episode."
