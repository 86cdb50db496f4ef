"""Rows that would flatter a result if taken as they stand: summaries, and passes that a column denies."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache

from mzledger.importers.csv.cells import FLAGS, OUTCOMES, folded, is_word, number
from mzledger.importers.csv.columns import RESULTS, plain
from mzledger.importers.csv.sheets import Sheet
from mzledger.importers.source import Source
from mzledger.validation_errors import quoted

_SUMMARY = re.compile(r"(?:(?P<sum>(?:grand |sub-?)?totals?|sum)|average|mean|overall):?", re.I)
_OF_PASSES = re.compile("score|reward|correct|pass|solved|accura|grade|match|verdict|result|outcome|success")

Amounts = dict[int, tuple[float, float]]
"""By column: a row's number, and how far rounding can have moved it."""


class _Block:
    """Rows that a summary could cover."""

    def __init__(self) -> None:
        self.rows, self.counts = 0, Counter[int]()
        self.sums, self.seen = defaultdict[int, float](float), set[tuple[int, float]]()

    def add(self, amounts: Amounts) -> None:
        self.rows += 1
        for at, (amount, _) in amounts.items():
            self.sums[at] += amount
            self.counts[at] += 1
            self.seen.add((at, amount))

    def gives(self, amounts: Amounts) -> bool:
        """Whether each amount is the sum or the mean of its column."""
        return bool(amounts) and all(
            any(abs(self.sums[at] / n - amount) <= slack for n in (1, self.counts[at] or 1))
            for at, (amount, slack) in amounts.items()
        )

    def lacks(self, amounts: Amounts) -> bool:
        return any((at, amount) not in self.seen for at, (amount, _) in amounts.items())


def drop_summaries(source: Source, sheet: Sheet, mark: str | None) -> None:
    """Check and drop each row that says that it is a summary. Refuse one that only has the shape of one."""
    results, verdicts = sheet.at("outcome", "passed", "facts", "value"), sheet.at("outcome", "passed")
    groups, labels = sheet.at("run", "family", "arm", "model"), sheet.at("seed", "arm", "model", "commit")
    names, lines, amount_of, in_words = sheet.column("task"), list(sheet.rows), cache(_amount), cache(is_word)
    if all(names) and any(all(in_words(row[at]) for row in sheet.rows.values()) for at in verdicts):
        return
    # Words among numbered names stand out, and so do capitalised words among lower-case names.
    words, half = {name for name in names if not re.search(r"\d", name)}, len(set(names)) / 2
    odd = next((few for few in (words, {w for w in words if w != w.lower()}) if len(few) < half), set())
    if names[0] in odd or _SUMMARY.fullmatch(names[0]):
        lines.append(lines.pop(0))  # A total can stand above its rows.
    since, above, by_group = _Block(), _Block(), defaultdict[object, _Block](_Block)
    for line, row in [(line, sheet.rows[line]) for line in lines]:
        name, blocks = row[sheet.positions["task"]], (since, above, by_group[tuple(row[at] for at in groups)])
        label, has_gaps = name or next(filter(None, row), ""), not (name and all(row[at] for at in labels))
        amounts = {at: found for at in results if (found := amount_of(row[at], mark))}
        is_task = label in sheet.kept or (name and any(in_words(row[at]) for at in verdicts))
        # A spreadsheet calls the subtotal of a group "<group> Total".
        named = _SUMMARY.fullmatch("Total" if has_gaps and label.endswith(" Total") else label)
        stands_out = named or has_gaps or name in odd or "total" in name.casefold().split()
        if not is_task and named and (has_gaps or "total" in name.casefold()):
            place = f"{sheet.name} line {line}"
            for at, (total, _) in amounts.items() if named["sum"] else ():
                is_count = at != sheet.positions.get("value") and total.is_integer()
                if is_count and total not in (since.sums[at], above.sums[at]):
                    stated = f"{place} states a total of {total:,.0f} under {quoted(sheet.headings[at])}"
                    source.mismatches.append(f"{stated}, and its rows give {above.sums[at]:,.0f}")
            source.note(f"{place}, {quoted(label)}, is a summary and not an episode.")
            del sheet.rows[line]
            since = _Block()
            continue
        if not is_task and (stands_out or line == lines[-1]):
            adding_up = [block for block in blocks if block.rows > (not has_gaps) and block.gives(amounts)]
            # Small numbers add up by chance, so one more sign is needed.
            is_suspect = any(block.lacks(amounts) for block in adding_up)
            if stands_out and line == lines[-1]:
                # At the foot, so is a rate or a spread under a row of totals, or under a column of 0 and 1.
                is_odd = above.lacks(amounts) and (not since.rows or all(n in (0, 1) for _, n in above.seen))
                is_suspect = bool(adding_up or (above.rows and is_odd) or (named and not labels))
            if is_suspect:
                skip = f"--skip-row {quoted(name) if name and not name.isdigit() else line}"
                remedy = f"give {skip} if it is a summary, or --keep-row {quoted(label)} if it is a task"
                raise sheet.refusal(line, f"{quoted(label)} could be a task or a summary of rows; {remedy}")
        for block in blocks:
            block.add(amounts)


