"""What a run is to do: a registered plan's cells, or a quick grid that is marked smoke."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from mzledger import Ledger, RefusedError, plans
from mzledger.events import DEFAULT
from mzledger.heldout import unpacked
from mzledger.plans import Cell, Family, Plan, PlannedTask
from mzledger_runner.arms import Arm, load_arm
from mzledger_runner.authors import Sampling
from mzledger_runner.episodes.assignment import Assignment
from mzledger_runner.episodes.privacy import errors_withheld
from mzledger_runner.suites.copies import Copies
from mzledger_runner.suites.selection import by_completion, part_label
from mzledger_runner.suites.suite import Suite, SuiteTask
from mzledger_runner.tasks import KINDS, Task, load_task, scorers


@dataclass(frozen=True)
class Grid:
    assignments: Sequence[Assignment]
    plan: Plan | None = None
    quick_resolution: str = "smoke"
    suites: Sequence[Suite] = ()
    """Those that a plan's tasks come from."""

    @property
    def resolution(self) -> str:
        return self.plan.resolution if self.plan else self.quick_resolution

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(assignment.cell.model for assignment in self.assignments))

    @property
    def retries(self) -> int:
        return self.plan.retries if self.plan else 0

    def chosen_models(self, named: Collection[str]) -> Collection[str]:
        """Those named, or with none named, all."""
        if unknown := sorted(set(named) - set(self.models)):
            raise RefusedError(f"there is no model {unknown[0]} here, only {', '.join(self.models)}")
        return named or self.models

    def pairs(self) -> list[Assignment]:
        """One assignment for each family, task and arm."""
        return list({assignment.cell[:3]: assignment for assignment in self.assignments}.values())

    def one(self, family: str | None, task: str, arm: str, model: str, seed: int) -> Assignment:
        found = [
            each
            for each in self.assignments
            if each.cell[1:] == (task, arm, model, seed) and family in (None, each.cell.family)
        ]
        if len(found) > 1:
            raise RefusedError("several families of the plan have that cell; choose one with --family")
        if not found:
            raise RefusedError("the plan has no such task, arm, model and seed; see `mzledger plan show`")
        return found[0]


def registered_plan(ledger: Ledger, given: str) -> Plan:
    """The plan in force, by its name or its file. A file must still say what was registered."""
    plan = plans.registered(ledger.views(), plans.name_of(given)).plan
    if given != plan.name:
        _refuse_edited(plan, plans.read_plan(ledger, given), given)
    return plan


def _refuse_edited(plan: Plan, written: Plan, file: str) -> None:
    # The commit may have been filled in at registration, and tasks and arms are checked by their digests.
    loose = {"commit": True, "families": {"__all__": {"tasks", "arms"}}}
    before, now = (each.model_dump(exclude=loose, by_alias=True) for each in (plan, written))  # type: ignore[arg-type]
    for each, values in ((plan, before), (written, now)):
        values["arms"] = [family.arm_names for family in each.families]
        values["tasks"] = [
            [task.name for task in family.tasks if not task.is_sealed] for family in each.families
        ]
    if changed := [key for key in before if before[key] != now[key]]:
        raise RefusedError(
            f"{file} no longer says what was registered as {plan.name} (it differs in {', '.join(changed)}). "
            f"Amend the plan or register a new one; `mzledger run {plan.name}` runs it as registered."
        )


@contextmanager
def planned_grid(
    ledger: Ledger, plan: Plan, near: Sequence[Path] = (), suites: Sequence[str] = ()
) -> Iterator[Grid]:
    """Refuses a task or arm that has changed. Held-out tasks are unpacked for the length of the block."""
    planned = [task for family in plan.families for task in family.tasks]
    with ExitStack() as stack:
        sealed = sorted({task.name for task in planned if task.is_sealed})
        folders = stack.enter_context(unpacked(ledger, sealed)) if sealed else {}
        tasks: dict[tuple[str, str], tuple[Task, str]] = {}
        arms: dict[tuple[str, str], Arm] = {}
        copies, from_suites = Copies(suites, [ledger.path, *near]), {}
        for family in plan.families:
            for arm in family.arms:
                arms[family.name, arm.name] = load_arm(plans.arm_folder(arm, ledger.path, *near))
            in_suites = _suite_tasks(family, arms[family.name, family.arms[0].name], copies)
            for task in family.tasks:
                with errors_withheld(task.name):
                    loaded = (
                        in_suites[task.name][1]
                        if task.name in in_suites
                        else _in_folder(task, folders, ledger, near)
                    )
                    tasks[family.name, task.name] = loaded, task.fixture_digest or loaded.fixture_digest
            from_suites[family.name] = list(in_suites.values())
        found = [pair for pairs in from_suites.values() for pair in pairs]
        parts = {family: _part(pairs, found) for family, pairs in from_suites.items()}
        own = {model: plan.for_model(model) for model in plan.models}
        samplings = {model: _sampling(each) for model, each in own.items()}
        scorer_of = {family.name: family.scorer for family in plan.families}
        assignments = [
            Assignment(
                cell=cell,
                task=tasks[cell.family, cell.task][0],
                arm=arms[cell.family, cell.arm],
                fixture_digest=tasks[cell.family, cell.task][1],
                commit=plan.commit,
                sampling=samplings[cell.model],
                max_iterations=own[cell.model].budget.iterations,
                scorer=scorer_of[cell.family],
                part=parts[cell.family],
            )
            for cell in plan.cells()
        ]
        yield checked(
            Grid(assignments, plan, suites=list({suite.path: suite for suite, _ in found}.values()))
        )


