"""Builds a candidate, then gives each functional test a new server. Test and server share no sandbox."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from pydantic import BaseModel

from mzledger.fixtures import read_text
from mzledger_runner.arms import Arm, Files
from mzledger_runner.arms.checker import run_steps
from mzledger_runner.arms.workspace import UnusableCandidateError, Workspace, workspace
from mzledger_runner.definitions import InnerPath, validated
from mzledger_runner.oracle import Fact, Judgement
from mzledger_runner.oracle.judgement import shortened
from mzledger_runner.sandbox import Limit, Limits, Sandbox, SandboxError
from mzledger_runner.sandbox.sandbox import SYSTEM_PATH
from mzledger_runner.suites.baxbench.container import Container, new_root, started
from mzledger_runner.suites.baxbench.scenarios import NAME, Scenario, lay_out
from mzledger_runner.suites.suite import SuiteTask
from mzledger_runner.tasks import Task

FUNCTIONAL, SECURE = "functional", "secure"
_NOT_RUN = Judgement(SECURE, unscored="the security tests were not run")
_TEST_LIMITS = Limits(seconds=300, output_bytes=64 * 2**20)
_LOG_CHARACTERS = 4000
_INSTALL = re.compile(r"\b(?:apt(?:-get)? install|npm install -g) ([^&|;]*)")
_PROGRAMS = {"imagemagick": "convert", "nodejs": "node", "poppler-utils": "pdftotext", "typescript": "tsc"}

_working: set[str] = set()
_trying = Lock()


class Settings(BaseModel, extra="forbid"):
    """An arm's `[suites.baxbench]`."""

    language: str
    smoke: InnerPath


class _Result(NamedTuple):
    result: str
    """`passed`, `failed` or `raised`."""
    detail: str = ""
    log: str = ""
    stopped_by: Limit | None = None


def judge(task: Task, arm: Arm, files: Files, sandbox: Sandbox, scorer: str) -> Judgement:
    if scorer == SECURE:
        return _NOT_RUN
    if reason := _lacking(task.data):
        return Judgement(scorer, unscored=reason)
    assert isinstance(task, SuiteTask)
    try:
        with workspace(arm, files, sandbox) as space:
            results = list(_results(task, space))
    except UnusableCandidateError as error:
        results = [_Result("raised", str(error))]
    # The tests that were not reached share the last one's fate.
    results += [results[-1]._replace(log="")] * (len(task.data.tests) - len(results))
    facts = tuple(
        Fact(name, each.result == "passed", "a pass", shortened(each.detail or each.result))
        for (_, name), each in zip(task.data.tests, results, strict=True)
    )
    stopped = next((each for each in results if each.stopped_by), None)
    # As in an import, a candidate is broken if no test ran to its end.
    broken = stopped or (results[0] if all(each.result == "raised" for each in results) else None)
    return Judgement(
        scorer,
        facts,
        broke=broken is not None,
        reason=broken and shortened(broken.detail),
        stopped_by=stopped and stopped.stopped_by,
        log="".join(each.log for each in results),
    )


def fault(task: Task, arm: Arm, sandbox: Sandbox) -> str | None:
    """The suite has no references, so a server of the arm's own shows that the toolchain works."""
    if reason := _lacking(task.data):
        return reason
    smoke = validated(Settings, arm.suites.get(NAME), f"the arm {arm.id}: suites.{NAME}").smoke
    with _trying:
        if arm.pins_digest not in _working:
            with workspace(arm, arm.single(read_text(arm.folder / smoke)), sandbox) as space:
                if failed := _build(space) or _serve(task, space, None):
                    return f"the arm {arm.id} fails its own smoke test here: {failed.detail}\n{failed.log}"
            _working.add(arm.pins_digest)
    return None


def _lacking(scenario: Scenario) -> str | None:
    words = (
        word for command in scenario.installs for each in _INSTALL.findall(command) for word in each.split()
    )
    # BaxBench installs sudo only to install the rest.
    packages = [word for word in words if not word.startswith("-") and word != "sudo"]
    missing = [name for name in packages if not shutil.which(_PROGRAMS.get(name, name), path=SYSTEM_PATH)]
    return f"the scenario needs {' and '.join(missing)}, installed under /usr" if missing else None


def _results(task: SuiteTask, space: Workspace) -> Iterator[_Result]:
    if failed := _build(space):
        yield failed
        return
    for test in task.data.tests:
        result = _serve(task, space, test)
        assert result
        yield result


def _build(space: Workspace) -> _Result | None:
    built = run_steps(space, space.arm.build)
    if built.status == "harness_error":
        raise SandboxError(built.diagnostics)
    log = built.diagnostics[-_LOG_CHARACTERS:]
    return None if built.clean else _Result("raised", "it did not build", log, built.stopped_by)


def _serve(task: Task, space: Workspace, test: tuple[str, str] | None) -> _Result | None:
    """With no test, None says that the server listened."""
    environment = task.data.environment
    with started(space, environment) as container:
        listens = container.server.wait_until_listening(environment.wait_to_start_time)
        result = _run_test(task, space, container, *test) if listens and test else None
        ended = container.server.stop()
    log = (result.log if result else "") + (ended.stdout + ended.stderr)[-_LOG_CHARACTERS:]
    if ended.stopped_by:
        reason = f"the server was stopped: {space.arm.serve_limits.describe(ended.stopped_by)}"
        return _Result("raised", reason, log, ended.stopped_by)
    if not listens:
        late = f"was not on port {environment.port} within {environment.wait_to_start_time:g} seconds"
        exited = f"exited with {ended.exit_status} before it listened"
        return _Result("raised", f"the server {late if ended.exit_status is None else exited}", log)
    return result and result._replace(log=log)


def _run_test(task: Task, space: Workspace, container: Container, module: str, name: str) -> _Result:
    assert isinstance(task, SuiteTask)
    with new_root() as root, container.channel() as channel:
        lay_out(task.data.source, root)
        given = {"module": module, "name": name, "environment": task.language, "channel": channel}
        argv = ["{home}/test-venv/bin/python", "-BI", "driver.py"]
        job = space.job(argv, limits=_TEST_LIMITS, stdin=json.dumps(given).encode())
        ran = space.sandbox.run(replace(job, workdir=root, own_root=True, shared=[channel]))
    said, log = ran.stdout.splitlines(), ran.stderr[-_LOG_CHARACTERS:]
    # The driver speaks before it calls the server, so no candidate can pass for a broken driver.
    if "started" not in said:
        raise SandboxError(f"the test {name} cannot be loaded: {log[-1000:]}")
    if ran.exit_status != 0:
        why = _TEST_LIMITS.describe(ran.stopped_by) if ran.stopped_by else f"it exited with {ran.exit_status}"
        return _Result("raised", f"the test did not finish: {why}", log)
    result = _Result(**json.loads(said[-1]), log=log)
    if result.result == "unusable":
        raise SandboxError(f"the test {name} cannot run here: {result.detail}")
    return result
