"""What the words mean, and what no figure here can say."""

from collections.abc import Iterator

from mzledger.site.blocks import PageBlock, Terms
from mzledger.text.blocks import Bullets, Heading
from mzledger.text.escape import counted
from mzledger.views.session import Views

TERMS = [
    ("entry", "A model, arm, config and commit, with all its citable runs joined."),
    ("family", "A set of tasks that are scored together, such as one benchmark."),
    (
        "could be",
        "The best and worst rank that paired tests leave open, with 95% confidence for all entries.",
    ),
    ("pass rate", "The mean over tasks of the share of episodes that worked, with its 95% interval."),
    ("cost", "US dollars: on a leaderboard the mean of an episode, and elsewhere the total of n episodes."),
    ("config", "A name or hash for the settings that an arm ran with."),
    ("arm", "The language, tool or method under test."),
    (
        "episode",
        "One sample: a model on one task, with one arm and one seed. It may take several iterations.",
    ),
    ("iteration", "One round of an episode: a candidate, and what the arm's check said of it."),
    ("attempt", "An episode's number among the retries of its task, arm, model and seed."),
    ("clean", "The candidate passed the arm's own check, such as its compiler. That does not say it works."),
    ("fact", "One thing that must hold of a candidate, checked by a scorer."),
    (
        "works",
        "Working episodes, out of those that worked, disagreed or broke. Brackets hold a 95% interval.",
    ),
    ("checks passed", "Facts that held, out of those that were checked. An episode that broke may add none."),
    ("working", "Every fact held."),
    ("disagreed", "The candidate ran, and at least one fact failed."),
    ("broke", "It was never clean, ran out of context, or never booted. An unfinished episode counts here."),
    ("defective", "Clean, scored and not working."),
    (
        "left out",
        "Unscored, unreachable, not run, a harness error or ruled out. It is shown beside its rate.",
    ),
    ("95% interval", "The rates that are compatible with the samples. Few samples give a wide one."),
    (
        "citable",
        "From a run that states its resolution, is not a smoke test, and had no uncommitted changes.",
    ),
    (
        "resolution",
        "What a run is sized for: smoke tests the harness, coarse finds large gaps, fine small ones.",
    ),
    ("digest", "A hash of a task's content. Episodes with different digests are never pooled."),
    (
        "superseded",
        "A newer citable episode of the task has another commit or digest. The row is still shown.",
    ),
    ("plan", "What will be run and how it will be judged, registered before the first episode."),
    ("flips for", "The entries that both passed and failed the task, on different seeds."),
    ("subject", "The arm that a plan tests. Its other arms are the incumbents."),
    ("bar", "The best incumbent's mean, which the subject must beat. Lower is better on every metric."),
    (
        "correlation",
        "Between entries' results on a task and on the other tasks. Below 0, weak ones do better.",
    ),
    (
        "ruling",
        "A dated decision, with an author and a reason, to exclude or annotate episodes. It deletes nothing.",
    ),
    ("sealed", "A held-out task. Its numbers are public, and its text and candidates are not."),
    ("checkpoint", "The ledger's size and the root of its hash tree. Changing any event changes the root."),
]

_ALWAYS = [
    "Runs that nobody recorded. A checkpoint shows that nothing was changed or removed since it was taken, "
    "not that everything was appended.",
    "Whether the harness told the truth. Verifying checks the records and the sums, and runs no candidate.",
    "How the arms would do on other tasks, models or budgets, or whether a model had seen these tasks.",
    "That two arms are alike. Overlap shows only that these samples cannot tell them apart.",
    "Qualities that no fact checks, such as how readable, fast or safe the code is.",
]


def glossary(_: Views) -> Iterator[PageBlock]:
    yield Heading("Glossary")
    yield Terms(TERMS)


def limits(views: Views) -> Iterator[PageBlock]:
    [found] = views.rows("FROM _site_limits")
    particular = [
        found["unplanned"]
        and "Whether the question was fixed before the answer was known, for "
        f"{counted(found['unplanned'], 'citable run')} with no registered plan.",
        found["unrecorded"]
        and f"Which version was tested in {counted(found['unrecorded'], 'episode')} whose source "
        "records no commit or no digest. These pool with no other run.",
        found["sealed"]
        and f"The text, candidates and failed facts of {counted(found['sealed'], 'sealed task')}.",
    ]
    yield Heading("What this page cannot show")
    yield Bullets([*filter(None, particular), *_ALWAYS])
