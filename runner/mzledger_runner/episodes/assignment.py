"""One cell of a run's grid, with all that is needed to run it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mzledger.events import DEFAULT, config_digest, unrecorded
from mzledger.heldout import is_sealed
from mzledger.plans import Cell
from mzledger_runner.arms import Arm
from mzledger_runner.authors import Sampling
from mzledger_runner.episodes.privacy import errors_withheld
from mzledger_runner.tasks import Task, scorers
from mzledger_runner.tasks.prompts import Prompt
from mzledger_runner.tasks.tests.kind import prompt_in_place

NO_SAMPLE = "none"


def cell_name(cell: Cell) -> str:
    return f"{cell.family}/{cell.task}/{cell.arm}/{cell.model}/seed-{cell.seed}"


@dataclass(frozen=True)
class Assignment:
    cell: Cell
    """Its task is the public name, which for a held-out task is the opaque id."""
    task: Task
    arm: Arm
    fixture_digest: str
    commit: str | None
    sampling: Sampling
    max_iterations: int
    scorer: str | None = None
    """The name of the headline scorer. None and `default` mean the task's first judge."""
    enforced: bool = True
    """False when an outside agent writes, whose own calls and checks the runner cannot count or limit."""
    part: str | None = None
    """How much of its suite the run takes, if not all. A part never pools with the whole."""
    sample: str | None = None
    """The digest of its ready-made sample, or NO_SAMPLE, for which it is recorded as not run."""
    agent: Mapping[str, Any] | None = None
    """The settings of the coding agent that edits a working copy, if one does."""

    @property
    def iterations_allowed(self) -> int:
        """A ladder's arm brings its own budget. A pipeline is called once, and retries by itself."""
        if self.arm.budget is None:
            return min(self.max_iterations, self.task.tries or self.max_iterations)
        calls = self.arm.budget.calls
        return min(calls, self.max_iterations) if isinstance(calls, int) and not self.arm.is_pipeline else 1

    @property
    def judges(self) -> dict[str, str]:
        """Each judge by the name that its score gets: the headline, then any other that can judge the arm."""
        usable = scorers(self.task, [self.arm])
        headline = usable[0] if self.scorer in (None, DEFAULT) else str(self.scorer)
        return {self.scorer or headline: headline} | {name: name for name in usable if name != headline}

    def prompt(self) -> Prompt:
        with errors_withheld(self.cell.task):
            if self.agent:
                return prompt_in_place(self.task, self.arm)
            return self.task.prompt(self.arm, self.cell.family)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What the arm is given on every task."""
        arm = self.arm
        return {
            "budget": arm.budget.model_dump() if arm.budget else {"iterations": self.iterations_allowed},
            "sampling": self.sampling.recorded() if self.enforced and not arm.is_pipeline else None,
            "guide_digest": arm.guide_digest,
            "pins_digest": arm.pins_digest,
            "enforced": self.enforced,
            **self.task.protocol,
            **({"agent": self.agent} if self.agent else {}),
            **({"part": True} if self.part else {}),
        }

    @property
    def is_sealed(self) -> bool:
        return is_sealed(self.cell.task)

    def key(self, run: str, attempt: int) -> dict[str, Any]:
        """The fields that every event of an episode carries."""
        return {
            "run": run,
            **self.cell._asdict(),
            "fixture_digest": self.fixture_digest,
            "commit": self.commit or unrecorded(run),
            "config": "part-" * bool(self.part) + config_digest(self.settings),
            "attempt": attempt,
        }
