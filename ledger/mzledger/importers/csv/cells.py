"""What a cell means. Each function raises ValueError with the cause where that is not certain."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser as dates

_YES = "true|t|yes|y|1|1.0|1.00|1,0|1,00|✓|✔|✅|wahr|vrai|verdadero|ja"
_NO = "false|f|no|n|0|0.0|0.00|0,0|0,00|✗|✘|❌|falsch|faux|falso|nein"
NOTHING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "null", "none"})  # noqa: RUF001
_WORDS = {
    "working": f"{_YES}|working|pass|passed|ok|success|works|correct|resolved|solved",
    "disagreed": f"{_NO}|disagreed|fail|failed|failure|incorrect|wrong|unresolved|unsolved|partial",
    "broke": "broke|timeout|timed out|crash|crashed|compile error|syntax error|runtime error",
    "harness_error": "harness error|error|errored",
    "unreachable": "unreachable",
    "not_run": "not run|skip|skipped|pending",
    "unscored": "|".join(["unscored", "nan", *NOTHING]),
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split("|")}
FLAGS = dict.fromkeys(_YES.split("|"), True) | dict.fromkeys(_NO.split("|"), False) | dict.fromkeys(NOTHING)
RESOLUTIONS = {"": None} | {name: name for name in ("smoke", "coarse", "fine", "unstated")}

_GUARDED = re.compile(r"""'([=+\-@0-9].*)(?<!')|="(.*)\"""", re.S)
_SPOILT_HASH = re.compile(r"\d(?:[.,]\d+)?E[+-]\d+|\d[.,]\d+e\+\d+|\d{1,3}(?:,\d{3})+|\d{6,}[.,]0+")
_GAPS = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}\b)|^\$ ?|[% \u00a0]{1,3}$")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_DECIMAL = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_DEFAULTS = (datetime(2001, 1, 1), datetime(2003, 3, 3))
_DAY_OR_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d")


def text(cell: str) -> str:
    """Without the marks that keep a spreadsheet from reading it as a number or a formula."""
    return guarded[1] or guarded[2] if (guarded := _GUARDED.fullmatch(cell)) else cell


def folded(cell: str) -> str:
    """One form for the ways in which a word gets typed."""
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".\ufe0f").replace("_", " ")


def identifier(cell: str) -> str | None:
    """A commit or a digest, which stays text however much it looks like a number."""
    if _SPOILT_HASH.fullmatch(cell):
        raise ValueError("is a hash read as a number; format the column as text, or give {map_value}")
    if cell.casefold() in (*NOTHING, "nan") or cell.startswith("unrecorded:"):
        return None
    return unicodedata.normalize("NFKC", text(cell))


def word(meanings: Mapping[str, object], expected: str, cell: str) -> object:
    if folded(cell) not in meanings:
        raise ValueError(f"is not {expected}; give {{map_value}}")
    return meanings[folded(cell)]


def outcome(cell: str) -> object:
    others = "for counts give --map passed=COLUMN --map facts=COLUMN, and for a grade --map value=COLUMN"
    return word(OUTCOMES, f"an outcome, such as pass, fail, timeout, error or skipped ({others})", cell)


def is_word(cell: str) -> bool:
    """Whether it is an outcome, and not a number."""
    return cell[:1].isalpha() and folded(cell) in OUTCOMES


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that a table's numbers show to be its decimal one. 1,234 shows nothing."""
    digits = (_GAPS.sub("", cell) for cell in cells if "." in cell or "," in cell)
    shown = {max(".,", key=n.rfind) for n in digits if n[-1:].isdigit() and not _GROUPED.fullmatch(n)}
    # Spreadsheets separate by commas only where the comma is not the decimal mark.
    return shown.pop() if len(shown) == 1 else "." if separator == "," and not shown else None


def number(cell: str, mark: str | None) -> float | None:
    if cell.casefold() in NOTHING:
        return None
    digits = _GAPS.sub("", text(cell)).replace("\u2212", "-")
    last = max(".,", key=digits.rfind)
    before, found, after = digits.rpartition(last)
    if _GROUPED.fullmatch(digits) and (mark != last or last in before):
        if mark is None and last not in before:
            raise ValueError("could have a decimal mark or a thousands separator; give --decimal-mark")
        digits = digits.replace(last, "")
    elif found:
        digits = f"{re.sub('[.,]', '', before) if _GROUPED.fullmatch(before) else before}.{after}"
    if not _DECIMAL.fullmatch(digits):
        raise ValueError("is not a number; give {map_value}")
    return float(digits) / (100 if cell.endswith("%") else 1)


def whole(cell: str, mark: str | None) -> int | None:
    # No count has a fraction, so 1,234 is a thousand and more. 1,000 could still be one.
    if re.fullmatch("[0-9]{1,19}", cell) or (not mark and _GROUPED.fullmatch(cell) and cell[-3:] != "000"):
        return int(re.sub("[.,]", "", cell))
    value = None if cell.casefold() == "nan" else number(cell, mark)
    if value is not None and (not value.is_integer() or abs(value) > 2**53 or "%" in cell):
        raise ValueError("is not a whole number; give {map_value}")
    return None if value is None else int(value)


def date_order(cells: Iterable[str]) -> str | None:
    """What a column's dates show of their order. 01/02/2026 shows nothing."""
    pairs = [(int(date[1]), int(date[3])) for date in map(_DAY_OR_MONTH.match, cells) if date]
    shown = {"dmy" if pair[0] > 12 else "mdy" for pair in pairs if max(pair) > 12}
    return shown.pop() if len(shown) == 1 else None


def moment(cell: str, order: str | None) -> datetime | None:
    """With no time zone it is taken as UTC."""
    if cell.casefold() in NOTHING:
        return None
    date = _DAY_OR_MONTH.match(cell)
    if date and not order and date[2] != "." and int(date[1]) != int(date[3]):
        raise ValueError("could have the day or the month first; give --date-order dmy or --date-order mdy")
    with suppress(ValueError, ArithmeticError):
        if re.match(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.+Z-]+)?$", cell):
            found = {datetime.fromisoformat(cell)}  # Far quicker.
        else:
            # A date that lacks a part takes it from the default, so two defaults show it up.
            day_first, spelt = bool(date) and order != "mdy", re.sub("(?:UTC|GMT)(?=[+-])", "", cell)
            found = {dates.parse(spelt, default=d, dayfirst=day_first, tzinfos=_offset) for d in _DEFAULTS}
        [only] = found
        return only.replace(tzinfo=only.tzinfo or UTC).astimezone(UTC)
    raise ValueError("is not a date; write it like 2026-09-27 14:05, or drop dates with --map occurred_at=")


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError  # Names such as CST and IST stand for several zones.
    return seconds or 0
