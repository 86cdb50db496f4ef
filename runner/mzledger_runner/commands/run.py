"""`mzledger run`: run a registered plan, or a quick grid."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mzledger import RefusedError
from mzledger.cli import (
    format_option,
    ledger_option,
    open_ledger,
    say,
    shown_progress,
    vault_option,
)
from mzledger_runner.commands import _agent, _options, _providers, _run_output, _suites

if TYPE_CHECKING:
    from mzledger import Ledger
    from mzledger_runner.authors import Author
    from mzledger_runner.authors.samples import SamplesAuthor
    from mzledger_runner.runs.grid import Grid
    from mzledger_runner.runs.provenance import Provenance

_QUICK_ONLY = ("task", "arm", "seed", "family", "iterations", "resolution", "language", "first", "completion")


@click.command()
@click.argument("plan", required=False)
@_providers.options
@_suites.options
@_agent.option
@click.option(
    "--replay",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Submit these candidates in order, or those in a folder of TASK/ARM/. Measures no model.",
)
@click.option("--replay-references", is_flag=True, help="Submit each task's reference. Measures no model.")
@click.option("--model", multiple=True, help="Only this model of the plan; in a quick run, the model.")
@click.option(
    "--run", "run_name", metavar="NAME", help="The run to open or resume. Default: the plan's open run."
)
@click.option(
    "--task", multiple=True, help="Quick run: a task's name or folder; or only this task of the suite."
)
@click.option("--arm", multiple=True, help="Quick run: an arm's id or folder.")
@click.option(
    "--seed",
    type=_options.seed_type,
    metavar="INTEGER",
    multiple=True,
    default=(1, 2),
    help="Quick run: a seed. Default: 1 and 2, or for a suite 1.",
)
@click.option("--family", help="Quick run: the family. Default: the suite's or the arm's.")
@click.option(
    "--iterations", type=click.IntRange(1, 10_000), default=5, help="Quick run: the iteration limit."
)
@click.option("--temperature", type=click.FloatRange(0, 100), default=0.7, help="Quick run: the temperature.")
@click.option(
    "--max-tokens", type=click.IntRange(1, 10**7), default=4096, help="Quick run: the token limit of a reply."
)
@click.option(
    "--resolution",
    type=click.Choice(["smoke", "coarse", "fine"], case_sensitive=False),
    default="smoke",
    help="Quick run: coarse or fine makes it citable. Default: smoke, which is in no aggregate.",
)
@click.option(
    "--dry", is_flag=True, help="Show the cells, calls and estimated tokens that are left, and stop."
)
@click.option("--abort", metavar="REASON", help="Close the open run as aborted, instead of resuming it.")
@click.option(
    "--setup", is_flag=True, help="First install the toolchains that are missing, as `arms setup` does."
)
@_options.dirty_option
@_options.jobs_option
@_options.scheduler_option
@_options.no_sandbox_option
@format_option
@vault_option
@ledger_option
def command(**given: Any) -> None:
    """Run a plan's tasks against models, and record the results.

    PLAN is a registered plan's name or file. After Ctrl-C or a kill, the same command resumes. Without
    PLAN, --suite, or --task and --arm, make a quick run, which is smoke unless --resolution is given. Exits
    0 whether candidates pass or fail, and 1 if the run stopped early or a cell got no result.

    \b
    Example:
      mzledger run gate-1 --dry
      mzledger run gate-1 --endpoint http://127.0.0.1:8080 --jobs 4
      mzledger run --task routing --arm python-stdlib --replay-references
      mzledger run --suite evalplus:HumanEvalPlus.jsonl.gz --samples samples.jsonl --model llama3-8b
    """
    from mzledger import plans
    from mzledger_runner.runs.abort import abort
    from mzledger_runner.runs.execution import run_grid
    from mzledger_runner.runs.suite_grid import name_by_content

    ledger = open_ledger()
    if given["abort"] is not None:
        if given["dry"]:
            raise RefusedError("--dry and --abort cannot be given together")
        plan = given["plan"] and plans.name_of(given["plan"])
        say(f"Closed the run {abort(ledger, given['abort'], plan=plan, run=given['run_name'])} as aborted.")
        return
    if given["setup"] and given["scheduler"]:
        raise RefusedError(
            "--setup cannot reach a cluster; run `mzledger arms setup` on each worker's machine"
        )
    if given["agent"] is not None and not (given["model"] or given["plan"]):
        raise RefusedError("--agent needs --model, the name to record its results under")
    _suites.refuse_misplaced(given)
    grid, provenance, samples = _planned(ledger, given) if given["plan"] else _quick(ledger, given)
    grid, agents = (grid, {}) if given["agent"] is None else _agent.with_agent(grid, given)
    for family, part in {each.cell.family: each.part for each in grid.assignments if each.part}.items():
        say(f"This is a part of {family} ({part}), and is recorded as one.")
    must_be_clean = grid.plan or grid.resolution != "smoke"
    if must_be_clean and not grid.plan:
        given["run_name"] = given["run_name"] or name_by_content(grid)
    if given["dry"]:
        _run_output.show_estimate(ledger, grid, provenance, given)
        return
    if must_be_clean and not given["dirty"]:
        provenance.require_clean()
    if grid.plan and provenance.dirty:
        say("warning: this run is recorded as dirty. It is in no aggregate, and uses up the plan's cells.")
    authors = _authors(grid, given) | agents
    if samples:
        authors |= dict.fromkeys(grid.chosen_models(given["model"]), samples)
    if given["setup"]:
        _set_up(grid)
    # With no model to wait for, judging is all the work.
    is_local_suite = not given["scheduler"] and (samples or (given["suite"] and given["replay_references"]))
    jobs = given["jobs"] or (_options.cores() if is_local_suite else None)
    executor, jobs = _options.open_executor(ledger, given["no_sandbox"], given["scheduler"], jobs)
    models = given["model"] if grid.plan else ()
    with shown_progress() as progress, _options.termination_as_interrupt():
        summary = run_grid(
            ledger,
            grid,
            authors,
            executor,
            provenance,
            name=given["run_name"],
            models=models,
            jobs=jobs,
            max_cost=given["max_cost"],
            progress=progress,
            say=say,
        )
    _run_output.show_summary(summary, grid, given["output_format"])


def _planned(ledger: "Ledger", given: dict[str, Any]) -> "tuple[Grid, Provenance, SamplesAuthor | None]":
    for name in (*_QUICK_ONLY, *_suites.SAMPLING):
        if _suites.is_given(name):
            raise RefusedError(
                f"--{name.replace('_', '-')} is for a quick run; a plan runs as it was registered"
            )
    grid, provenance = _options.open_plan(ledger, given["plan"], given["suite"], _inputs(given))
    grid, samples = _suites.planned_samples(grid, given) if given["samples"] else (grid, None)
    return grid, provenance, samples


def _quick(ledger: "Ledger", given: dict[str, Any]) -> "tuple[Grid, Provenance, SamplesAuthor | None]":
    from mzledger_runner.authors import REPLAY
    from mzledger_runner.runs.grid import quick_grid
    from mzledger_runner.runs.provenance import provenance_of

    provenance = provenance_of(ledger, ignored=_inputs(given))
    if given["suite"]:
        grid, samples = _suites.quick(given, provenance.head)
        return replace(grid, quick_resolution=given["resolution"]), provenance, samples
    models = given["model"] or [REPLAY] * bool(given["replay"] or given["replay_references"])
    if not (given["task"] and given["arm"] and models):
        raise RefusedError(
            "give a registered PLAN, a --suite or, for a quick run, --task, --arm and --model or --replay"
        )
    cells = (given["task"], given["arm"], models, given["seed"])
    sampling = _providers.sampling_of(given, given["temperature"])
    grid = quick_grid(*cells, provenance.head, given["family"], sampling, given["iterations"])
    return replace(grid, quick_resolution=given["resolution"]), provenance, None


def _inputs(given: dict[str, Any]) -> list[Path]:
    """Suites and samples are recorded by their content, so they do not make the work tree dirty."""
    suites = [Path(each.partition(":")[2].strip()).expanduser().resolve() for each in given["suite"]]
    paths = [*suites, *([given["samples"].resolve()] if given["samples"] else [])]
    return [path for path in paths if not Path.cwd().is_relative_to(path)]


def _set_up(grid: "Grid") -> None:
    from mzledger_runner.arms import set_up, why_not_ready

    for arm in filter(why_not_ready, {each.arm.folder: each.arm for each in grid.pairs()}.values()):
        with shown_progress() as progress:
            say(f"{arm.id}: ready ({'; '.join(set_up(arm, progress).versions)})")


def _authors(grid: "Grid", given: dict[str, Any]) -> dict[str, "Author"]:
    from mzledger_runner.authors import REPLAY, ReplayAuthor, replay

    models = grid.models
    authors: dict[str, Author] = {}
    if given["replay"] and given["replay_references"]:
        raise RefusedError("give --replay or --replay-references, not both")
    if given["replay"] or given["replay_references"]:
        if REPLAY not in models:
            raise RefusedError(
                f'replayed files measure no model, so the model must be "{REPLAY}", not {models[0]}'
            )
        authors[REPLAY] = ReplayAuthor(
            replay.from_paths(given["replay"]) if given["replay"] else replay.references
        )
    return authors | _providers.connected([model for model in models if model != REPLAY], given, grid.plan)
