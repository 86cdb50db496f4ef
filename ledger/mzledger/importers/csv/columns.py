"""Which column holds which field."""

import re
from collections.abc import Mapping, Sequence

from mzledger.errors import RefusedError
from mzledger.validation_errors import closest, quoted

_CORE = {
    "task": "task_id task_name problem problem_id instance_id exercise",
    "outcome": "result status verdict pass pass_fail success correct resolved works",
    "passed": "tests_passed checks_passed passed_tests facts_passed",
    "facts": "total tests checks tests_total total_tests checks_total",
    "value": "score",
    "seed": "epoch trial repeat",
    "arm": "language variant method",
    "model": "model_name model_id",
    "commit": "commit_hash git_commit sha",
    "fixture_digest": "digest",
    "family": "suite benchmark",
    "run": "run_id run_name",
    "occurred_at": "date timestamp",
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    **dict.fromkeys(("attempt", "prompt", "config", "resolution", "dirty", "clean"), ""),
    **dict.fromkeys(("iterations", "tokens", "reason"), ""),
}
DETAILS = {
    "failed": "failures fails tests_failed failed_tests checks_failed n_failed num_failed fail_count",
    "cost_usd": "cost total_cost total_cost_usd usd",
    "seconds": " ".join(f"{n}_s {n}_sec {n}_seconds" for n in ("duration", "time", "elapsed", "latency")),
    "duration_ms": "time_ms elapsed_ms latency_ms runtime_ms",
    **dict.fromkeys(("cached_tokens", "limit_hit"), ""),
}
"""Unless it was named with --map, such a column that cannot be read is only a tag."""
FIELDS = _CORE | DETAILS
"""Each field, with the other headings that are taken for it when no column has its own name."""

RESULTS = ("outcome", "passed", "value")

_NOT_A_LETTER = re.compile(r"[\W_]+")


def plain(heading: str) -> str:
    """`Task ID`, `task-id` and `taskId` are one heading."""
    return _NOT_A_LETTER.sub("", heading.casefold()) or heading.strip()


_FIELD_NAMED = {plain(field): field for field in FIELDS}
_OTHER_NAMES = {field: frozenset(map(plain, names.split())) for field, names in FIELDS.items()}


def checked_map(given: Mapping[str, str]) -> dict[str, str]:
    """By field. COLUMN=FIELD is taken too, where only that reading names a field."""
    by_field = {}
    for left, right in given.items():
        name, column = (left, right) if plain(left) in _FIELD_NAMED else (right, left)
        if plain(name) not in _FIELD_NAMED:
            guess = closest(left, FIELDS)
            remedy = f"Did you mean {guess}?" if guess else f"The fields are: {', '.join(FIELDS)}."
            raise RefusedError(f"--map takes FIELD=COLUMN, and there is no field {quoted(left)}. {remedy}")
        by_field[_FIELD_NAMED[plain(name)]] = column
    return by_field


def candidates(headings: Sequence[str], mapped: Mapping[str, str]) -> dict[str, list[int]]:
    """The positions that could hold each field. A field that is mapped to nothing has none."""
    names = [plain(heading) for heading in headings]
    found = {
        field: [at for at, heading in enumerate(headings) if heading.strip() == column.strip()]
        or [at for at, name in enumerate(names) if name == plain(column)]
        for field, column in mapped.items()
        if column.strip()
    }
    taken = {at for positions in found.values() for at in positions}
    free = [(at, name) for at, name in enumerate(names) if at not in taken]
    # Whoever names the result's column does not mean a `status` beside it to be read as one too.
    unguessed = RESULTS if any(mapped.get(field) for field in RESULTS) else ()
    for field in FIELDS:
        if field not in mapped:
            others = () if field in unguessed else _OTHER_NAMES[field]
            own = [at for at, name in free if _FIELD_NAMED.get(name) == field]
            found[field] = own or [at for at, name in free if name in others]
    return {field: positions for field, positions in found.items() if positions}


def is_header(found: Mapping[str, list[int]]) -> bool:
    return "task" in found and any(field in found for field in RESULTS)


def positions_of(place: str, headings: Sequence[str], mapped: Mapping[str, str]) -> dict[str, int]:
    """Each field's column, or a message that says what is missing or ambiguous."""
    found = candidates(headings, mapped)
    faults = [
        f"there is no column {quoted(column)} for {field}"
        for field, column in mapped.items()
        if column.strip() and field not in found
    ]
    if "task" not in found:
        faults.append("no column names the task; give --map task=COLUMN, or --separator")
    elif not is_header(found):
        ways = "for pass or fail, passed=COLUMN and facts=COLUMN for counts, or value=COLUMN for a grade"
        faults.append(f"no column holds the result; give --map outcome=COLUMN {ways}")
    for field in (field for field in found if len(found[field]) > 1 and field not in DETAILS):
        both = " and ".join(quoted(headings[at]) for at in found[field][:2])
        faults.append(f"both {both} could hold {field}; rename one, or give --map {field}=COLUMN")
    if faults:
        shown = ", ".join(map(quoted, filter(None, headings[:40])))
        raise RefusedError(f"{place}: {faults[0]}. The columns are: {shown}.")
    return {field: positions[0] for field, positions in found.items() if len(positions) == 1}
