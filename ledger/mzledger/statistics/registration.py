"""What the verdict will make of a plan, as far as that is known before it is run."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mzledger.errors import RefusedError
from mzledger.plans import Family, Plan, arm_folder, guides
from mzledger.statistics.v2.notes import unequal_guides
from mzledger.statistics.v2.size import fewest_tasks, too_few_for_the_margin
from mzledger.text.escape import counted


def design_warnings(plan: Plan, root: Path, *near: Path) -> Iterator[str]:
    """`root` is the ledger's folder. Arms are also searched for in `near`."""
    for family in plan.families:
        if family.gating and family.subject in family.arm_names and len(family.arms) > 1:
            yield from _on_size(plan.for_model(plan.headline_model), family)
        yield from _on_guides(family, root, near)


def _on_size(plan: Plan, family: Family) -> Iterator[str]:
    decision, tasks = plan.decision, len(family.tasks)
    if tasks < (needed := fewest_tasks(decision)):
        yield f"family {family.name} cannot pass: it has {counted(tasks, 'task')}, and needs {needed}."
    elif decision.wins_needed == 3 and plan.budget.iterations == 1:
        yield f"family {family.name} cannot pass: with a budget of 1 iteration, no arm can win on iterations."
    elif why := too_few_for_the_margin(tasks, decision):
        yield f"family {family.name} is too small for its margin: {why}. See `mzledger plan power`."


def _on_guides(family: Family, root: Path, near: tuple[Path, ...]) -> Iterator[str]:
    found = {arm.name: dict(arm) for arm in family.arms if arm.guide_size is not None}
    for arm in family.arms:
        if arm.path and arm.name not in found:
            with suppress(RefusedError):
                found[arm.name] = dict(guides.measured(arm_folder(arm, root, *near)))
    sizes = {name: each["guide_size"] for name, each in found.items()}
    budgets = [each["guide_budget"] for each in found.values() if isinstance(each["guide_budget"], int)]
    yield from (text[0].lower() + text[1:] for text in unequal_guides(family.name, sizes, budgets))
