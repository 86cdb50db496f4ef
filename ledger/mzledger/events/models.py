"""The kinds of event. Each field's docstring is its description in `mzledger schema`."""

from typing import Annotated, Literal

from pydantic import Field

from mzledger.events.fields import (
    Artefacts,
    Count,
    Dollars,
    JsonObject,
    Moment,
    Name,
    Ordinal,
    Seed,
    Strict,
    Tags,
    Text,
    Texts,
    Value,
    Word,
)

DEFAULT = "default"

Resolution = Literal["smoke", "coarse", "fine", "unstated"]
EndedBy = Literal["clean", "budget", "context", "unreachable", "harness_error"]


class Event(Strict):
    """What any event may carry."""

    occurred_at: Moment | None = None
    """When it happened, with a time zone. The ledger adds `recorded_at` by its own clock."""
    extra: JsonObject | None = None
    """Anything else worth keeping. No figure is derived from it."""
    artefacts: Artefacts | None = None
    """Files by name, such as `prompt`, `reply`, `candidate` and `diagnostics`."""


class Run(Event):
    """A run opened."""

    kind: Literal["run"] = "run"
    run: Name
    """The run's name, unique in the ledger."""
    resolution: Resolution
    """What the run is meant to resolve. Smoke and unstated runs are in no aggregate."""
    dirty: bool | None = None
    """Whether the work tree had uncommitted changes. Dirty runs are in no aggregate."""
    plan: Name | None = None
    """The registered plan that the run carries out."""
    planned: Count | None = None
    """How many episodes the run set out to do."""
    retrospective: bool | None = None
    """True if the results were known before the run was recorded, as in an import."""
    source: Name | None = None
    """The format that the run was imported from."""
    source_digest: Name | None = None
    """A digest of the imported results. No two runs may share one, so that nothing counts twice."""
    sealed: Name | None = None
    """With held-out tasks: the commitment to the part of this event that is kept private."""


class EpisodeEvent(Event):
    """The fields that say which episode an event belongs to."""

    run: Name
    """The run that the episode belongs to."""
    family: Name = DEFAULT
    """The family of tasks. Families are never pooled."""
    task: Name
    """The task's name."""
    fixture_digest: Name
    """A digest of the task's content, or `unrecorded:<run>`."""
    commit: Name
    """The commit under test, or `unrecorded:<run>`."""
    arm: Name
    """The language or method under test."""
    model: Name
    """The model that wrote the candidate."""
    config: Name = DEFAULT
    """A label or digest of what the arm is given on every task: budget, sampling, guide and pins."""
    seed: Seed
    """The sampling seed, or the number of the repeat."""
    attempt: Ordinal = 1
    """Above 1 when the same cell is tried again."""
    sealed: Name | None = None
    """For a held-out task: the commitment to the part of this event that is kept private."""


class Start(EpisodeEvent):
    """An episode is about to call the model."""

    kind: Literal["start"] = "start"
    settings: JsonObject | None = None
    """Budget, sampling, guide digest and pins. Reports disclose what differs between arms."""
    tags: Tags | None = None
    """Labels to slice by, such as `difficulty`. An episode has those of its start, finish and score."""


class WithUsage(EpisodeEvent):
    """Token usage as the server reported it, kept apart from transcript tokens."""

    prompt_tokens: Count | None = None
    """Tokens that the server read, history that was sent again included."""
    completion_tokens: Count | None = None
    """Tokens that the server wrote, reasoning included."""
    reasoning_tokens: Count | None = None
    """The part of `completion_tokens` that was reasoning."""
    cached_tokens: Count | None = None
    """The part of `prompt_tokens` that the server read from its cache."""
    cost_usd: Dollars | None = None
    """What it cost, in US dollars. Leave it out if it is unknown: 0 means free."""


class Iteration(WithUsage):
    """One candidate, and its check."""

    kind: Literal["iteration"] = "iteration"
    iteration: Ordinal
    """Its place in the episode, from 1."""
    clean: bool | None
    """Whether the arm's check passed. Null where there is no check step."""
    generate_ms: Count | None = None
    """Milliseconds that the model took."""
    check_ms: Count | None = None
    """Milliseconds that the check took."""
    reason: Text | None = None
    """Why it failed, when not through the check: a reply with no code block, say."""


