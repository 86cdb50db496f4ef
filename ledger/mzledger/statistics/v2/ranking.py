"""A family's entries, scored on the same tasks, with the ranks that paired tests leave open.

- The tasks are those that at least a quarter of the entries ran, each at the digest that most of them ran.
- An entry's score is its mean over those tasks. A missing result is a failure, and rulings apply only if
  that does not raise the score.
- Every pair is tested, with Holm's correction. An entry ranks below all that beat it, and above all it beats.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mzledger.progress import Progress, no_progress
from mzledger.statistics.v2.arithmetic import Numbers, average, critical_t, total
from mzledger.statistics.v2.episode_columns import UNRECORDED, Episodes, load_episodes
from mzledger.statistics.v2.paired import MOST_FLIPPED, Samples, fewest_tasks, holm, p_values
from mzledger.statistics.v2.score_grid import Grid, grid_of
from mzledger.statistics.v2.task_scores import Metric, metric_for

if TYPE_CHECKING:
    from mzledger.statistics.results import Verdict
    from mzledger.views.session import Views

ALPHA = 0.05
LEAST_COVERAGE = 0.75
MOST_TESTED = 500
"""Entries. Pairs grow with their square, so past this many ranks get no range."""
_TIGHT_ALPHA = 0.045
_CELLS_AT_A_TIME = 250_000
_Z = 1.959963984540054
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Entry:
    family: str
    model: str
    arm: str | None
    config: str | None
    """Both are None where arms are rolled up."""
    commit: str
    tasks: int
    """Those of the leaderboard's tasks on which it has a result."""
    score: float | None
    low: float | None
    high: float | None
    rank: int | None
    rank_low: int | None
    rank_high: int | None
    """The best and the worst rank that the tests leave open."""
    metric: str
    coverage: float
    judged_score: float | None
    """The mean over only the results that it has, with rulings applied."""
    episodes: int
    missing: int
    """Episodes with no result, which count as failures."""
    ruled_out: int
    other_digest: int
    """Tasks that it ran only with other content."""
    paired_by_name: int
    cost_usd: float | None
    cost_n: int
    """The mean of an episode, and the episodes whose cost is known."""
    frontier: bool
    """No ranked entry scores as much for less, or more for as little. Every episode's cost must be known."""
    tokens: float | None
    date: datetime | None
    superseded: bool
    """Its model and arm have results at a newer commit."""
    scorer: str
    runs: list[str]


@dataclass(frozen=True)
class Ranking:
    entries: list[Entry]
    """Best first, and then the unranked. The grid's rows are in the same order."""
    grid: Grid
    tokens: str
    """The metric that `Entry.tokens` holds."""
    p_value: Numbers | None
    """Of each pair of ranked entries, in the order of `numpy.triu_indices`. None if no test could reject."""


def ranked(
    episodes: Episodes,
    metric: Metric,
    withdrawn: Collection[str] = (),
    *,
    over_arms: bool = False,
    least_coverage: float = LEAST_COVERAGE,
    progress: Progress = no_progress,
) -> Ranking:
    """The episodes are of one family. `withdrawn` names tasks that a ruling excluded in every run."""
    grid = grid_of(episodes, metric, withdrawn, over_arms)
    # Rounded, so that equal scores tie however their fractions were summed.
    sums = total(grid.samples.mean)
    scores = np.array([float(f"{each / max(1, len(grid.tasks)):.12g}") for each in sums])
    is_ranked = (grid.coverage >= least_coverage) & (grid.coverage > 0)
    order = np.lexsort((-scores, grid.coverage == 0, ~is_ranked))
    grid, scores, count = grid.reordered(order), scores[order], int(is_ranked.sum())
    pairs = count * (count - 1) // 2
    p_value = None
    if 1 < count <= MOST_TESTED and len(grid.tasks) >= fewest_tasks(ALPHA / pairs):
        p_value = all_p_values(Samples(*(part[:count] for part in grid.samples)), progress)
    best, worst = open_ranks(count, len(grid.tasks), p_value)
    lows, highs = _intervals(grid, scores)
    tokens = metric_for("tokens", *(each for each in grid.counted if _has_tokens(each))).name
    facts = [
        _facts(whole, counted, tokens, over_arms)
        for whole, counted in zip(grid.entries, grid.counted, strict=True)
    ]
    costs = np.array(
        [each["cost_usd"] if each["cost_n"] == each["episodes"] else None for each in facts[:count]], float
    )
    superseded = _superseded(grid.entries, over_arms)
    entries = []
    for place, fields in enumerate(facts):
        has_score, has_range = grid.coverage[place] > 0, place < count <= MOST_TESTED
        entries.append(
            Entry(
                tasks=int(grid.has_result[place].sum()),
                score=float(scores[place]) if has_score else None,
                low=_number(lows[place]) if has_score else None,
                high=_number(highs[place]) if has_score else None,
                rank=1 + int((scores[:count] > scores[place]).sum()) if place < count else None,
                rank_low=int(best[place]) if has_range else None,
                rank_high=int(worst[place]) if has_range else None,
                metric=metric.name,
                frontier=place < count and _is_on_frontier(place, scores[:count], costs),
                superseded=superseded[place],
                **fields,
                **grid.figures(place),
            )
        )
    return Ranking(entries, grid, tokens, p_value)


def all_p_values(samples: Samples, progress: Progress = no_progress) -> Numbers:
    """From samples by [entry, task]."""
    return np.concatenate([p_values(a, b) for a, b in all_pairs(samples, progress)])