def _in_folder(task: PlannedTask, sealed: Mapping[str, Path], ledger: Ledger, near: Sequence[Path]) -> Task:
    return load_task(sealed.get(task.name) or plans.task_folder(task, ledger.path, *near))


def _suite_tasks(family: Family, arm: Arm, copies: Copies) -> dict[str, tuple[Suite, SuiteTask]]:
    tasks = {}
    for planned in (task for task in family.tasks if task.suite):
        if not (found := copies.find(planned.name, planned.fixture_digest or "", arm, planned.suite)):
            raise RefusedError(
                f"the task {planned.name} is not in {planned.suite} as it was registered. "
                "Say where that version of the suite is with --suite FORMAT:PATH."
            )
        tasks[planned.name] = found[0], by_completion(found[1]) if family.completion else found[1]
    return tasks


def _part(own: Sequence[tuple[Suite, SuiteTask]], planned: Sequence[tuple[Suite, SuiteTask]]) -> str | None:
    """A plan gives each language a family, so a family counts together with those of other languages."""
    languages = {task.language for _, task in own}
    tasks = [task for _, task in own] + [task for _, task in planned if task.language not in languages]
    sources = {(suite.path, task.family): suite for suite, task in own}
    return next(filter(None, (part_label(suite, tasks, name) for (_, name), suite in sources.items())), None)


def _sampling(plan: Plan) -> Sampling:
    given = plan.sampling
    settings = (given.temperature, plan.budget.max_tokens, given.top_p, given.parameters)
    return Sampling(*settings, given.reasoning_effort, tuple(given.omit))


def quick_grid(
    task_names: Sequence[str],
    arm_names: Sequence[str],
    models: Sequence[str],
    seeds: Sequence[int],
    commit: str | None,
    family: str | None,
    sampling: Sampling,
    iterations: int,
) -> Grid:
    """Every task with every arm. Without a commit, the episodes are recorded as having none."""
    tasks, arms = list(map(load_task, task_names)), list(map(load_arm, arm_names))
    named = {"tasks": {(t.name, t.folder) for t in tasks}, "arms": {(a.id, a.folder) for a in arms}}
    for noun, folders in named.items():
        if len(dict(folders)) < len(folders):
            raise RefusedError(f"two of the {noun} have the same name; rename one")
    # All arms are judged alike, so the headline is a scorer that each of them has.
    headline = {task.name: scorers(task, arms)[0] for task in tasks}
    assignments = {}
    for model, task, seed, arm in product(models, tasks, seeds, arms):
        cell = Cell(family or KINDS[task.kind].family or arm.family, task.name, arm.id, model, seed)
        assignments[cell] = Assignment(
            cell, task, arm, task.fixture_digest, commit, sampling, iterations, headline[task.name]
        )
    return checked(Grid(list(assignments.values())))


def checked(grid: Grid) -> Grid:
    for assignment in grid.pairs():
        with errors_withheld(assignment.cell.task):
            if reason := _unsuited(assignment):
                raise RefusedError(reason)
    return grid


def _unsuited(assignment: Assignment) -> str | None:
    task, arm = assignment.task, assignment.arm
    scorer = None if assignment.scorer == DEFAULT else assignment.scorer
    if reason := task.unsuited(arm) or KINDS[task.kind].refusal(task, arm, assignment.cell.family, scorer):
        return reason
    if scorer not in (None, *scorers(task)):
        return f"the task {task.name} has no scorer {scorer}; this runner has {' and '.join(scorers(task))}"
    return None
