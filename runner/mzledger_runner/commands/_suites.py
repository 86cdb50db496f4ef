"""The options of `mzledger run` for public suites, and the grid that they stand for."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mzledger import RefusedError
from mzledger.cli import say
from mzledger.text import counted
from mzledger_runner.commands import _providers

if TYPE_CHECKING:
    from mzledger_runner.arms import Arm
    from mzledger_runner.authors.samples import SamplesAuthor
    from mzledger_runner.runs.grid import Grid
    from mzledger_runner.suites.samples import Samples
    from mzledger_runner.suites.suite import Suite, SuiteTask

_Command = Callable[..., None]

SAMPLING = ("temperature", "max_tokens", "reasoning_effort", "omit")

copies_option = click.option(
    "--suite", "suites", metavar="FORMAT:PATH", multiple=True, help="Your copy of a suite that the run used."
)
_OPTIONS = (
    click.option(
        "--suite",
        metavar="FORMAT:PATH",
        multiple=True,
        help="Your copy of a suite: aider, baxbench, evalplus or multipl-e. With a plan, where it is.",
    ),
    click.option("--language", multiple=True, help="Suite: only the tasks in this language."),
    click.option(
        "--first",
        "--limit",
        type=click.IntRange(1),
        metavar="N",
        help="Suite: only each language's first N tasks.",
    ),
    click.option(
        "--completion", is_flag=True, help="Suite: have the model continue the prompt, instead of chatting."
    ),
    click.option(
        "--samples",
        type=click.Path(exists=True, path_type=Path),
        help="Suite: judge these ready-made completions, and call no model.",
    ),
    click.option("--skip-unknown", is_flag=True, help="Suite: pass over --samples of tasks that it lacks."),
)


def options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def is_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


def refuse_misplaced(given: dict[str, Any]) -> None:
    for name in ("language", "first", "completion", "samples"):
        if given[name] and not (given["suite"] or given["plan"]):
            raise RefusedError(f"--{name} needs --suite FORMAT:PATH")
    if len(given["suite"]) > 1 and not given["plan"]:
        raise RefusedError("a run outside a plan takes one --suite")
    if given["skip_unknown"] and not given["samples"]:
        raise RefusedError("--skip-unknown needs --samples")
    others = ("endpoint", "replay", "replay_references", "completion", "seed", *SAMPLING)
    if given["samples"] and (clash := next(filter(is_given, others), None)):
        raise RefusedError(f"--samples are ready-made, so --{clash.replace('_', '-')} does not apply")


def quick(given: dict[str, Any], commit: str | None) -> tuple["Grid", "SamplesAuthor | None"]:
    from mzledger_runner.arms import load_arm
    from mzledger_runner.authors import REPLAY
    from mzledger_runner.runs.suite_grid import suite_grid, with_samples
    from mzledger_runner.suites import copies, selection
    from mzledger_runner.suites.suite import load_suite

    models = given["model"] or [REPLAY] * bool(given["replay"] or given["replay_references"])
    if given["samples"]:
        models = [_samples_model(models or [given["samples"].resolve().name.partition(".json")[0]])]
    if not models:
        raise RefusedError("say who answers: --model with --endpoint, --samples FILE or --replay-references")
    suite = load_suite(given["suite"][0])
    choice = selection.Choice(given["language"], given["task"], given["first"])
    pairs = selection.chosen(suite, choice, list(map(load_arm, given["arm"])))
    if given["completion"]:
        pairs = [(selection.by_completion(task), arm) for task, arm in pairs]
    samples = _samples(given, suite, pairs) if given["samples"] else None
    most = max(map(len, samples.values())) if samples else 1
    seeds = given["seed"] if is_given("seed") else range(1, most + 1)
    # One sample is taken greedily, as the suites' published figures are.
    temperature = given["temperature"] if is_given("temperature") or len(seeds) > 1 else 0.0
    sampling = _providers.sampling_of(given, temperature)
    grid = suite_grid(suite, pairs, models, seeds, commit, given["family"], sampling, given["iterations"])
    copies.remember(suite)
    if samples is None:
        return grid, None
    if not given["model"]:
        say(f"The model is recorded as {models[0]}, after the file; --model names it.")
    return with_samples(grid, models[0], samples)


def planned_samples(grid: "Grid", given: dict[str, Any]) -> tuple["Grid", "SamplesAuthor"]:
    from mzledger_runner.runs.suite_grid import with_samples
    from mzledger_runner.suites.suite import SuiteTask

    pairs = [(each.task, each.arm) for each in grid.pairs() if isinstance(each.task, SuiteTask)]
    if len(grid.suites) != 1:
        raise RefusedError("--samples needs a plan whose tasks come from one suite")
    model = _samples_model(list(grid.chosen_models(given["model"])))
    return with_samples(grid, model, _samples(given, grid.suites[0], pairs))


def _samples(given: dict[str, Any], suite: "Suite", pairs: "list[tuple[SuiteTask, Arm]]") -> "Samples":
    from mzledger_runner.suites.samples import read_samples

    samples, unknown = read_samples(given["samples"], suite, pairs, skip_unknown=given["skip_unknown"])
    if unknown:
        say(f"warning: passed over the samples of {counted(len(unknown), 'task')} that the suite lacks.")
    return samples


def _samples_model(models: list[str]) -> str:
    from mzledger_runner.authors import REPLAY

    if len(models) > 1 or models[0] == REPLAY:
        raise RefusedError(f'--samples are one model\'s: name it with --model, as anything but "{REPLAY}"')
    return models[0]
