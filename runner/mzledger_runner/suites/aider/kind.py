"""An exercise is a task with tests, whose check is those tests. How a language is run is its arm's data."""

import re
import threading
from dataclasses import replace

from pydantic import BaseModel

from mzledger_runner.arms import Arm, ArmNotReadyError, CheckResult, Files, UnusableCandidateError
from mzledger_runner.arms.arm import Argv
from mzledger_runner.definitions import InnerPath, validated
from mzledger_runner.sandbox import Limits, Sandbox, SandboxError
from mzledger_runner.suites.aider.exercises import NAME, Exercise
from mzledger_runner.suites.suite import SuiteTask, never_verified, not_from_a_folder
from mzledger_runner.tasks import Prompt, Task
from mzledger_runner.tasks.tests import scorer
from mzledger_runner.tasks.tests.kind import TESTS
from mzledger_runner.tasks.tests.project import Procedure, Project, project_of
from mzledger_runner.tasks.tests.trial import laid_out, run_tests

_FEEDBACK_CHARACTERS = 50_000
_TIMING = re.compile(r" in \d+\.\d+s\b")
_KEEP_NAMES = "The tests use the names in the given files, so keep them."


class _Once(BaseModel, frozen=True, extra="forbid"):
    """A slow build of files that many exercises share, such as the test framework's."""

    folder: InnerPath
    command: Argv
    makes: InnerPath


class _Language(Procedure, frozen=True):
    """An arm's `[suites.aider]`. The keys are described in docs/suites.md."""

    language: str
    # The tests of bank-account start 1,000 threads, and their stacks count as memory.
    limits: Limits = Limits(seconds=180, processes=1200, memory_mb=6144)
    edits: tuple[tuple[re.Pattern[str], str], ...] = ()
    noise: re.Pattern[str] = re.compile("")
    once: _Once | None = None


_built: dict[tuple[object, ...], bytes] = {}
_building = threading.Lock()


def _language(arm: Arm) -> _Language:
    return validated(_Language, arm.suites.get(NAME), f"the arm {arm.id}: suites.{NAME}")


def _prepared(task: Task, arm: Arm, sandbox: Sandbox | None = None) -> Task:
    """With the arm's commands, skipped tests enabled and, given a sandbox, what is built once."""
    exercise: Exercise = task.data
    language, tests = _language(arm), dict(exercise.tests)
    for name in exercise.listed_tests:
        text = tests[name].decode(errors="surrogateescape")
        for pattern, replacement in language.edits:
            text = pattern.sub(replacement, text)
        tests[name] = text.encode(errors="surrogateescape")
    if sandbox and language.once:
        tests[language.once.makes] = _build_once(language.once, exercise, arm, sandbox)
    stated = (language.model_fields_set & Procedure.model_fields.keys()) | {"check", "limits"}
    keys = {name: getattr(language, name) for name in stated}
    return replace(task, data=replace(exercise, tests=tests, keys=keys))


def _build_once(once: _Once, exercise: Exercise, arm: Arm, sandbox: Sandbox) -> bytes:
    """No candidate is there, so none can affect another through it."""
    sources = {
        name: content for name, content in exercise.tests.items() if name.startswith(f"{once.folder}/")
    }
    key = (arm.pins_digest, sandbox.name, *sources.items())
    with _building:
        if key not in _built:
            with laid_out(Project((), sources, {}), arm, {}, sandbox) as space:
                result, made = space.run(once.command), space.folder / once.makes
                if result.exit_status != 0 or made.is_symlink():
                    why = result.stopped_by and arm.check_limits.describe(result.stopped_by)
                    raise SandboxError(f"could not build {once.makes}: {why or result.stderr[:1500]}")
                _built[key] = made.read_bytes()
        return _built[key]


def _prompt(task: Task, arm: Arm, family: str) -> Prompt:
    """As in Aider, a model is shown only the files that it may write."""
    assert isinstance(task, SuiteTask)
    project = project_of(task)
    shown = replace(project, starter={name: project.starter[name] for name in project.writable})
    return TESTS.prompt(replace(task, text=f"{task.text.rstrip()}\n\n{_KEEP_NAMES}", data=shown), arm, family)


def _check(task: Task, arm: Arm, files: Files, sandbox: Sandbox) -> CheckResult:
    """With no canary, whose failure the author would try to fix."""
    try:
        task = _prepared(task, arm, sandbox)
        expected = scorer.Baseline(scorer.baseline(task, arm, sandbox).passed)
        trial = run_tests(project_of(task), arm, files, sandbox)
    except UnusableCandidateError as error:
        return CheckResult("errors", f"{error}\n")
    except (ArmNotReadyError, SandboxError, scorer.ReferenceFailedError, OSError) as error:
        return CheckResult("harness_error", str(error))
    judged = scorer.judgement_of(trial, expected, scorer.SCORER)
    if judged.outcome == "working":
        return CheckResult("clean", "", trial.exit_status, trial.seconds)
    output = _language(arm).noise.sub("", _TIMING.sub("", trial.log))[:_FEEDBACK_CHARACTERS].strip()
    verdict = judged.reason or f"{len(judged.failed)} of {judged.facts} did not pass"
    said = f"{output}\n\nResult: {verdict}.\n".lstrip()
    return CheckResult("errors", said, trial.exit_status, trial.seconds, trial.stopped_by)


KIND = replace(
    TESTS,
    judge=lambda task, arm, files, sandbox, name: scorer.judge(
        _prepared(task, arm, sandbox), arm, files, sandbox
    ),
    verify=never_verified,
    load=not_from_a_folder,
    prompt=_prompt,
    unsuited=lambda task, arm: TESTS.unsuited(_prepared(task, arm), arm),
    template=None,
    has_check=lambda task, arm: True,
    check=_check,
    checks_by_tests=True,
    fault=lambda task, arm, sandbox: scorer.fault(_prepared(task, arm, sandbox), arm, sandbox),
)
