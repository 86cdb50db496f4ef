"""A public suite as a run's grid: outside a plan, and with ready-made samples in place of a model."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from blake3 import blake3

from mzledger import RefusedError
from mzledger.plans import Cell
from mzledger_runner.arms import Arm, Files
from mzledger_runner.authors import Sampling
from mzledger_runner.authors.samples import SamplesAuthor
from mzledger_runner.episodes.assignment import NO_SAMPLE, Assignment
from mzledger_runner.runs.grid import Grid, checked
from mzledger_runner.suites.samples import Samples
from mzledger_runner.suites.selection import part_label
from mzledger_runner.suites.suite import Suite, SuiteTask
from mzledger_runner.tasks import scorers


def suite_grid(
    suite: Suite,
    pairs: Sequence[tuple[SuiteTask, Arm]],
    models: Sequence[str],
    seeds: Sequence[int],
    commit: str | None,
    family: str | None,
    sampling: Sampling,
    iterations: int,
) -> Grid:
    tasks = [task for task, _ in pairs]
    parts = {name: part_label(suite, tasks, name) for name in {task.family for task in tasks}}
    assignments = {}
    for model, seed, (task, arm) in product(models, seeds, pairs):
        cell = Cell(family or task.family, task.name, arm.id, model, seed)
        headline, part = scorers(task, [arm])[0], parts[task.family]
        assignments[cell] = Assignment(
            cell, task, arm, task.fixture_digest, commit, sampling, iterations, headline, part=part
        )
    return checked(Grid(list(assignments.values())))


def with_samples(grid: Grid, model: str, samples: Samples) -> tuple[Grid, SamplesAuthor]:
    """A task's samples take its seeds in order. A task with none is not run, nor is a plan's empty cell."""
    own = dict.fromkeys(each.cell.seed for each in grid.assignments if each.cell.model == model)
    seeds = {seed: index for index, seed in enumerate(own)}
    if (most := max(map(len, samples.values()))) > len(seeds):
        raise RefusedError(f"a task has {most:,} samples, and the plan has only {len(seeds):,} seeds")
    candidates: dict[tuple[str, str, int], Files] = {}
    assignments = []
    for each in grid.assignments:
        cell, index = each.cell, seeds.get(each.cell.seed, 0)
        given = samples.get((cell.task, cell.arm), [])
        if cell.model != model:
            assignments.append(each)
        elif not isinstance(each.task, SuiteTask):
            raise RefusedError(f"--samples is for suites, and the family {cell.family} has other tasks")
        elif index < len(given):
            candidates[cell.task, cell.arm, cell.seed] = given[index]
            assignments.append(
                replace(each, enforced=False, max_iterations=1, sample=_digest(given[index], 8))
            )
        elif index == 0 or grid.plan:
            assignments.append(replace(each, enforced=False, max_iterations=1, sample=NO_SAMPLE))
    return replace(grid, assignments=assignments), SamplesAuthor(candidates)


def name_by_content(grid: Grid) -> str:
    """The same command then finds its run again, so that it resumes and never counts a result twice."""
    cells = sorted(json.dumps([each.key("", 1), each.sample]) for each in grid.assignments)
    first, digest = grid.assignments[0], _digest([cells, grid.resolution], 4)
    return "-".join([first.cell.family.replace("/", "-"), *["part"] * bool(first.part), digest])


def _digest(value: object, size: int) -> str:
    return blake3(json.dumps(value).encode()).hexdigest(size)
