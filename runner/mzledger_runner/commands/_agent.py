"""`mzledger run --agent`: a coding agent's command line answers for the chosen models."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mzledger import RefusedError
from mzledger_runner.commands._suites import SAMPLING, is_given

if TYPE_CHECKING:
    from mzledger_runner.authors import Author
    from mzledger_runner.runs.grid import Grid

option = click.option(
    "--agent",
    metavar="COMMAND",
    help="A coding agent, which edits a working copy outside the sandbox. For tasks with tests.",
)
_OTHERS = ("endpoint", "samples", "replay", "replay_references", "completion")


def with_agent(grid: "Grid", given: dict[str, Any]) -> tuple["Grid", dict[str, "Author"]]:
    from mzledger_runner.authors.agent import AgentAuthor
    from mzledger_runner.tasks.tests.project import Project

    if clash := next(filter(is_given, (*_OTHERS, *SAMPLING)), None):
        raise RefusedError(f"an --agent calls its own model, so --{clash.replace('_', '-')} does not apply")
    author, models = AgentAuthor(given["agent"], given["timeout"]), grid.chosen_models(given["model"])
    assignments = []
    for each in grid.assignments:
        if each.cell.model not in models:
            assignments.append(each)
        elif isinstance(each.task.data, Project):
            assignments.append(replace(each, enforced=False, agent=author.settings))
        else:
            raise RefusedError(
                f"--agent is for tasks with tests and aider suites; {each.cell.task} has no working copy. "
                "For other tasks, see `mzledger episode --help`."
            )
    return replace(grid, assignments=assignments), dict.fromkeys(models, author)