class Finish(WithUsage):
    """The episode ended. Usage here is the episode's total."""

    kind: Literal["finish"] = "finish"
    ended_by: EndedBy
    """What ended it."""
    tokens: Count | None = None
    """Transcript tokens: prompt, candidates and feedback, each counted once."""
    iterations: Count | None = None
    """How many iterations it took, for a runner that does not record each."""
    reason: Text | None = None
    """The detail behind `ended_by`."""
    duration_ms: Count | None = None
    """Milliseconds that the whole episode took."""
    limit_hit: Word | None = None
    """A limit that cut it short, in one lower-case word: `time`, `token`, `message` or `cost`, say."""
    tags: Tags | None = None
    """Labels to slice by, such as `difficulty`. An episode has those of its start, finish and score."""


class Score(EpisodeEvent):
    """The oracle judged the episode. It needs `facts` and `passed`, or `broke`, `value` or `reason`."""

    kind: Literal["score"] = "score"
    scorer: Name = DEFAULT
    """Who judged. The first stays the headline, and later ones appear beside it."""
    facts: Count | None = None
    """How many facts were checked."""
    passed: Count | None = None
    """How many of them held."""
    broke: bool = False
    """True if the candidate never booted, or died while it was judged."""
    failed: Texts | None = None
    """The names of facts that did not hold."""
    value: Value | None = None
    """A graded score. NaN and the infinities are kept, and never averaged."""
    reason: Text | None = None
    """Why it broke, or why it could not be judged."""
    duration_ms: Count | None = None
    """Milliseconds that the whole episode took, if no finish says so. The headline score's counts."""
    limit_hit: Word | None = None
    """A limit that cut the episode short, if no finish names one. The headline score's counts."""
    tags: Tags | None = None
    """Labels to slice by, such as `difficulty`. An episode has those of its start, finish and score."""


class Close(Event):
    """The run ended. From here on it takes only rescores and rulings."""

    kind: Literal["close"] = "close"
    run: Name
    """The run that ended."""
    status: Literal["completed", "aborted"]
    """Whether it did all that it set out to."""
    reason: Text | None = None
    """Why it was aborted."""
    sealed: Name | None = None
    """With held-out tasks: the commitment to the part of this event that is kept private."""


class Ruling(Event):
    """A dated decision about the episodes that match every field given, and that are recorded by then."""

    kind: Literal["ruling"] = "ruling"
    action: Literal["exclude", "annotate", "reinstate"]
    """`exclude` takes the episodes out of the aggregates, and `reinstate` puts them back."""
    author: Name
    """Who decided."""
    reason: Text
    """Why."""
    run: Name | None = None
    """The run that the ruling is about. Leave it out to rule on a `task` in every run."""
    family: Name | None = None
    """Only this family."""
    task: Name | None = None
    """Only this task."""
    arm: Name | None = None
    """Only this arm."""
    model: Name | None = None
    """Only this model."""
    config: Name | None = None
    """Only this config."""
    seed: Seed | None = None
    """Only this seed."""
    attempt: Ordinal | None = None
    """Only this attempt."""
    sealed: Name | None = None
    """With held-out tasks: the commitment to the part of this event that is kept private."""


class Correction(Event):
    """A run's episodes were relabelled, or the run was replaced. `mzledger correct` checks and writes it."""

    kind: Literal["correction"] = "correction"
    run: Name
    """The run that is corrected. It cannot be a planned one."""
    author: Name
    """Who corrected it."""
    reason: Text
    """Why."""
    body: JsonObject
    """`set` gives a new `model`, `arm`, `family`, `commit` or `date`. Or `replaced_by` lists new runs."""
    family: Name | None = None
    """Only episodes that were recorded with this family."""
    arm: Name | None = None
    """Only episodes that were recorded with this arm."""
    model: Name | None = None
    """Only episodes that were recorded with this model."""
    sealed: Name | None = None
    """With held-out tasks: the commitment to the part of this event that is kept private."""


class Import(Event):
    """Another harness's files were read. The artefact `files` lists their BLAKE3 digests."""

    kind: Literal["import"] = "import"
    source: Name
    """The files' format."""
    name: Name
    """The name of the file or folder, without its path."""
    imported_runs: Annotated[list[Name], Field(min_length=1)]
    """The runs that the files gave."""
    mismatches: Texts | None = None
    """Where the source's own tallies disagree with its rows."""
    sealed: Name | None = None
    """With held-out tasks: the commitment to the part of this event that is kept private."""
