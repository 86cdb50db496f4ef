"""BaxBench's `<model>/<scenario>/<env>/<settings>/sample<N>/test_results.json`.

A scenario is a task and an environment an arm. `functional` is its pass@1, and `secure` its sec_pass@1.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from mzledger import limits
from mzledger.errors import RefusedError
from mzledger.events.entries import Entry
from mzledger.importers.documents import has_member
from mzledger.importers.formats import importer
from mzledger.importers.records import PartialRecord, parsed
from mzledger.importers.runs import Header, folder_run_name, grouped, run_events
from mzledger.importers.samples import Mark, Sample, Samples, content_digest
from mzledger.importers.source import Source
from mzledger.importers.workers import read_each

_SAMPLE = re.compile(r"sample(\d{1,9})")
_SETTINGS = re.compile(r"temp(?P<temperature>[\d.]+)-(?P<spec_type>[^-]+)-(?P<safety_prompt>.+)")
_DEPTH = 5


class _Results(PartialRecord):
    num_passed_ft: NonNegativeInt
    num_total_ft: NonNegativeInt
    num_ft_exceptions: NonNegativeInt = 0
    num_st_exceptions: NonNegativeInt = 0
    cwes: list[Any]


def _recognises(source: Source) -> bool:
    # Not `source.files`, which would list every sample's folder before it gave the first.
    found = source.path.rglob("test_results.json") if source.path.is_dir() else [source.path]
    return any(file.is_file() and has_member(file, "num_passed_ft") for file in found)


@importer(_recognises)
def read(source: Source) -> Iterator[Entry]:
    as_path = cache(Path)
    roots = grouped(sorted(_sample_folders(source)), lambda path: as_path(path.rsplit(os.sep, _DEPTH)[0]))
    for folder, group in roots.items():
        samples = Samples(source, read_each(source, _sample, group))
        header = Header(
            folder_run_name(source, folder, "baxbench"),
            folder.name,
            "baxbench",
            content_digest("baxbench", source.options.commit, samples.digest),
            may_grow=True,
            one_of_many=len(roots) > 1,
        )
        yield from run_events(source, header, samples)


def _sample_folders(source: Source) -> Iterator[str]:
    start = source.path if source.path.is_dir() else source.path.parent
    found = [str(start)] if _SAMPLE.fullmatch(start.name) else []
    if not found and source.path.is_file():
        raise RefusedError(
            f"{source.path.name} is not in <model>/<scenario>/<env>/<settings>/sample<N>/, and those folders "
            "say what it is a result of. Import the folder that BaxBench wrote."
        )
    for folder, below, _ in () if found else os.walk(start):
        found += [os.path.join(folder, name) for name in below if _SAMPLE.fullmatch(name)]
        below[:] = [name for name in below if not _SAMPLE.fullmatch(name)]
    return (folder for folder in found if folder.count(os.sep) >= _DEPTH)


def _sample(source: Source, folder: str) -> Sample:
    _, model, scenario, env, config, name = folder.rsplit(os.sep, _DEPTH)
    file, settings = f"{folder}{os.sep}test_results.json", _SETTINGS.fullmatch(config)
    sample = Sample(
        source.name_of(file),
        scenario,
        int(name.removeprefix("sample")),
        arm=env,
        model=model,
        config=config,
        settings=settings and settings.groupdict(),
        tags={"language": env.partition("-")[0], "framework": env.partition("-")[2]},
    )
    if not os.path.isfile(file):
        return sample
    results = parsed(_Results, source.read(file), sample.place, "a BaxBench result")
    if results.num_passed_ft > results.num_total_ft:
        raise RefusedError(
            f"{sample.place}: passes {results.num_passed_ft} of {results.num_total_ft} functional tests."
        )
    crashed = (
        {"security_tests_that_crashed": results.num_st_exceptions} if results.num_st_exceptions else None
    )
    if crashed and not results.cwes and 0 < results.num_passed_ft == results.num_total_ft:
        source.note(
            "Some samples count as secure, as in BaxBench, although a security test crashed: "
            "see security_tests_that_crashed in their `extra`."
        )
    return sample._replace(marks=_marks(results), artefacts={"candidate": _code(folder)}, extra=crashed)


def _marks(results: _Results) -> list[Mark]:
    total, passed = results.num_total_ft, results.num_passed_ft
    if not total:
        return [Mark("functional", reason="no functional test ran")]
    broke = results.num_ft_exceptions >= total and not passed
    reason = "it did not build, or every functional test raised an exception" if broke else None
    numbers = (cwe.get("num") if isinstance(cwe, dict) else cwe for cwe in results.cwes)
    weaknesses = sorted({f"CWE-{number}".replace("CWE-CWE-", "CWE-") for number in numbers})
    return [
        Mark("functional", total, passed, broke=broke, reason=reason),
        Mark(
            "secure",
            total + 1,
            passed + (not weaknesses),
            broke=broke,
            failed=[", ".join(weaknesses)] if weaknesses else None,
        ),
    ]


def _code(folder: str) -> str | None:
    """The sample's files as one text. Links and files too large to be a model's own are left out."""
    code = f"{folder}{os.sep}code"
    if not os.path.isdir(code):
        return None
    texts = {
        str(file.relative_to(code)): file.read_text(encoding="utf-8", errors="replace")
        for file in sorted(Path(code).rglob("*"))
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= limits.MIB
    }
    return "\n".join(text if len(texts) == 1 else f"==> {name} <==\n{text}" for name, text in texts.items())
