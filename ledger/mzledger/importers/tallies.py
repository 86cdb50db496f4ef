"""What an import came to, and whether that is what the source states."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from mzledger.events.outcomes import IN_THE_RATE, outcome_of
from mzledger.importers.samples import Mark, Sample, ScorerTotals
from mzledger.text.escape import counted

_MOST_SCORERS_NAMED = 4
_ROUNDING = 5e-4


class Tally:
    """For the line that `import` prints. It covers flagged runs too, which no aggregate does."""

    def __init__(self) -> None:
        self._episodes = 0
        self._kinds: Counter[tuple[Any, ...]] = Counter()
        """Samples are alike far more often than not, so each kind is judged once."""

    def add(self, sample: Sample, marks: Sequence[Mark]) -> None:
        self._episodes += 1
        if not marks:
            self._kinds[sample.ended_by, sample.iterations, None, None, None, None, False, True] += 1
        for mark in marks:
            is_graded = mark.value is not None and math.isfinite(mark.value)
            self._kinds[sample.ended_by, 0, *mark[:3], mark.broke, is_graded, mark is marks[0]] += 1

    def sentence(self, run: str, dirty: bool | None, resolution: str) -> str:
        by_scorer, unjudged = defaultdict[str, Counter[str]](Counter), Counter[str]()
        for (ended_by, steps, scorer, facts, passed, broke, is_graded, is_first), n in self._kinds.items():
            score = None if scorer is None else {"facts": facts, "passed": passed or 0, "broke": broke}
            outcome = outcome_of(ended_by, score, iterations=(steps or 0) if ended_by else 0)
            if score and outcome in IN_THE_RATE:
                by_scorer[scorer][outcome] += n
            elif is_first:
                unjudged["with only a graded value" if is_graded else outcome] += n
        rates = [
            f"{outcomes['working']:,} of {outcomes.total() + unjudged['broke']:,} pass {scorer}"
            for scorer, outcomes in by_scorer.items()
        ] or ([f"{unjudged['broke']:,} broke"] if unjudged["broke"] else [])
        return _sentence(run, self._episodes, rates[:_MOST_SCORERS_NAMED], unjudged, dirty, resolution)


def outcomes_sentence(run: str, outcomes: Counter[str], dirty: bool | None, resolution: str) -> str:
    """The same line, for a source that has the ledger's own outcomes."""
    n = sum(outcomes[name] for name in IN_THE_RATE)
    rate = [f"{outcomes['working']:,} of {n:,} work"] if n else []
    return _sentence(run, outcomes.total(), rate, outcomes, dirty, resolution)


def _sentence(
    run: str, episodes: int, rates: list[str], outcomes: Counter[str], dirty: bool | None, resolution: str
) -> str:
    left_out = [f"{n:,} {name.replace('_', ' ')}" for name, n in outcomes.items() if name not in IN_THE_RATE]
    flag = "dirty" if dirty else resolution if resolution in ("smoke", "unstated") else None
    return f"{run}: {'; '.join([counted(episodes, 'episode'), *rates, *left_out])}." + (
        f" It is {flag}, so it is listed and in no aggregate." if flag else ""
    )


def count_mismatch(place: str, stated: int | None, found: int, noun: str) -> list[str]:
    if stated is None or stated == found:
        return []
    return [f"{place} states {counted(stated, noun)}, and holds {found:,}"]


def mean_mismatch(place: str, name: str, stated: object, scale: ScorerTotals | None) -> list[str]:
    if not isinstance(stated, int | float) or scale is None or not scale.count:
        return []
    if math.isclose(stated, scale.mean, rel_tol=_ROUNDING, abs_tol=1e-6):
        return []
    found = f"{scale.total:,.10g}/{scale.count:,} = {scale.mean:.4g}"
    return [f"{place} states {name} {stated:.4g}, and its samples give {found}"]
