"""A verdict in words and figures. A loss is laid out exactly as a win is."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mzledger.reports.selections import matching
from mzledger.text.blocks import Block, Bullets, Column, Conclusion, Figure, Paragraph, Table, table
from mzledger.text.escape import counted
from mzledger.text.tables import NULL
from mzledger.views.formats import mean, percent, rounded

if TYPE_CHECKING:
    from mzledger.verdict import FamilyResult, MetricResult, Verdict

_PLACES = {"tokens": 1, "iterations": 2, "defect_rate": 3, "failure_rate": 3}
_COUNTED_IN = {
    "tokens": "&has=plan_tokens",
    "iterations": "&clean=yes&has=iterations&not.iterations=0",
    "defect_rate": "&scored=yes",
    "failure_rate": "",
}


def conclusion_of(verdict: "Verdict") -> Conclusion:
    """For where it stands alone, so with all that qualifies it."""
    return Conclusion(
        verdict.sentence,
        verdict.verdict,
        matching({}, plan=verdict.plan),
        [*verdict.reasons, *verdict.notes, *_dated(verdict)],
    )


def verdict_blocks(verdict: "Verdict") -> Iterator[Block]:
    yield conclusion_of(verdict)._replace(notes=())
    yield Bullets(
        [
            f"Verdict: {verdict.verdict}. By the literal rule, without guards: {verdict.literal}.",
            *_dated(verdict),
        ]
    )
    for family in verdict.families:
        yield Paragraph(_summary(family))
        if family.metrics:
            yield metrics_table(verdict, family)
        if remarks := list(_remarks(family)):
            yield Bullets(remarks)
    if verdict.notes:
        yield Paragraph("Beside the verdict:")
        yield Bullets(verdict.notes)


def _dated(verdict: "Verdict") -> list[str]:
    return [verdict.dated] if verdict.dated else []


def _summary(family: "FamilyResult") -> str:
    size = f"{counted(family.tasks, 'task')}, {counted(family.seeds, 'seed')}"
    subject = f", subject {family.subject}" if family.subject else ""
    role = "gates" if family.gating else "does not gate"
    return f"Family {family.family} on {family.model} ({role}; {size}{subject}): {family.verdict}."


def metrics_table(verdict: "Verdict", family: "FamilyResult") -> Table:
    def arm_mean(metric: "MetricResult", arm: str | None, value: float | None, n: int) -> Figure:
        own = matching({}, plan=verdict.plan, family=family.family, model=family.model, arm=arm, has="cell")
        shown = f"{percent(value)} (n={n:,})" if value is not None and metric.metric.endswith("rate") else ""
        subset = _COUNTED_IN[metric.metric]
        return Figure(mean(value, n, _PLACES[metric.metric]), own + subset, value, as_percent=shown)

    def bar(metric: "MetricResult") -> Figure:
        n = next((other.n for other in metric.against if other.arm == metric.bar_arm), 0)
        return arm_mean(metric, metric.bar_arm, metric.bar, n)

    columns = [
        Column("metric", "name", lambda each: each.metric.replace("_", " ")),
        Column(
            "subject",
            "figure",
            lambda each: arm_mean(each, family.subject, each.subject_value, each.subject_n),
        ),
        Column("bar", "figure", bar),
        Column("set by", "name", lambda each: each.bar_arm),
        Column("difference", "figure", _difference),
        Column(f"{verdict.confidence * 100:g}% interval", "figure", _interval),
        Column("result", "tag", _result),
    ]
    return table(columns, family.metrics)


def _points(metric: "MetricResult", *values: float | None) -> str:
    if not metric.metric.endswith("rate") or None in values:
        return ""
    return ", ".join(rounded(value * 100, 1) for value in values if value is not None)


def _difference(metric: "MetricResult") -> Figure:
    points = _points(metric, metric.difference)
    text = _rounded(metric, metric.difference, NULL)
    return Figure(text, value=metric.difference, as_percent=points and f"{points} points")


def _rounded(metric: "MetricResult", value: float | None, missing: str = "undefined") -> str:
    return missing if value is None else rounded(value, _PLACES[metric.metric])


def _interval(metric: "MetricResult") -> Figure:
    ends = f"[{_rounded(metric, metric.low)}, {_rounded(metric, metric.high)}]"
    points = _points(metric, metric.low, metric.high)
    return Figure(
        NULL if metric.difference is None else ends, value=metric.low, as_percent=points and f"[{points}]"
    )


def _result(metric: "MetricResult") -> str:
    if metric.win:
        won = "win" if metric.margin is None else "within the margin"
        return won if metric.counts else f"{won}, does not count"
    if metric.difference is None:
        return "not measured"
    if metric.margin is not None and metric.low is not None and metric.low <= metric.margin:
        return "may exceed the margin"
    return "loss" if metric.low is not None and metric.low > 0 else "not distinguished"


def _remarks(family: "FamilyResult") -> Iterator[str]:
    reasons = list(family.reasons)
    for metric in family.metrics:
        for reason in metric.reasons:
            reasons.append(f"the win on {metric.metric.replace('_', ' ')} does not count: {reason}")
    yield from (f"Why: {reason}." for reason in dict.fromkeys(reasons))
    for label, by_arm in (("Pass", family.pass_rates), ("Clean", family.clean_rates)):
        if rates := [f"{arm} {rounded(rate * 100, 1)}%" for arm, rate in by_arm.items() if rate is not None]:
            yield f"{label} rates: {', '.join(rates)}."
