"""What the comparisons support, a sentence for each pair of arms."""

from collections.abc import Iterator
from itertools import groupby

from mzledger.reports.columns import rate
from mzledger.reports.first_rows import MOST_ROWS, note_on_rest
from mzledger.reports.sections.pooled import status_of
from mzledger.reports.selections import RATED
from mzledger.text.blocks import Block, Bullets, Column, Heading, Paragraph, table
from mzledger.views.formats import Figures, dotted, family_note, fraction, short, version_note
from mzledger.views.session import Views

# Pairs grow with the square of the arms, and past this many they would outweigh the rest of the site.
MOST_PAIRS = 20_000
_TOTALS = "SELECT count(*) AS pairs, tally(distinguished) AS distinguished FROM comparisons"


def section(views: Views, *, paged: bool = False) -> Iterator[Block]:
    """Text lists the first pairs under headings. A table that is `paged` has many more."""
    most = MOST_PAIRS if paged else MOST_ROWS
    task = 'task, fixture_digest, "commit", model' if paged else 'model, "commit", task, fixture_digest'
    order = f"superseded, family, {task}, arm_a, arm_b, config_a, config_b"
    # The site compares a suite's entries over all its tasks, on its leaderboard.
    chosen = "WHERE family NOT IN (FROM _families_drawn_whole)" if paged else ""
    if not (rows := views.rows(f"FROM _listed_comparisons {chosen} ORDER BY {order} LIMIT {most}")):
        return
    yield Heading("What the comparisons support")
    yield Paragraph(
        "Two arms are distinguished on a task when their intervals do not overlap. Overlap shows that there "
        "are too few samples to tell, not that the arms are alike. Use mzledger compare to test all tasks "
        "together, which finds much smaller differences."
    )
    [whole] = views.rows(f"{_TOTALS} {chosen}") if len(rows) == most else [{"pairs": len(rows)}]
    if not paged:
        for title, group in groupby(rows, key=_title):
            yield Heading(title, 3)
            yield Bullets([_sentence(row) for row in group])
        yield from note_on_rest("comparisons", whole["pairs"])
        return
    if whole["pairs"] > most:
        yield Paragraph(
            f"Of {whole['pairs']:,} pairs, {whole['distinguished']:,} are distinguished. These are the first "
            f"{most:,}, in order of name. The view comparisons has all, and the pooled results have "
            "every interval that they compare."
        )
    columns = [
        Column("finding", "tag"),
        Column("what the runs support", "prose", _in_percentages, RATED),
        Column("model"),
        Column("version", "prose", _version),
    ]
    yield table(columns, rows, _both_pools, lambda row: row["superseded"])


def _in_percentages(row: Figures) -> str:
    """The view's `sentence`, which has fractions, as the site writes rates."""

    def arm(side: str) -> str:
        name, working, n = (row[f"{key}_{side}"] for key in ("arm", "working", "n"))
        works, low, high = (row[f"{key}_{side}"] for key in ("works", "low", "high"))
        shown = rate("", works, low, high, f"({fraction(working, n)})").as_percent
        return f"{name}, at {shown}" if n else f"{name}, which has no samples"

    if not row["comparable"]:
        return f"These runs cannot compare {arm('a')}, with {arm('b')}, on {row['task']}."
    verb = "distinguish" if row["distinguished"] else "do NOT distinguish"
    return f"These runs {verb} {arm('a')}, from {arm('b')}, on {row['task']}."


def _both_pools(row: Figures) -> str:
    return f"pool={row['seq_a']}&pool={row['seq_b']}"


def _title(row: Figures) -> str:
    return f"Family {row['family']}, model {row['model']}, commit {short(row['commit'])}, {status_of(row)}"


def _sentence(row: Figures) -> str:
    notes = "; ".join(_notes(row))
    return f"{row['sentence']} ({notes})" if notes else str(row["sentence"])


def _version(row: Figures) -> str:
    status = "superseded" if row["superseded"] else status_of(row)
    return dotted(family_note(row["family"]), version_note("commit", row["commit"]), *_notes(row), status)


def _notes(row: Figures) -> Iterator[str]:
    """What tells a pair from another that would read the same."""
    if "digest" in (row["superseded_by"] or ""):
        yield f"digest {short(row['fixture_digest'])}"
    for side in "ab":
        if row[f"varied_{side}"]:
            yield f"{row[f'arm_{side}']} has config {short(row[f'config_{side}'])}"
