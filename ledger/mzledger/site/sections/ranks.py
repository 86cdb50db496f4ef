"""A leaderboard's finding in a sentence, and its table with links and intervals to draw."""

from mzledger.reports.leaders import ranked
from mzledger.reports.selections import matching
from mzledger.site.blocks import Ranks
from mzledger.statistics.leaderboards.leaderboard import Leaderboard
from mzledger.statistics.units import amount, metric_words
from mzledger.statistics.v2.ranking import Entry
from mzledger.text.blocks import Column, Figure, Row
from mzledger.text.escape import counted
from mzledger.text.tables import cell_text
from mzledger.views.formats import short, unless_default

_INTERVAL = "95% interval"
_LONGEST_NAME = 80
_SORTED_BY = {
    "rank": "rank",
    "could be": "rank_low",
    "tasks": "tasks",
    "cost": "cost_usd",
    "tokens": "tokens",
}
_SUBSETS = {"tasks": "", "cost": "has=cost"}


def selection_of(entry: Entry) -> str:
    return matching(vars(entry), "family", "model", "arm", "config", "commit", ranked="yes")


def scope(board: Leaderboard) -> str:
    return f"{counted(len(board.entries), 'entry', 'entries')} on {counted(len(board.tasks), 'task')}."


def finding(board: Leaderboard) -> str:
    """Who is first, and whether the tests say so."""
    entries = ranked(board)
    if not entries:
        return "No entry has results on enough of the tasks for a rank."
    first = entries[0]
    name = " with ".join(filter(None, [first.model, unless_default(first.arm or "")]))
    name = name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME)
    name += f", at the older commit {short(first.commit)[:_LONGEST_NAME]}," * first.superseded
    score = amount(board.metric, first.score or 0)
    tied = sum(entry.rank == 1 for entry in entries) - 1
    rivals = sum(entry.rank_low == 1 for entry in entries[1:])
    if len(entries) == 1:
        return f"{name} scores {score}, and is the only ranked entry."
    if tied:
        return f"{name} ties for first with {counted(tied, 'other')}, at {score}."
    if rivals:
        return f"{name} scores highest, at {score}, but {counted(rivals, 'other')} could be first."
    if first.rank_high == 1:
        return f"{name} leads with {score}, clear of every other entry."
    return f"{name} scores highest, at {score}."


def ranks_table(board: Leaderboard, most: int | None = None) -> Ranks:
    plain, measure = board.table(), metric_words(board.metric)
    is_drawn = board.metric.startswith("pass")

    def column_of(column: Column) -> Column:
        if column.label == measure:
            return column._replace(kind="rate" if is_drawn else "figure")
        return column._replace(subset=_SUBSETS.get(column.label))

    def row_of(entry: Entry, row: Row) -> Row:
        cells = dict(zip((column.label for column in plain.columns), row.cells, strict=True))
        text = f"{cell_text(cells[measure])} {cells.pop(_INTERVAL, None) or ''}".strip()
        cells[measure] = Figure(text, "", entry.score, entry.low, entry.high)
        for label in cells.keys() & _SORTED_BY.keys():
            cells[label] = Figure(cell_text(cells[label]), value=getattr(entry, _SORTED_BY[label]))
        return Row(selection_of(entry), list(cells.values()), row.set_aside)

    columns = [column_of(column) for column in plain.columns if column.label != _INTERVAL]
    return Ranks(columns, list(map(row_of, board.entries[:most], plain.rows)))
