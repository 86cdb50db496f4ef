"""A plan's verdict, by the rule and the guards of the plan's own version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mzledger.plans import Family, Registered
from mzledger.progress import Progress
from mzledger.statistics.results import FamilyResult, Finding, Verdict
from mzledger.statistics.steps import Cells, Retired, Steps
from mzledger.statistics.v1 import verdict as v1
from mzledger.statistics.v1.samples import Samples
from mzledger.statistics.v1.words import counted
from mzledger.statistics.v2 import rule
from mzledger.statistics.v2.models import judge_each_model
from mzledger.statistics.v2.size import little_power

if TYPE_CHECKING:
    from mzledger.views.session import Views


def judge(steps: Steps, views: "Views", entry: Registered, progress: Progress) -> Verdict:
    started = views.rows("FROM _plan_digests(?)", [entry.plan.name])
    digests = {(row["family"], row["task"]): row["fixture_digest"] for row in started}

    def with_digests(entry: Registered, family: Family, model: str, rows: Cells, *rest: Any) -> FamilyResult:
        rows = [{**row, "fixture_digest": digests.get((family.name, row["task"]))} for row in rows]
        return steps.family(entry, family, model, rows, *rest)

    verdict = judge_each_model(replace(steps, family=with_digests), views, entry, progress)
    warnings = [text for family in verdict.families if family.gating for text in family.warnings]
    return replace(verdict, notes=warnings + verdict.notes, rule=entry.plan.decision.rule)


def judge_family(
    entry: Registered, family: Family, model: str, rows: Cells, retired: Retired, progress: Progress
) -> FamilyResult:
    plan, arms, subject = entry.plan, family.arm_names, family.subject
    is_filled = all(row["state"] == "filled" for row in rows)
    if not is_filled or subject is None or subject not in arms or len(arms) == 1:
        return v1.judge_family(entry, family, model, rows, retired, progress)
    decision = plan.decision
    samples = Samples.of(rows, (len(family.tasks), len(plan.seeds), len(arms)), decision.tokens)
    objections: list[str] = []
    if decision.rule == "two-of-three":
        result = v1.judge_family(entry, family, model, rows, retired, progress)
    else:
        # With no subject, version 1 describes the family and decides nothing.
        bare = v1.judge_family(entry, family.model_copy(update={"subject": None}), model, rows, {}, progress)
        decided = rule.decide(samples, arms, subject, decision, plan.budget)
        result = replace(bare, subject=subject, **decided._asdict())
        objections += v1._taints(entry, rows, retired)
    result = replace(result, pass_rates=rule.pass_rates(samples, arms))
    if result.literal == "fail":
        return replace(result, warnings=list(little_power(result, decision)))
    objections += [*rule.trailing_pass_rate(samples, arms, subject, decision), *_copies(family, rows)]
    if objections and plan.version > 1:
        return replace(result, verdict="inconclusive", reasons=result.reasons + objections)
    would = f"Family {family.name} would be inconclusive in a plan of version 2"
    return replace(result, warnings=[f"{would}: {why}." for why in objections if result.verdict == "pass"])


def _copies(family: Family, rows: Cells) -> Iterator[str]:
    """The intervals take tasks to be independent."""
    distinct = len({row["fixture_digest"].lower() for row in rows})
    if distinct < len(family.tasks):
        digests = counted(distinct, "fixture digest")
        yield f"its {len(family.tasks):,} tasks have only {digests}, so some are copies"


def sentence(entry: Registered, verdict: Finding, gating: Sequence[FamilyResult]) -> str:
    plan, text = entry.plan, v1.sentence(entry, verdict, gating)
    deciding = [result for result in gating if result.verdict == verdict]
    if plan.decision.rule != "two-of-three" and verdict in ("pass", "fail"):
        who = " and ".join(dict.fromkeys(result.subject or "the subject" for result in deciding))
        where = f"in {', '.join(result.family for result in deciding)}, on the model {plan.headline_model}"
        margin = f"at a pass rate within {plan.decision.margin * 100:g} points"
        did, do, what = {
            "works-more": ("worked", "work", "more often than the best incumbent"),
            "fewer-tokens": ("used", "use", f"fewer tokens than the best incumbent, {margin},"),
        }[plan.decision.rule]
        outcome = f"PASSED: {who} {did}" if verdict == "pass" else f"FAILED: {who} was not shown to {do}"
        text = f"Plan {plan.name} {outcome} {what} {where}."
    if verdict == "pass" and plan.version == 1 and any(result.warnings for result in deciding):
        return f"{text} Warning: this is a plan of version 1, and the guards of version 2 would not pass it."
    if verdict == "fail" and all(result.warnings for result in deciding):
        return f"{text} It had little power, so it does not show that there is no lead."
    return text
