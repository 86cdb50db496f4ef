"""A run's outcomes and cost so far, over every call that has worked on it."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import fmean
from typing import Any, NamedTuple

from mzledger.events import OUTCOMES, OUTSIDE_FAILURES, outcome_of
from mzledger.plans import Cell
from mzledger.text import dollars
from mzledger_runner.episodes.records import EpisodeRecord

Group = tuple[str, str, str]
"""A family, an arm and a model."""


class PassRate(NamedTuple):
    mean: float
    """Over tasks, so that one with more samples weighs no more."""
    passed: int
    judged: int


@dataclass
class Summary:
    run: str
    outcomes: dict[Cell, str] = field(default_factory=dict)
    """Of each cell's last episode that has ended."""
    scores: dict[Cell, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """Of those episodes, by scorer."""
    ended_now: set[Cell] = field(default_factory=set)
    """Those that ended in this call."""
    costs: dict[Group, Decimal] = field(default_factory=dict)
    unpriced: Counter[Group] = field(default_factory=Counter)
    """Replies whose cost is unknown."""
    left: int = 0
    """Cells that are still to do, here or elsewhere."""
    stopped: str | None = None
    """Why it stopped early."""
    closed: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def so_far(cls, run: str, episodes: Iterable[EpisodeRecord]) -> "Summary":
        summary = cls(run)
        for episode in (each for each in episodes if each.key["run"] == run):
            for cost in episode.costs:
                summary.spend(episode.cell, cost)
            if episode.is_settled:
                summary.outcomes[episode.cell] = episode.outcome
                summary.scores[episode.cell] = {score["scorer"]: score for score in episode.scores}
        return summary

    def spend(self, cell: Cell, cost: float | None) -> None:
        group = (cell.family, cell.arm, cell.model)
        with self._lock:
            if cost is None:
                self.unpriced[group] += 1
            else:
                self.costs[group] = self.costs.get(group, Decimal()) + Decimal(str(cost))

    @property
    def spent(self) -> float | None:
        """The known costs, or None if none is."""
        with self._lock:
            return float(sum(self.costs.values())) if self.costs else None

    def cost_of(self, group: Group) -> float | None:
        """None unless the cost of every reply is known."""
        return float(self.costs[group]) if group in self.costs and not self.unpriced[group] else None

    @property
    def without_result(self) -> int:
        """In this call. An earlier one has reported its own."""
        return sum(self.outcomes[cell] in OUTSIDE_FAILURES for cell in self.ended_now)

    def tallies(self) -> dict[Group, Counter[str]]:
        tallies: dict[Group, Counter[str]] = {}
        for cell, outcome in sorted(self.outcomes.items()):
            tallies.setdefault((cell.family, cell.arm, cell.model), Counter())[outcome] += 1
        return tallies

    @property
    def scorers(self) -> list[str]:
        """Those that have judged an episode, the headline first."""
        named = (pair for scores in self.scores.values() for pair in scores.items())
        return list(dict.fromkeys(name for name, score in named if score.get("facts") or score.get("broke")))

    def pass_rate(self, group: Group, scorer: str) -> PassRate | None:
        """An episode that gave no candidate has failed by every scorer that its group has."""
        own = {
            cell: each for cell, each in self.scores.items() if (cell.family, cell.arm, cell.model) == group
        }
        if not any(scorer in scores for scores in own.values()):
            return None
        by_task: dict[str, list[bool]] = defaultdict(list)
        for cell, scores in own.items():
            outcome = outcome_of("clean", scores.get(scorer)) if scores else self.outcomes[cell]
            if outcome in ("working", "disagreed", "broke"):
                by_task[cell.task].append(outcome == "working")
        tasks = by_task.values()
        if not tasks:
            return None
        return PassRate(fmean(map(fmean, tasks)), sum(map(sum, tasks)), sum(map(len, tasks)))

    def in_words(self, seconds_left: float | None) -> str:
        """Such as `3 working, 1 broke; $0.12; about 4 min left`."""
        counts, spent = Counter(self.outcomes.values()), self.spent
        parts = (
            ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome]),
            spent is not None and "at least " * any(self.unpriced.values()) + dollars(spent),
            seconds_left is not None and f"about {_duration(seconds_left)} left",
        )
        return "; ".join(part for part in parts if part)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
