"""Chooses languages and tasks of a suite, and the arm that runs each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from mzledger import RefusedError
from mzledger_runner.arms import Arm, known_arms
from mzledger_runner.suites.suite import FORMATS, Suite, SuiteTask


@dataclass(frozen=True)
class Choice:
    languages: Sequence[str] = ()
    tasks: Sequence[str] = ()
    first: int | None = None
    """Of each language."""


def chosen(suite: Suite, choice: Choice, arms: Sequence[Arm] = ()) -> list[tuple[SuiteTask, Arm]]:
    """In the suite's order. `arms` take the place of the usual ones."""
    examples = {task.language: task for task in suite.tasks}
    offered = arms or known_arms()
    able = {language: [arm for arm in offered if task.is_for(arm)] for language, task in examples.items()}
    if idle := [arm.id for arm in arms if not any(arm in each for each in able.values())]:
        raise RefusedError(f"the arm {idle[0]} runs none of the suite's languages ({', '.join(able)})")
    languages = {_language(word, able) for word in choice.languages} or {
        language for language in able if able[language] or not arms
    }
    tasks = _named([task for task in suite.tasks if task.language in languages], choice.tasks)
    seen: Counter[str] = Counter()
    pairs = []
    for task in tasks:
        seen[task.language] += 1
        if choice.first is None or seen[task.language] <= choice.first:
            pairs += [(task, arm) for arm in _arms_for(task, able[task.language], given=bool(arms))]
    return pairs


def by_completion(task: SuiteTask) -> SuiteTask:
    if task.stop is None:
        raise RefusedError(f"{task.format} tasks cannot be asked by completion")
    return replace(task, by_completion=True)


def part_label(suite: Suite, tasks: Sequence[SuiteTask], family: str) -> str | None:
    """Such as `20 of 164 tasks`, unless these are all that the suite has of the family."""
    own = {(task.name, task.language): task for task in suite.tasks if task.family == family}
    taken = len(own.keys() & {(task.name, task.language) for task in tasks})
    whole = max(len(own), FORMATS[suite.format].whole(next(iter(own.values()))))
    return f"{taken:,} of {whole:,} tasks" if taken < whole else None


def names_of(task: SuiteTask) -> set[str]:
    """Its name and, where that begins with its language, the rest. Both are in lower case."""
    return {task.name.lower(), task.name.removeprefix(f"{task.language}/").lower()}


def unknown_task(name: str, tasks: Sequence[SuiteTask]) -> str:
    known = [task.name for task in tasks]
    [example] = get_close_matches(name[:200], known, 1) or known[:1]
    return f"there is no task {name[:200]!r} here; the tasks have names such as {example}"


def _language(word: str, able: dict[str, list[Arm]]) -> str:
    for language, arms in able.items():
        words = {language, *(name for arm in arms for name in (arm.id, arm.language_name, arm.extension))}
        if word.strip().lower() in map(str.lower, words):
            return language
    known = (arms[0].language_name if arms else language for language, arms in able.items())
    raise RefusedError(f"the suite has no task in {word}, only in {', '.join(known)}")


def _named(tasks: list[SuiteTask], names: Sequence[str]) -> list[SuiteTask]:
    known = set().union(*map(names_of, tasks))
    if unknown := [name for name in names if name.strip().lower() not in known]:
        raise RefusedError(unknown_task(unknown[0], tasks))
    wanted = {name.strip().lower() for name in names}
    return [task for task in tasks if not wanted or wanted & names_of(task)]


def _arms_for(task: SuiteTask, arms: list[Arm], *, given: bool) -> list[Arm]:
    if not arms:
        raise RefusedError(
            f"no arm runs {task.format} tasks in {task.language}. Choose other languages, or add an arm "
            f'with language = "{task.language}" under [suites.{task.format}].'
        )
    if len(arms) > 1 and not given:
        raise RefusedError(f"the arms {arms[0].id} and {arms[1].id} both run {task.language}; name one")
    return arms
