"""Reads exercises in Exercism's layout: LANGUAGE/exercises/practice/NAME."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from blake3 import blake3
from pydantic import BaseModel, Field

from mzledger import RefusedError, fixtures
from mzledger.importers import content_digest
from mzledger_runner.arms.workspace import MAX_BYTES
from mzledger_runner.definitions import InnerPath, validated
from mzledger_runner.suites.suite import Format, SuiteTask
from mzledger_runner.tasks.tests.project import Project

NAME = "aider"
_CONFIG = ".meta/config.json"
_PLACES = ("*/exercises/practice/*/", "exercises/practice/*/", "practice/*/", "*/", "")
_INSTRUCTIONS = (".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md")
_NEVER_WRITABLE = ("CMakeLists.txt", "Cargo.toml")
# An exercise lists only some of its tests. Tables of cases and the tests' helpers are hidden too.
_TEST = re.compile(r"(^|/)(tests?/|test_)|_test\.|\.spec\.")
_DISABLED = re.compile(rb"@Disabled\([^)]*\)\s*\n")


class _Files(BaseModel):
    solution: tuple[InnerPath, ...] = Field(min_length=1)
    test: tuple[InnerPath, ...] = Field(min_length=1)
    example: tuple[InnerPath, ...] = Field(min_length=1)


class _Config(BaseModel):
    files: _Files


@dataclass(frozen=True)
class Exercise(Project):
    listed_tests: tuple[str, ...] = ()
    """Those in which skipped tests are enabled."""


def _read(path: Path) -> Iterator[SuiteTask]:
    for place in _PLACES:
        folders = {file.parents[1] for name in (_CONFIG, ".docs/*.md") for file in path.glob(place + name)}
        if folders:
            yield from map(_task, sorted(folders))
            return


def _task(folder: Path) -> SuiteTask:
    if (folder / ".aider.results.json").exists():
        raise RefusedError(f"{folder} holds a model's answers. Give a fresh copy, or use `mzledger import`.")
    contents = _contents(folder)
    listed = validated(_Config, fixtures.read_json(folder / _CONFIG), folder / _CONFIG).files
    writable = tuple(name for name in listed.solution if name not in (*_NEVER_WRITABLE, *listed.test))
    for name in (_INSTRUCTIONS[1], *writable, *listed.test, *listed.example):
        if name not in contents:
            raise RefusedError(f"{folder / name} is missing; is this a whole copy of the suite?")
    visible = {name: text for name, text in contents.items() if name[0] != "." and name not in listed.example}
    tests = {
        name: content
        for name, content in visible.items()
        if name in listed.test or (_TEST.search(name) and name not in writable)
    }
    starter = {name: content for name, content in visible.items() if name not in tests}
    starter |= {name: fixtures.read_text(folder / name).encode() for name in writable}
    solution = {
        _place_of(name, writable, folder): fixtures.read_text(folder / name) for name in listed.example
    }
    if ".meta/Cargo-example.toml" in contents:
        solution["Cargo.toml"] = fixtures.read_text(folder / ".meta/Cargo-example.toml")
    helpers = {name: text for name, text in solution.items() if name not in writable}
    is_polyglot = folder.parts[-3:-1] == ("exercises", "practice")
    if not is_polyglot and not listed.test[0].endswith(".py"):
        raise RefusedError(f"{folder} must lie in LANGUAGE/exercises/practice, which gives its language")
    language = folder.parts[-4] if is_polyglot else "python"
    return SuiteTask(
        name=f"{language}/{folder.name}" if is_polyglot else folder.name,
        folder=folder,
        fixture_digest=_digest(contents, listed),
        kind=NAME,
        format=NAME,
        family="aider/polyglot" if is_polyglot else "aider",
        language=language,
        text="\n".join(fixtures.read_text(folder / name) for name in _INSTRUCTIONS if name in contents),
        data=Exercise(writable, starter, tests, reference_only=helpers, listed_tests=listed.test),
        solution=solution,
        tries=2,
    )


def _contents(folder: Path) -> dict[str, bytes]:
    """A link could name any file of the user's, so none is read."""
    names = fixtures.source_files(folder, follow_links=False)
    files = {name: file for name in names if (file := folder / name).is_file() and not file.is_symlink()}
    if sum(file.stat().st_size for file in files.values()) > MAX_BYTES:
        raise RefusedError(
            f"{folder} is over the {MAX_BYTES // 2**20} MiB of an exercise; was it built there?"
        )
    return {name: file.read_bytes() for name, file in files.items()}


def _place_of(example: str, writable: tuple[str, ...], folder: Path) -> str:
    """`example.h` stands for the one header. Java's keep their names, and some have no starter."""
    path = PurePosixPath(example)
    alike = [place for place in map(PurePosixPath, writable) if place.suffix == path.suffix]
    if not alike:
        raise RefusedError(f"{folder / _CONFIG}: no solution file is of the same type as {example}")
    if path.name.startswith(("example.", "proof.")):
        return str(alike[0])
    return str(next((place for place in alike if place.name == path.name), alike[0].with_name(path.name)))


def _digest(contents: Mapping[str, bytes], listed: _Files) -> str:
    """As an import's: the instructions, and the tests in a form that Aider's own edit does not change."""
    names = [
        *sorted(name for name in contents if re.fullmatch(r"\.docs/[^/]*\.md", name)),
        *sorted(listed.test),
    ]
    texts = (_DISABLED.sub(b"", contents[name].replace(b"\r\n", b"\n")) for name in names)
    return content_digest([blake3(text).hexdigest() for text in texts])


def _whole(task: SuiteTask) -> int:
    is_polyglot = task.family != NAME
    copy, place = (task.folder.parents[3], _PLACES[0]) if is_polyglot else (task.folder.parent, "*/")
    return len(list(copy.glob(place + _CONFIG)))


FORMAT = Format(_read, whole=_whole)
