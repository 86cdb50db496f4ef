"""One episode's steps. Each is recorded as it happens, whoever the author is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mzledger.events import EndedBy, Outcome, outcome_of
from mzledger.plans import estimated_tokens
from mzledger_runner.arms import Files
from mzledger_runner.authors import NoTokenizerError, Reply, Request
from mzledger_runner.authors.usage import Usage
from mzledger_runner.episodes.assignment import Assignment
from mzledger_runner.episodes.executor import Executor
from mzledger_runner.episodes.iterations import AT_THE_LIMIT, CONTEXT_FULL, FILTERED, Iteration, texts_of
from mzledger_runner.episodes.journal import Journal
from mzledger_runner.episodes.privacy import publishable
from mzledger_runner.episodes.records import EpisodeRecord, whole_rows
from mzledger_runner.episodes.scores import FIRST_TRY, as_reason, first_try, score_fields
from mzledger_runner.oracle import Judgement
from mzledger_runner.tasks import prompts
from mzledger_runner.tasks.extraction import NoCandidateError
from mzledger_runner.tasks.prompts import Prompt

CountTokens = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class EpisodeResult:
    ended_by: EndedBy | None
    outcome: Outcome
    reason: str | None = None
    tokens: int | None = None
    judgement: Judgement | None = None
    """By the headline scorer."""
    scores: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Of every scorer, by its name."""


