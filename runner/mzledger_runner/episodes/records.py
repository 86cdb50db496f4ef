"""Reads episodes back from the ledger without DuckDB, whose views are slow to bind."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from mzledger.events import EPISODE_KEY, Outcome, outcome_of
from mzledger.harness import Reader
from mzledger.heldout import opened
from mzledger.plans import Cell
from mzledger_runner.episodes.assignment import NO_SAMPLE

Row = dict[str, Any]

_KEY = (*EPISODE_KEY, "fixture_digest", "commit")
_FINISH = ("ended_by", "iterations", "completion_tokens", "reasoning_tokens", "artefacts")
_SCORE = ("scorer", "facts", "passed", "broke")


@dataclass
class EpisodeRecord:
    key: Row
    first_seq: int
    start: int | None = None
    """The seq of its start. `iterations` holds seqs too."""
    iterations: list[int] = field(default_factory=list)
    last_clean: bool | None = None
    finish: Row | None = None
    scores: list[Row] = field(default_factory=list)
    costs: list[float | None] = field(default_factory=list)
    """Of each iteration, unless the finish gives the whole."""
    sample: str | None = None
    """As its assignment had it."""

    @property
    def cell(self) -> Cell:
        return Cell(*(self.key[name] for name in Cell._fields))

    @property
    def ended_by(self) -> str | None:
        return self.finish["ended_by"] if self.finish else None

    @property
    def has_ended(self) -> bool:
        return self.finish is not None or bool(self.scores)

    @property
    def is_settled(self) -> bool:
        """One that had no sample never ends, and has nothing to resume."""
        return self.has_ended or self.sample == NO_SAMPLE

    @property
    def outcome(self) -> Outcome:
        """The runner records the headline score first."""
        score = self.scores[0] if self.scores else None
        return outcome_of(self.ended_by, score, iterations=len(self.iterations), last_clean=self.last_clean)


@dataclass
class RunRecord:
    plan: str | None
    dirty: bool | None
    resolution: str
    closed: bool = False


def declared_runs(ledger: Reader) -> dict[str, RunRecord]:
    """By name, oldest first."""
    runs: dict[str, RunRecord] = {}
    for row in ledger.select(("run", "plan", "dirty", "resolution"), "kind", ("run", "close")):
        if row["kind"] == "run":
            runs[row["run"]] = RunRecord(row.get("plan"), row.get("dirty"), row["resolution"])
        elif row["run"] in runs:
            runs[row["run"]].closed = True
    return runs


def recorded_episodes(ledger: Reader, runs: Collection[str]) -> list[EpisodeRecord]:
    """Oldest first."""
    episodes: dict[tuple[object, ...], EpisodeRecord] = {}
    for row in ledger.select((*_KEY, "clean", "cost_usd", "extra", *_FINISH, *_SCORE), "run", runs):
        if row["kind"] not in ("start", "iteration", "finish", "score"):
            continue
        key = {name: row[name] for name in _KEY}
        episode = episodes.setdefault(tuple(key.values()), EpisodeRecord(key, row["seq"]))
        match row["kind"]:
            case "start":
                episode.start = row["seq"]
                episode.sample = json.loads(row.get("extra", "{}")).get("sample")
            case "iteration":
                episode.iterations.append(row["seq"])
                episode.last_clean = row.get("clean")
                episode.costs.append(row.get("cost_usd"))
            case "finish":
                episode.finish = row
                episode.costs = episode.costs if row.get("cost_usd") is None else [row["cost_usd"]]
            case _:
                episode.scores.append(row)
    return list(episodes.values())


def whole_rows(ledger: Reader, seqs: Iterable[int]) -> list[Row]:
    """Events with their artefacts, and with what the vault keeps of them."""
    rows = [row for seq in seqs for row in ledger.events(seq, seq, contents=True)]
    return list(opened(ledger, rows)) if any("sealed" in row for row in rows) else rows
