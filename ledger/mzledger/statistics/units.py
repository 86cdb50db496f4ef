"""How a metric's figures are written: rates as percentages, and their differences in points."""

from decimal import Decimal

from mzledger.text.money import dollars
from mzledger.views.formats import rounded

_WORDS = {
    "pass@1": "pass rate",
    "value": "mean value",
    "tokens": "transcript tokens",
    "api_tokens": "prompt and completion tokens",
    "cost": "cost",
}


def metric_words(metric: str) -> str:
    return _WORDS.get(metric, metric)


def amount(metric: str, value: float) -> str:
    return dollars(value) if metric == "cost" else number(metric, value) + "%" * _is_rate(metric)


def number(metric: str, value: float) -> str:
    """With no unit."""
    if _is_rate(metric):
        return rounded(float(Decimal(f"{value:.12g}") * 100), 1)
    if value and not 1e-3 <= abs(value) < 1e12:
        return f"{value:.3g}"
    places = 0 if metric.endswith("tokens") else 4 if metric == "cost" and abs(value) < 1 else 3
    return rounded(float(value), places)


def signed(metric: str, value: float) -> str:
    return ("+" if value >= 0 else "") + number(metric, value + 0.0)


def unit_of_difference(metric: str) -> str:
    """With a space before it, if there is one."""
    return " points" if _is_rate(metric) else {"value": "", "cost": " dollars"}.get(metric, " tokens")


def difference_text(metric: str, difference: float, low: float | None, high: float | None) -> str:
    bounds = "" if low is None or high is None else f" [{signed(metric, low)}, {signed(metric, high)}]"
    return f"{signed(metric, difference)}{unit_of_difference(metric)}{bounds}"


def p_text(p_value: float) -> str:
    # Near the usual level, two digits could put it on the wrong side.
    return "< 1e-300" if p_value < 1e-300 else f"{p_value:.{4 if 0.0495 < p_value < 0.0505 else 2}g}"


def _is_rate(metric: str) -> bool:
    return metric.startswith("pass")