def _amount(cell: str, mark: str | None) -> tuple[float, float] | None:
    with suppress(ValueError):
        digits = cell.partition("/")[0].strip()
        if (amount := number(digits, mark or ".")) is not None and math.isfinite(amount):
            places = len(re.sub(r"^[^.,]*|\D", "", digits)) + 2 * digits.endswith("%")
            return amount, 0.51 * 10.0**-places if places > 1 else 1e-9
    outcome = OUTCOMES.get(folded(cell), "unscored")
    return None if outcome == "unscored" else (float(outcome == "working"), 0)


def refuse_contradictions(sheet: Sheet) -> None:
    """`success` can mean only that the job ran, and a 1 under `passed` can be one test of five."""
    at, field = sheet.positions, "outcome" if "outcome" in sheet.positions else "passed"
    has_counts = "passed" in at and at.keys() & {"outcome", "facts", "failed"}
    if field not in at or has_counts or sheet.mapped.keys() & RESULTS:
        return
    heading, said = sheet.headings[at[field]], {c: OUTCOMES.get(folded(c)) for c in set(sheet.column(field))}
    vague = {"ok", "success", "1" if field == "passed" else ""}
    vague.update(FLAGS if plain(heading) in ("status", "success") else ())
    passes, field_at = {c for c in said if said[c] == "working"}, {n: name for name, n in at.items()}
    for n, other in enumerate(sheet.headings):
        is_result = field_at.get(n) == "failed" or (field_at.get(n) == "value" and plain(heading) != field)
        doubted = {cell for cell in passes if is_result or folded(cell) in vague}
        if doubted and field_at.get(n) in (None, "value", "failed", "facts"):
            found = {row[n] for row in sheet.rows.values()}
            denials = _denials(plain(other), found, field, never_fails="disagreed" not in said.values())
            for line, row in sheet.rows.items():
                if row[at[field]] in doubted and row[n] in denials:
                    fault = f"{quoted(heading)} reads as a pass, but {quoted(other)} is {quoted(row[n])}"
                    ways = f"{field}={quoted(heading)} or --map outcome|value|failed|facts={quoted(other)}"
                    raise sheet.refusal(line, f"{fault}. Say which decides, with --map {ways}")


def _denials(heading: str, found: set[str], field: str, *, never_fails: bool) -> set[str]:
    verdicts = {cell: OUTCOMES.get(folded(cell)) for cell in found}
    if re.search("fail|error|wrong|timeout", heading) and not _OF_PASSES.search(heading):
        return {cell for cell in found if verdicts[cell] == "working" or re.match("[1-9]", cell)}
    if field == "passed" and re.search("total|tests|cases", heading):
        return {cell for cell in found if re.fullmatch(r"[2-9]|\d\d+", cell)}
    # A column that never fails is denied by any column of verdicts, and by any score short of full.
    if _OF_PASSES.search(heading) or (never_fails and None not in verdicts.values()):
        short = {cell for cell in found if never_fails and re.match(r"0?[.,]\d", cell)}
        return short | {cell for cell in found if verdicts[cell] in ("disagreed", "broke")}
    return set()
