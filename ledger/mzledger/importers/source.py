"""What an importer is given, and how it reads files so that their digests are recorded."""

import filecmp
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import translate
from functools import cached_property
from hashlib import file_digest
from pathlib import Path
from typing import IO, Any

from blake3 import blake3

from mzledger import limits
from mzledger.errors import RefusedError
from mzledger.events.consistency import unrecorded
from mzledger.events.entries import Entry
from mzledger.events.json_reader import json_document, json_values
from mzledger.importers.earlier import Earlier
from mzledger.importers.records import AnyRecord, parsed
from mzledger.progress import Progress, no_progress

LARGEST_FILE_BYTES = 1024 * limits.MIB
_COPY_MARK = re.compile(
    r"(?: ?\(\d+\)|(?: - |[ _-])\(?copy(?: \d+| \(\d+\))?\)?)(?=\.[\w.]+$)|^copy of ", re.I
)
_RESULT_ENDINGS = {".json", ".jsonl", ".eval", ".gz", ".csv", ".tsv", ".xml"}


@dataclass(frozen=True)
class Options:
    """What the user said about the source. Each fills in what the source does not record."""

    run: str | None = None
    commit: str | None = None
    resolution: str | None = None
    arm: str | None = None
    model: str | None = None
    family: str | None = None
    scorer: str | None = None
    """The headline scorer, where the source has several."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table: the column that holds each field."""
    artefacts: bool = True
    """Whether prompts, replies, candidates and diagnostics are stored."""
    date: datetime | None = None
    """When the results were made."""
    of_format: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values of the options that belong to one format, by name."""
    replace: Sequence[str] = ()
    """Imported runs that this reading takes the place of."""
    author: str | None = None
    reason: str | None = None
    """Who replaces them, and why."""
    not_a_copy: bool = False
    """Whether results that equal another run's are known to be another experiment."""


Query = Callable[[str, Sequence[object]], list[tuple[Any, ...]]]