@dataclass
class Episode:
    journal: Journal
    executor: Executor
    assignment: Assignment
    key: Mapping[str, Any]
    prompt: Prompt
    iterations: list[Iteration] = field(default_factory=list)
    result: EpisodeResult | None = None
    durations: list[int | None] = field(default_factory=list)
    """The milliseconds of each iteration."""

    def start(self, author: Mapping[str, Any]) -> None:
        arm = self.assignment.arm
        # These are disclosed, and stay out of the config's digest.
        settings = self.assignment.settings | {
            "sandbox": self.executor.sandbox_name,
            "guide_size": estimated_tokens(arm.guide_text),
            "guide_budget": arm.guide_tokens,
        }
        versions = [publishable(version) for version in self.executor.versions(arm)]
        sample = {"sample": self.assignment.sample} if self.assignment.sample else {}
        self._record(
            {
                "kind": "start",
                "settings": settings,
                "tags": {"part": self.assignment.part} if self.assignment.part else None,
                "extra": {"author": dict(author), "versions": versions} | sample,
                "artefacts": {"system": self.prompt.system, "prompt": self.prompt.user},
            }
        )

    def restore(self, record: EpisodeRecord) -> None:
        """Take up where the ledger leaves off, with the prompt that was sent."""
        assert record.start is not None
        start, *iterations = whole_rows(self.journal.ledger, [record.start, *record.iterations])
        texts = texts_of(start)
        self.prompt = replace(
            self.prompt,
            system=texts.get("system", self.prompt.system),
            user=texts.get("prompt", self.prompt.user),
        )
        self.iterations = [Iteration.recorded(row, self.assignment.arm) for row in iterations]
        self.durations = list(map(_duration, iterations))

    @property
    def is_over(self) -> bool:
        return bool(self.iterations) and self.iterations[-1].feedback is None

    @property
    def _last_files(self) -> Files | None:
        return next((each.files for each in reversed(self.iterations) if each.files), None)

    def request(self) -> Request:
        assignment = self.assignment
        turns = [
            text for iteration in self.iterations for text in (iteration.reply, iteration.feedback or "")
        ]
        return Request(
            task=assignment.task,
            arm=assignment.arm,
            model=assignment.cell.model,
            seed=assignment.cell.seed,
            sampling=assignment.sampling,
            iteration=len(self.iterations) + 1,
            system=self.prompt.system,
            turns=(self.prompt.user, *turns),
            raw=self.prompt.raw,
            stop=self.prompt.stop,
            files=self._last_files,
        )

    def submit(self, reply: Reply) -> Iteration:
        """Check the reply's candidate, and record the iteration. A checker's failure ends the episode."""
        task, arm, number = self.assignment.task, self.assignment.arm, len(self.iterations) + 1
        is_last, by_agent = number >= self.assignment.iterations_allowed, bool(self.assignment.agent)
        if arm.is_pipeline or by_agent:
            # A command and its output are this machine's, not a model's words.
            command = [publishable(part) for part in reply.notes.get("command", ())]
            notes = reply.notes | {"command": command or None}
            reply = replace(reply, text=publishable(reply.text), notes=notes)
        files, reason = self._candidate(reply)
        iteration, fault = Iteration(reply.text, files, None, None, reason), None
        event: dict[str, Any] = {"kind": "iteration", "iteration": number}
        notes = dict(reply.notes)
        if reason is not None:
            again = prompts.after_unusable_reply(arm, reason, in_place=by_agent)
            iteration = replace(iteration, clean=False, feedback=again)
        elif files is not None and task.has_check(arm) and not (is_last and task.checks_by_tests):
            checked = self.executor.check(task, arm, files)
            event["check_ms"] = round(checked.seconds * 1000)
            notes |= {"check_exit": checked.exit_status, "stopped_by": checked.stopped_by}
            if checked.status == "harness_error":
                fault = as_reason(checked.diagnostics)
                iteration = replace(iteration, clean=False, reason=fault)
            else:
                feedback = (
                    None
                    if checked.clean
                    else prompts.after_errors(arm, checked.diagnostics, in_place=by_agent)
                )
                iteration = Iteration(reply.text, files, checked.clean, feedback, None, checked.diagnostics)
        if reply.stop == "context" or is_last:
            iteration = replace(iteration, feedback=None)
        event |= {
            "clean": iteration.clean,
            "reason": iteration.reason,
            "prompt_tokens": reply.prompt_tokens,
            "completion_tokens": reply.completion_tokens,
            "reasoning_tokens": reply.reasoning_tokens,
            "cached_tokens": reply.cached_tokens,
            "cost_usd": reply.cost_usd,
            "generate_ms": reply.generate_ms,
            "extra": {name: value for name, value in notes.items() if value is not None} or None,
            "artefacts": iteration.artefacts(arm)
            | ({"reasoning": reply.reasoning} if reply.reasoning else {})
            or None,
        }
        if fault is None:
            self._record(event)
        else:
            self._record(event, {"kind": "finish", "ended_by": "harness_error", "reason": fault})
            self.result = EpisodeResult("harness_error", "harness_error", fault)
        self.iterations.append(iteration)
        self.durations.append(_duration(event))
        return iteration

    def finish(
        self,
        count_tokens: CountTokens | None,
        ended_by: EndedBy | None = None,
        reason: str | None = None,
        usage: Usage | None = None,
    ) -> EpisodeResult:
        """Judge a clean candidate, and end the episode. Without `ended_by`, the last iteration decides."""
        last = self.iterations[-1] if self.iterations else None
        judgements: dict[str, Judgement] = {}
        if ended_by is None and last is not None and last.files is not None and last.clean is not False:
            task, arm = self.assignment.task, self.assignment.arm
            for scorer, judge in self.assignment.judges.items():
                known = (
                    other for each in judgements.values() for other in each.beside if other.scorer == judge
                )
                judgements[scorer] = next(known, None) or self.executor.judge(task, arm, last.files, judge)
            if task.checks_by_tests:
                judgements[FIRST_TRY] = first_try(next(iter(judgements.values())), len(self.iterations))
            ended_by = "clean"
        elif ended_by is None:
            ended_by = "context" if last is not None and last.reason == CONTEXT_FULL else "budget"
        reason = as_reason(reason) if reason else None
        tokens, uncounted = self._transcript_tokens(count_tokens, ended_by)
        finish: dict[str, Any] = {"kind": "finish", "ended_by": ended_by, "reason": reason, "tokens": tokens}
        finish["extra"] = {"tokens_uncounted": uncounted} if uncounted else None
        finish |= usage.model_dump() if usage else {}
        if self.durations and None not in self.durations:
            finish["duration_ms"] = sum(filter(None, self.durations))
        if last is not None and (last.reason or "").endswith(AT_THE_LIMIT):
            finish["limit_hit"] = "token"
        # One batch, so that no kill leaves an episode finished and unjudged, where it would not count.
        sandbox = self.executor.sandbox_name
        self._record(finish, *(score_fields(scorer, each, sandbox) for scorer, each in judgements.items()))
        headline = next(iter(judgements.values()), None)
        outcome = outcome_of(ended_by, headline.score if headline else None, iterations=len(self.iterations))
        scores = {scorer: each.score for scorer, each in judgements.items()}
        self.result = EpisodeResult(ended_by, outcome, reason, tokens, headline, scores)
        return self.result

    def _candidate(self, reply: Reply) -> tuple[Files | None, str | None]:
        """The files, and the reason if they are no answer."""
        if reply.stop == "context":
            return None, CONTEXT_FULL
        if reply.stop == "filter":
            return None, FILTERED
        if reply.files is not None:
            return reply.files, reply.failure
        try:
            return self.assignment.task.candidate_in(reply.text, self.assignment.arm, self._last_files), None
        except NoCandidateError as error:
            return None, str(error) + AT_THE_LIMIT * (reply.stop == "max_tokens")

    def _transcript_tokens(
        self, count: CountTokens | None, ended_by: EndedBy
    ) -> tuple[int | None, str | None]:
        """Prompt, candidates and feedback, once each. A reply with no candidate counts whole, never as 0."""
        if ended_by == "harness_error":
            return None, None
        if count is None:
            return None, "no tokenizer was given"
        texts = [self.prompt.system, self.prompt.user]
        for iteration in self.iterations:
            texts += [
                *(iteration.files.values() if iteration.files else [iteration.reply]),
                iteration.feedback or "",
            ]
        try:
            return count(texts), None
        except NoTokenizerError as error:
            return None, as_reason(str(error))

    def _record(self, *events: Mapping[str, Any]) -> None:
        self.journal.append(*({**self.key, **event} for event in events))


def _duration(iteration: Mapping[str, Any]) -> int | None:
    """Waits for the provider to recover, and for a stopped run to be resumed, are not the episode's."""
    generating = iteration.get("generate_ms")
    return None if generating is None else int(generating + (iteration.get("check_ms") or 0))
