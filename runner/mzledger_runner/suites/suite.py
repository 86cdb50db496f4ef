"""A suite, its tasks, and what a format must supply."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mzledger import Progress, RefusedError
from mzledger_runner.arms import Arm, Files
from mzledger_runner.oracle import Suite as Probes
from mzledger_runner.sandbox import Sandbox
from mzledger_runner.suites.records import Record, records_at
from mzledger_runner.tasks import Edit, Finding, Runtime, Task


@dataclass(frozen=True, kw_only=True)
class SuiteTask(Task):
    """It holds all that judging needs. Its name, digest and family are those that an import gives."""

    format: str
    family: str
    language: str
    """The suite's own word. An arm takes the task if its `[suites.FORMAT]` table has this `language`."""
    text: str = field(repr=False)
    """What the suite shows a model."""
    solution: Files | None = field(default=None, repr=False)
    stop: tuple[str, ...] | None = None
    """The stop tokens, if a model can be asked to continue `text`."""
    by_completion: bool = False

    tries: int | None = 1
    in_memory: bool = True
    spec_files: tuple[Path, ...] = ()
    intent: str | None = None
    runtime: Runtime = field(default_factory=Runtime)
    references: Mapping[str, str] = field(default_factory=dict)
    scripted_references: tuple[str, ...] = ()
    defects: tuple[Edit, ...] = ()
    mistakes: tuple[Edit, ...] = ()
    suite: Probes | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def spec(self) -> str:
        return self.text

    @property
    def protocol(self) -> Mapping[str, Any]:
        return {"suite": self.format} | ({"completion": True} if self.by_completion else {})

    def reference(self, arm: Arm) -> Files:
        if self.solution is None:
            raise RefusedError(f"the suite has no reference solution for {self.name}")
        return self.solution

    def is_for(self, arm: Arm) -> bool:
        return arm.suites.get(self.format, {}).get("language") == self.language

    def unsuited(self, arm: Arm) -> str | None:
        if not self.is_for(arm):
            return f'the arm {arm.id} has no [suites.{self.format}] with language = "{self.language}"'
        return super().unsuited(arm)


@dataclass(frozen=True)
class Format:
    read: Callable[[Path], Iterable[SuiteTask]]
    """The tasks at a path, in order. The suite's code runs only in a sandbox. Raises RefusedError."""
    candidates: Callable[[SuiteTask, Arm, Mapping[str, Any]], list[Files]] | None = None
    """Those in one record of a `--samples` file. Raises ValueError."""
    sample_records: Callable[[Path], Iterable[Record]] = records_at
    """The records at the path that `--samples` names."""
    whole: Callable[[SuiteTask], int] = lambda task: 0
    """How many tasks the copy around this one has, if a path can name only some of them."""


FORMATS: dict[str, Format] = {}


@dataclass(frozen=True)
class Suite:
    format: str
    path: Path
    tasks: tuple[SuiteTask, ...]


def load_suite(given: str, bases: Iterable[Path] = ()) -> Suite:
    """From `FORMAT:PATH`. A relative path is tried from each of `bases`, then from the working folder."""
    name, _, written = (part.strip() for part in given.partition(":"))
    name = name.lower().replace("_", "-")
    if name not in FORMATS or not written:
        raise RefusedError(
            f"name a suite as FORMAT:PATH, where FORMAT is one of {', '.join(sorted(FORMATS))}"
        )
    places = [base / Path(written).expanduser() for base in (*bases, Path.cwd())]
    if (path := next((place.resolve() for place in places if place.exists()), None)) is None:
        raise RefusedError(f"{written} does not exist. No suite is bundled, so give your own copy.")
    try:
        tasks = tuple(FORMATS[name].read(path))
    except OSError as error:
        raise RefusedError(f"cannot read {error.filename or path}: {error.strerror or error}") from None
    if not tasks:
        raise RefusedError(f"{written} holds no {name} task")
    for (task, _), times in Counter((task.name, task.language) for task in tasks).items():
        if times > 1:
            raise RefusedError(f"{written} has the task {task} {times} times; name one file of it")
    return Suite(name, path, tasks)


def never_verified(task: Task, sandbox: Sandbox, progress: Progress) -> list[Finding]:
    """For a kind whose tasks have no folder."""
    return [Finding("kind", False, f"{task.kind} tasks come from a suite: use `mzledger run --suite`")]


def not_from_a_folder(task: Task) -> Task:
    raise RefusedError(
        f"{task.folder}: kind: {task.kind} tasks come from a suite; see `mzledger run --suite`"
    )