@dataclass
class Source:
    path: Path
    """The file or folder to import."""
    options: Options = field(default_factory=Options)
    digests: dict[str, str] = field(default_factory=dict)
    """BLAKE3 of each file that was read, by `name_of`."""
    mismatches: list[str] = field(default_factory=list)
    """Where the source's own tallies disagree with its rows. Recorded, printed and shown in reports."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the source was read. Only printed."""
    tallies: list[str] = field(default_factory=list)
    """What each run came to. Only printed."""
    ask_ledger: Query = lambda query, parameters: []
    """SQL over the ledger as it was before this import."""
    progress: Progress = no_progress
    stated: list[dict[str, Any]] = field(default_factory=list)
    """The harness's own figures for each run. Recorded, printed and shown in reports."""
    earlier: Earlier = field(default_factory=Earlier)
    runs: dict[str, None] = field(default_factory=dict)
    """The runs that the files have given so far."""
    run_of_digest: dict[str, str] = field(default_factory=dict)
    copies: list[str] = field(default_factory=list)
    """The ledger's runs that files were skipped for being copies of."""
    shared: dict[str, Any] = field(default_factory=dict)
    """What one run of this import leaves for the next."""

    def option(self, name: str) -> str | None:
        """The value of one of the format's own options. If it was given more than once, the last."""
        return next(reversed(self.option_values(name)), None)

    def option_values(self, name: str) -> Sequence[str]:
        return self.options.of_format.get(name, ())

    def for_a_look(self) -> "Source":
        """The same path, for reading files that the import should not record."""
        other = Source(self.path, self.options)
        other.__dict__.update(_walked=self._walked, _found=self._found)
        return other

    @cached_property
    def _found(self) -> dict[tuple[str, ...], list[str]]:
        """What `paths` gave, since recognising a format and reading it ask the same."""
        return {}

    @cached_property
    def _walked(self) -> list[tuple[str, str]]:
        """The folder and name of each file below the path, once an importer has asked for some."""
        return []

    def _listing(self) -> list[tuple[str, str]]:
        found, folders = self._walked, [] if self._walked else [str(self.path)]
        while folders:
            # As os.walk does, but it asks the system about each folder twice.
            with suppress(OSError), os.scandir(folder := folders.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    # macOS leaves a ._NAME beside each file that it copies to another file system.
                    elif not entry.name.startswith("._") and (
                        os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
                    ):
                        found.append((folder, sys.intern(entry.name)))
        return found

    @cached_property
    def _folder(self) -> str:
        return os.path.join(self.path if self.path.is_dir() else self.path.parent, "")

    def name_of(self, file: Path | str) -> str:
        """A file's name with nothing of this machine in it."""
        path = str(file)
        name = (
            path[len(self._folder) :]
            if path.startswith(self._folder)
            else os.path.relpath(path, self._folder)
        )
        return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")

    def files(self, *patterns: str) -> list[Path]:
        """The file itself, or the folder's files that match in any case, in order and without copies."""
        return list(map(Path, self.paths(*patterns)))

    def paths(self, *patterns: str) -> Sequence[str]:
        """The same as text, which is much cheaper where each sample has a file."""
        if not self.path.is_dir():
            return [str(self.path)]
        by_name = re.compile(
            "|".join(translate(each) for each in patterns if "/" not in each) or "(?!)", re.I
        )
        if patterns not in self._found:
            found = {os.path.join(folder, name) for folder, name in self._listing() if by_name.match(name)}
            deep = (file for each in patterns if "/" in each for file in self.path.rglob(each))
            found.update(str(file) for file in deep if file.is_file())
            files = (file for file in found if not _is_a_copy(file))
            self._found[patterns] = sorted(files, key=lambda file: file.replace(os.sep, "\0"))
        return self._found[patterns]

    def unread(self) -> list[str]:
        """The folder's files that were not read, though they end as some that were."""
        endings = tuple({os.path.splitext(name)[1] for name in self.digests} & _RESULT_ENDINGS)
        endings += (".json",) if ".eval" in endings else ()
        like = (os.path.join(folder, name) for folder, name in self._walked if name.endswith(endings))
        return sorted(name for name in map(self.name_of, like) if name not in self.digests)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def record(self, file: Path) -> str:
        """Note a file's digest, and give it."""
        with file.open("rb") as stream:
            self.digests[self.name_of(file)] = file_digest(stream, blake3).hexdigest()  # type: ignore[type-var]
        return self.digests[self.name_of(file)]

    def read(self, file: Path | str, limit: int = LARGEST_FILE_BYTES) -> bytes:
        name = self.name_of(file)
        with open(file, "rb", buffering=0) as raw:
            if os.fstat(raw.fileno()).st_size > limit:
                raise RefusedError(f"{name} is over the limit of {limits.in_mib(limit)}.")
            content = raw.readall()
        self.digests[name] = blake3(content).hexdigest()
        return content

    def json(self, file: Path | str) -> Any:
        return json_document(self.read(file), self.name_of(file))

    def parse(self, model: type[AnyRecord], file: Path, what: str) -> AnyRecord:
        """A JSON file as a record. `what` names it for the error, as in `an mzbench manifest`."""
        return parsed(model, self.json(file), self.name_of(file), what)

    @contextmanager
    def stream(self, file: Path) -> Iterator[IO[bytes]]:
        """A file to read to its end. The digest is of the very bytes that were read, even if it grows."""
        hasher = blake3()
        with file.open("rb", buffering=0) as raw:
            yield io.BufferedReader(_Hashed(raw, hasher), 1 << 16)
        self.digests[self.name_of(file)] = hasher.hexdigest()

    def json_lines(self, file: Path) -> Iterator[tuple[str, Any]]:
        """Each value of a JSON Lines file, with its place. A line that cannot be read is an error."""
        name = self.name_of(file)
        with self.stream(file) as stream:
            for line, value in json_values(stream, name):
                yield f"{name} line {line}", value

    def commit(self, run: str, recorded: str | None = None) -> str:
        """The commit that the source records, else the user's, else one that pools with no other run."""
        return recorded or self.options.commit or unrecorded(run)

    def resolution(self, recorded: str | None = None) -> str:
        """A source with no notion of resolution is taken as coarse. Reports warn if it is too small."""
        return recorded or self.options.resolution or "coarse"


def _is_a_copy(file: str) -> bool:
    """Whether it is named as a browser or a file manager names a copy, and the original is beside it."""
    folder, _, name = file.rpartition(os.sep)
    if folder.endswith(f"{os.sep}.ipynb_checkpoints"):  # Where Jupyter keeps each file that it opened.
        return True
    original = _COPY_MARK.sub("", name)
    if original == name or not os.path.isfile(beside := f"{folder}{os.sep}{original}"):
        return False
    return filecmp.cmp(file, beside, shallow=False)


class _Hashed(io.RawIOBase):
    def __init__(self, raw: io.FileIO, hasher: blake3) -> None:
        self._raw, self._hasher = raw, hasher

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._raw.readinto(buffer)
        self._hasher.update(bytes(buffer[:count]))
        return count


Importer = Callable[[Source], Iterable[Entry]]
"""Gives a `run` event for each run before its episodes. Each entry's place names a file and line."""
