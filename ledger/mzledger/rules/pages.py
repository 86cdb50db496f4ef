"""A map from bytes to bytes in SQLite, which proves what it holds and what it lacks.

It is a B-tree whose pages are rows. A page is reached only through a link that holds its digest, so
a changed, missing or older page is noticed by the first lookup that depends on it. A checksum on
each value would not do: a key that has gone missing looks like one that was never there.
"""

import marshal
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blake3 import blake3

_PAGE_BYTES = 4000
# Two fit in one of SQLite's own pages.
_NEW_PAGE_BYTES = 1900
_MOST_CACHED = 8192
_MOST_CACHED_PAGE_BYTES = 1 << 16
_NUMBER_BYTES = 4
_ENTRY_BYTES = 10
# The last version that does not look for repeated objects, and so the fastest.
_MARSHAL_VERSION = 2

_Entries = tuple[list[bytes], list[bytes]]
"""Keys in order, and their values."""

_Page = tuple[bool, list[bytes], list[bytes]]
"""Whether it is a leaf, and its entries. Those of a branch are each child's lowest key, and its link."""


class DamagedIndexError(Exception):
    """What was read is not what was written."""


class Root(NamedTuple):
    link: bytes = b""
    """A page's number, then its digest. Empty for an empty map."""
    pages: int = 0


def sealed(content: bytes) -> bytes:
    return blake3(content).digest(16)


class Pages:
    """To undo changes, roll the database back and restore `root`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.root = database, Root()
        # By link, so an entry cannot go stale. Pages are replaced, never changed.
        self._cache: dict[bytes, _Page] = {}
        database.execute("CREATE TABLE IF NOT EXISTS pages (number INTEGER PRIMARY KEY, content BLOB)")

    def get(self, key: bytes) -> bytes | None:
        is_leaf, keys, values = self._page(self.root.link)
        while not is_leaf:
            is_leaf, keys, values = self._page(values[bisect_right(keys, key) - 1])
        place = bisect_left(keys, key)
        return values[place] if keys[place : place + 1] == [key] else None

    def get_many(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        self._find(self.root.link, sorted(keys), found)
        return found

    def update(self, changes: Mapping[bytes, bytes]) -> None:
        if changes:
            lowest, links = self._updated(self.root.link, sorted(changes), changes)
            while len(links) > 1:
                lowest, links = self._written(False, [b"", *lowest[1:]], links)
            self.root = Root(links[0], self.root.pages)

    def content(self, number: int) -> bytes:
        """A row as it is stored, unchecked. Row 0 is the caller's."""
        found = self.database.execute("SELECT content FROM pages WHERE number = ?", (number,)).fetchone()
        return found[0] if found and isinstance(found[0], bytes) else b""

    def store(self, number: int, content: bytes) -> None:
        self.database.execute("REPLACE INTO pages VALUES (?, ?)", (number, content))

    def _page(self, link: bytes) -> _Page:
        if (page := self._cache.get(link)) is not None:
            return page
        if not link:
            return True, [], []
        content = self.content(_number_in(link))
        if sealed(content) != link[_NUMBER_BYTES:]:
            raise DamagedIndexError(f"page {_number_in(link)} does not have its digest")
        return self._cached(link, marshal.loads(content), len(content))

    def _cached(self, link: bytes, page: _Page, size: int) -> _Page:
        if len(self._cache) >= _MOST_CACHED:
            self._cache.clear()
        if size <= _MOST_CACHED_PAGE_BYTES:
            self._cache[link] = page
        return page

    def _find(self, link: bytes, wanted: list[bytes], found: dict[bytes, bytes]) -> None:
        is_leaf, keys, values = self._page(link)
        if is_leaf:
            found.update({key: values[bisect_left(keys, key)] for key in set(wanted).intersection(keys)})
        else:
            for child, its_keys in _by_child(keys, wanted):
                self._find(values[child], its_keys, found)

    def _updated(self, link: bytes, changed: list[bytes], changes: Mapping[bytes, bytes]) -> _Entries:
        """The lowest keys and the links of the pages that take this one's place."""
        is_leaf, keys, values = self._page(link)
        self._cache.pop(link, None)
        if is_leaf:
            new = changed, list(map(changes.__getitem__, changed))
            return self._written(True, *_merged((keys, values), new), _number_in(link))
        keys, values = keys.copy(), values.copy()
        for child, its_keys in reversed(list(_by_child(keys, changed))):
            lowest, values[child : child + 1] = self._updated(values[child], its_keys, changes)
            keys[child + 1 : child + 1] = lowest[1:]
        return self._written(False, keys, values, _number_in(link))

    def _written(self, is_leaf: bool, keys: list[bytes], values: list[bytes], number: int = 0) -> _Entries:
        """Store the entries as one page or several. The first takes `number`, if there is one."""
        size = len(b"".join(keys)) + len(b"".join(values)) + _ENTRY_BYTES * len(keys)
        if size > _PAGE_BYTES and len(keys) > 1:
            lowest, links, step = [], [], -(-len(keys) // (size // _NEW_PAGE_BYTES))
            for start in range(0, len(keys), step):
                part = slice(start, start + step)
                written = self._written(is_leaf, keys[part], values[part], 0 if start else number)
                lowest += written[0]
                links += written[1]
            return lowest, links
        if not number:
            number = self.root.pages + 1
            self.root = Root(self.root.link, number)
        content = marshal.dumps((is_leaf, keys, values), _MARSHAL_VERSION)
        self.store(number, content)
        link = number.to_bytes(_NUMBER_BYTES) + sealed(content)
        self._cached(link, (is_leaf, keys, values), size)
        return keys[:1], [link]


def _number_in(link: bytes) -> int:
    return int.from_bytes(link[:_NUMBER_BYTES])


def _by_child(lowest: list[bytes], keys: list[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    start = 0
    while start < len(keys):
        following = bisect_right(lowest, keys[start])
        stop = bisect_left(keys, lowest[following], start) if following < len(lowest) else len(keys)
        yield following - 1, keys[start:stop]
        start = stop


def _merged(old: _Entries, new: _Entries) -> _Entries:
    """The few are put among the many, whichever those are."""
    few, many = (new, old) if len(new[0]) <= len(old[0]) else (old, new)
    keys, values = many[0].copy(), many[1].copy()
    for key, value in zip(*few, strict=True):
        place = bisect_left(keys, key)
        if keys[place : place + 1] != [key]:
            keys.insert(place, key)
            values.insert(place, value)
        elif few is new:
            values[place] = value
    return keys, values