def all_pairs(samples: Samples, progress: Progress = no_progress) -> Iterator[tuple[Samples, Samples]]:
    """A block of pairs at a time, in the order of `numpy.triu_indices`."""
    entries, tasks = samples.mean.shape
    ahead, behind = np.triu_indices(entries, 1)
    step = max(1, _CELLS_AT_A_TIME // tasks)
    for done in range(0, len(ahead), step):
        progress("testing pairs", done, len(ahead))
        a, b = (Samples(*(part[side[done : done + step]] for part in samples)) for side in (ahead, behind))
        yield a, b


def open_ranks(count: int, tasks: int, p_value: Numbers | None) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The best and worst rank of each entry, where entries are in order of score."""
    ahead, behind = np.triu_indices(count if p_value is not None else 0, 1)
    adjusted = holm(p_value if p_value is not None else [])
    # On results of 0 or 1, the t test rejects a little more often than its level. Holm's correction has that
    # much to spare, unless only a few separate pairs are tied.
    is_tight = tasks > MOST_FLIPPED and np.count_nonzero(adjusted >= ALPHA) < count
    differs = adjusted < (_TIGHT_ALPHA if is_tight else ALPHA)
    beaten_by, beats = (np.bincount(side[differs], minlength=count) for side in (behind, ahead))
    return 1 + beaten_by, count - beats


def _intervals(grid: Grid, scores: Numbers) -> tuple[Numbers, Numbers]:
    """Wilson's on the effective sample size, as in `suites`. Unbounded values get the t interval."""
    if (tasks := len(grid.tasks)) < 2:
        return np.full(len(scores), np.nan), np.full(len(scores), np.nan)
    variance = total(np.square(grid.samples.mean - scores[:, None])) / tasks / (tasks - 1)
    t = critical_t(ALPHA, tasks - 1)
    if not grid.bounded:
        margin = np.where(variance > 1e-24 * scores * scores, t * np.sqrt(variance), np.nan)
        return scores - margin, scores + margin
    most = tasks * tasks / total(1 / grid.samples.size)
    size = np.minimum(most, scores * (1 - scores) / np.maximum(variance, 1e-30)) * (_Z / t) * (_Z / t)
    size = np.maximum(tasks, size)
    centre = scores * size + _Z * _Z / 2
    margin = _Z * np.sqrt(scores * (1 - scores) * size + _Z * _Z / 4)
    low, high = (centre - margin) / (size + _Z * _Z), (centre + margin) / (size + _Z * _Z)
    return np.where(scores > 0, low, 0), np.where(scores < 1, high, 1)


def _has_tokens(episodes: Episodes) -> bool:
    return not (np.isnan(episodes["tokens"]) & np.isnan(episodes["api_tokens"])).all()


def _facts(whole: Episodes, counted: Episodes, tokens: str, over_arms: bool) -> dict[str, Any]:
    costs, used = (counted[name][~np.isnan(counted[name])] for name in ("cost", tokens))
    moments = whole["moment"][whole["dated"]]
    return {
        **{name: whole.first(name) for name in ("family", "model", "commit")},
        **{name: None if over_arms else whole.first(name) for name in ("arm", "config")},
        "episodes": len(counted),
        "cost_usd": float(average(costs)) if len(costs) else None,
        "cost_n": len(costs),
        "tokens": float(average(used)) if len(used) else None,
        "date": _EPOCH + timedelta(microseconds=int(moments.max())) if len(moments) else None,
        "scorer": ", ".join(whole.distinct("scorer")),
        "runs": whole.distinct("run"),
    }


def _is_on_frontier(place: int, scores: Numbers, costs: Numbers) -> bool:
    as_good = (scores >= scores[place]) & (costs <= costs[place])
    return bool(as_good.any() and not (as_good & ((scores > scores[place]) | (costs < costs[place]))).any())


def _superseded(entries: Sequence[Episodes], over_arms: bool) -> list[bool]:
    keys = [(each.first("model"), over_arms or each.first("arm")) for each in entries]
    newest: dict[object, tuple[int, int, str]] = {}
    for key, each in zip(keys, entries, strict=True):
        if each.first("commit") != UNRECORDED:
            recency = (each["moment"].max(), each["first_seq"].max(), each.first("commit"))
            newest[key] = max(recency, newest.get(key, recency))
    return [
        each.first("commit") != UNRECORDED and each.first("commit") != newest[key][2]
        for key, each in zip(keys, entries, strict=True)
    ]


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def task_rulings(views: "Views") -> list[dict[str, Any]]:
    """The rulings that cover all of a task, in every run, oldest first."""
    return views.rows(
        "SELECT family, task, action FROM events WHERE kind = 'ruling' AND action <> 'annotate' "
        "AND coalesce(run, arm, model, config) IS NULL AND coalesce(seed, attempt) IS NULL ORDER BY seq"
    )


def withdrawn_in(family: Episodes, rulings: Sequence[dict[str, Any]]) -> set[str]:
    newest = {
        each["task"]: each["action"] for each in rulings if each["family"] in (None, family.first("family"))
    }
    return {task for task, action in newest.items() if action == "exclude"}


def leaderboard_table(views: "Views", verdicts: "Sequence[Verdict]") -> list[dict[str, Any]]:
    """Every family's entries, by its default metric."""
    rulings = task_rulings(views)
    return [
        asdict(entry)
        for family in load_episodes(views).split("family")
        for entry in ranked(family, metric_for(None, family), withdrawn_in(family, rulings)).entries
    ]
