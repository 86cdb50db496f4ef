"""The episodes of citable runs as arrays, in the order of their recording, for comparisons and leaderboards.

The query stands here and not among the views, because it has to run on every version of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mzledger.views.session import Views

Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

UNRECORDED = "unrecorded"
"""Stands for every commit or digest that was not recorded, whichever run it is of."""
LABELS = ("family", "model", "arm", "commit", "config")
"""Episodes that differ in any of these are never pooled."""

# A value whose cube would overflow counts as not finite. A date in the future is no later than its recording.
# An empty score that names no scorer comes from none.
_COLUMNS = """
    first_seq, run, family, model, arm, config, task, seed, attempt, ruled_out, outcome,
    if(starts_with("commit", 'unrecorded:'), 'unrecorded', "commit") AS "commit",
    if(starts_with(fixture_digest, 'unrecorded:'), 'unrecorded', fixture_digest) AS fixture_digest,
    if(scorer = 'default' AND outcome = 'unscored' AND value IS NULL, '', coalesce(scorer, '')) AS scorer,
    CASE WHEN abs(value) < 1e90 THEN value END AS value,
    cost_usd AS cost,
    tokens::DOUBLE AS tokens,
    prompt_tokens::DOUBLE + completion_tokens AS api_tokens,
    epoch_us(least(occurred_at, recorded_at)) AS moment,
    occurred_at IS NOT NULL AS dated
"""
_WITH_LATER_COLUMNS = "UNION ALL BY NAME SELECT 0::DOUBLE AS cost_usd, MAP {'': ''} AS tags WHERE false"
# Wherever the scorer judged part of a run, an episode that it did not judge is broke or has no result.
_BY_SCORER = """(
    WITH episode AS MATERIALIZED (FROM _judged WHERE flag IS NULL),
    later AS MATERIALIZED (SELECT first_seq, outcome, value FROM _opinions WHERE later_scorer = $scorer)
    SELECT episode.* REPLACE (
        $scorer AS scorer,
        if(episode.scorer = $scorer, episode.value, later.value) AS value,
        CASE
            WHEN episode.scorer = $scorer THEN episode.outcome
            WHEN later.first_seq IS NOT NULL THEN later.outcome
            WHEN episode.outcome IN ('working', 'disagreed') THEN 'unscored'
            ELSE episode.outcome
        END AS outcome
    )
    FROM episode LEFT JOIN later USING (first_seq)
    QUALIFY bool_or(episode.scorer = $scorer OR later.first_seq IS NOT NULL)
        OVER (PARTITION BY run, family, model, arm, config)
)"""


@dataclass(frozen=True)
class Episodes:
    columns: Mapping[str, NDArray[Any]]
    """Text is held as its place in `names`, and a null number as NaN."""
    names: Mapping[str, Sequence[str]]
    """Each text column's values, sorted."""
    rows: Codes | None = None
    """Those of the columns' rows that it holds, if not all. A column is copied only when it is asked for."""

    def __len__(self) -> int:
        return len(self.columns["first_seq"] if self.rows is None else self.rows)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column] if self.rows is None else self.columns[column][self.rows]

    def where(self, chosen: Mask | Codes) -> "Episodes":
        return replace(self, rows=(np.arange(len(self)) if self.rows is None else self.rows)[chosen])

    def among(self, column: str, *texts: str) -> Mask:
        matches = np.fromiter(map(set(texts).__contains__, self.names[column]), bool)
        found: Mask = matches[self[column]]
        return found

    def distinct(self, column: str) -> list[str]:
        """Sorted, and without the empty text."""
        return list(filter(None, (self.names[column][code] for code in np.unique(self[column]))))

    def first(self, column: str) -> str:
        return str(self.names[column][self.columns[column][0 if self.rows is None else self.rows[0]]])

    def split(self, *columns: str) -> list["Episodes"]:
        """By the values of these columns, in their order."""
        group = numbered(*(self[column] for column in columns))
        return self.parts(group, group.max(initial=-1) + 1)

    def parts(self, group: Codes, groups: int) -> list["Episodes"]:
        if groups < 2:
            return [self] * groups
        ends = np.cumsum(np.bincount(group, minlength=groups))
        return list(map(self.where, np.split(np.argsort(group, kind="stable"), ends[:-1])))


def numbered(*columns: NDArray[Any]) -> Codes:
    """Numbers each distinct combination from 0, in sorted order."""
    found = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        if len(column) and column.min() != column.max():
            codes = _ranks(column)
            found = _ranks(found * (codes.max() + 1) + codes) if found.any() else codes
    return found


def _ranks(numbers: NDArray[Any]) -> Codes:
    if numbers.min() < 0 or numbers.max() > 4 * len(numbers):
        return np.unique(numbers, return_inverse=True)[1]
    # Counting is far quicker than sorting.
    found: Codes = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    return found


def one_of_each(group: Codes) -> Codes:
    """The place of each group's last member."""
    found = np.zeros(group.max(initial=-1) + 1, np.intp)
    np.maximum.at(found, group, np.arange(len(group)))
    return found


def load_episodes(
    views: "Views",
    only: Mapping[str, Sequence[str]] | None = None,
    scorer: str | None = None,
    tags: Sequence[str] = (),
) -> Episodes:
    """`only` gives the values that some columns may have. Each tag becomes a column, `tag:NAME`."""
    parameters: dict[str, object] = {"scorer": scorer} if scorer else {}
    selected = [_COLUMNS]
    for number, tag in enumerate(tags):
        parameters[f"tag{number}"] = tag
        selected.append(f"coalesce(tags[$tag{number}], '')")
    conditions = ["flag IS NULL"]
    for name, allowed in (only or {}).items():
        parameters[name] = list(allowed)
        conditions.append(f'list_contains(${name}, "{name}")')
    source = f"(FROM {_BY_SCORER if scorer else '_judged'} {_WITH_LATER_COLUMNS})"
    query = f"SELECT {', '.join(selected)} FROM {source} WHERE {' AND '.join(conditions)}"
    with views.query_errors():
        table = views.sql(query, parameters or None).to_arrow_table()
    labels = [*table.column_names[: table.num_columns - len(tags)], *(f"tag:{tag}" for tag in tags)]
    order = np.argsort(table["first_seq"].to_numpy())
    columns, names = {}, {}
    for label, column in zip(labels, table.columns, strict=True):
        if pa.types.is_string(column.type):
            encoded = column.dictionary_encode().combine_chunks()
            texts = encoded.dictionary.to_pylist()
            names[label] = sorted(texts)
            places = np.argsort(sorted(range(len(texts)), key=texts.__getitem__)).astype(np.int32)
            columns[label] = places[encoded.indices.to_numpy()[order]]
        else:
            columns[label] = column.to_numpy()[order]
    return Episodes(columns, names)


def tagged(episodes: Episodes, tag: str, value: str) -> Episodes:
    """An episode that lacks the tag, as one that errored may, takes it from the others of its task."""
    has_it = episodes.among(f"tag:{tag}", value)
    task = numbered(episodes["family"], episodes["task"])
    return episodes.where(has_it | (episodes.among(f"tag:{tag}", "") & np.isin(task, task[has_it])))
