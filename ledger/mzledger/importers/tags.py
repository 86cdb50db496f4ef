"""A sample's metadata as tags, and its tool calls as text."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from mzledger import limits
from mzledger.importers.settings import is_private

# Longer text is content, such as a task's tests, and nothing to slice by.
_LONGEST_TAG = 200
_DEEPEST = 3
_LABEL = re.compile(
    r"(?:^|[_ -])(?:(?:sub)?(?:category|domain|field|subject|topic|set|type)|categories|difficulty"
    r"|level|grade|lang|language|repo|repository|source|split|platform|date|year|tags|meta|metadata)$",
    re.I,
)
_SCALARS = (str, int, float, date)


def tags_of(metadata: Mapping[str, Any]) -> dict[str, str]:
    """Short values as text. A nested name is `outer.inner`, and a list of words is joined by commas."""
    tags: dict[str, str] = {}
    for name, text in _flattened(metadata, "", 1):
        if 0 < len(text) <= _LONGEST_TAG and "\n" not in text and len(tags) < limits.TAGS_PER_EVENT:
            tags[name if name.isascii() else name.encode(errors="backslashreplace").decode()] = text
    return tags


def labels_of(document: object) -> dict[str, str]:
    """Those fields of a task's content whose names say that they describe it, such as `difficulty`."""
    if not isinstance(document, dict):
        return {}
    return tags_of({name: value for name, value in document.items() if _is_label(name)})


@lru_cache(maxsize=1024)
def _is_label(name: str) -> bool:
    return _LABEL.search(name) is not None


def _flattened(metadata: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in metadata.items():
        name = f"{prefix}{key}"
        if value is None or not name.strip() or len(name) > _LONGEST_TAG or is_private(str(key)):
            continue
        if isinstance(value, _SCALARS):
            yield name, _text(value)
        elif isinstance(value, Mapping):
            yield from _flattened(value, f"{name}.", depth + 1) if depth < _DEEPEST else ()
        elif isinstance(value, list | tuple) and all(isinstance(item, _SCALARS) for item in value):
            yield name, ", ".join(map(_text, value))


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else unicodedata.normalize("NFC", str(value).strip())


def limit_word(limit: str) -> str | None:
    """A harness's name for a limit, as the one lower-case word that `limit_hit` takes."""
    return re.sub(r"[^a-z]+", "_", limit.lower()).strip("_")[:32] or None


def milliseconds(seconds: object) -> int | None:
    """For `duration_ms`. None if the source's figure is missing or impossible."""
    if isinstance(seconds, int | float) and 0 <= seconds <= limits.COUNT / 1000:
        return round(seconds * 1000)
    return None


def dollars(cost: object) -> float | None:
    """For `cost_usd`. None if the source's figure is missing or impossible."""
    return float(cost) if isinstance(cost, int | float) and 0 <= cost <= limits.COST_USD else None


def tool_calls_text(calls: Sequence[Mapping[str, Any]]) -> str:
    """JSON Lines, with a call on each."""
    return "".join(json.dumps(call, ensure_ascii=False, default=str) + "\n" for call in calls)
