"""One run: the originals go first, then their variants, a few at a time."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from querylift.augment.probe.cases import Case, Wording
from querylift.augment.probe.checks import Checker
from querylift.augment.probe.replies import Response
from querylift.augment.probe.results import Attempt, Outcome, Probed
from querylift.augment.probe.targets import Target
from querylift.errors import DeadlineError, ModelError, RetrievalError
from querylift.llm.replies import sameness
from querylift.text.messages import clipped
from querylift.waiting import describe, map_concurrently, ms_since, until

T = TypeVar("T")
R = TypeVar("R")

_GIVE_UP_AFTER = 10
_SUSPECT_SAME_REPLIES = 3
_LONGEST_KEPT = 2_000


@dataclass(frozen=True)
class _Baseline:
    """How an original fared. `response` is None if it gave nothing that its variants can be held to."""

    case: Case
    attempt: Attempt
    response: Response | None = None
    checks: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Run:
    target: Target
    checker: Checker
    read: Callable[[object], Response]
    timeout_s: float
    concurrency: int
    on_progress: Callable[[], object]
    _verdicts: int = field(default=0, init=False)
    _failures: int = field(default=0, init=False)

    async def probe(self, cases: Sequence[Case]) -> tuple[Probed, ...]:
        baselines = _without_canned_reply(await self._each(self._original, cases))
        pairs = [(baseline, wording) for baseline in baselines for wording in baseline.case.variants]
        attempts = iter(await self._each(lambda pair: self._variant(*pair), pairs))
        return tuple(
            Probed(one.case, one.checks, one.attempt, tuple(next(attempts) for _ in one.case.variants))
            for one in baselines
        )

    async def _each(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        return await map_concurrently(work, items, at_once=self.concurrency, on_done=self.on_progress)

    async def _original(self, case: Case) -> _Baseline:
        if isinstance(sent := await self._send(case.original), Attempt):
            return _Baseline(case, sent)
        response, ms = sent
        try:
            checks = self.checker.choose(case, response)
        except RetrievalError as error:
            return _Baseline(case, self._record(case.original, "unchecked", str(error), response, ms))
        self.checker.remember(case, response)
        attempt = await self._check(case, checks, case.original, response, response, ms)
        return _Baseline(case, attempt, response, checks)

    async def _variant(self, baseline: _Baseline, wording: Wording) -> Attempt:
        if baseline.response is None or not baseline.attempt.judged:
            return Attempt(wording, "unchecked", "Not sent, since its original got no verdict.")
        if isinstance(sent := await self._send(wording), Attempt):
            return sent
        response, ms = sent
        return await self._check(baseline.case, baseline.checks, wording, response, baseline.response, ms)

    async def _send(self, wording: Wording) -> tuple[Response, float] | Attempt:
        """The response and the time it took, or else the failed attempt."""
        if self._failures >= _GIVE_UP_AFTER and not self._verdicts:
            return Attempt(wording, "unchecked", f"Not sent, since the first {_GIVE_UP_AFTER} calls got no verdict.")
        history = [asdict(turn) for turn in wording.history]
        started, deadline = time.perf_counter(), time.monotonic() + self.timeout_s
        try:
            reply = await until(deadline, self.target.ask(wording.query, [*history]))
            return self.read(reply), ms_since(started)
        except (TimeoutError, DeadlineError) as error:
            reason = f"No answer in {self.timeout_s:g} s." if time.monotonic() >= deadline else describe(error)
            return self._record(wording, "timeout", reason, Response(), ms_since(started))
        except Exception as error:
            return self._record(wording, "error", describe(error), Response(), ms_since(started))

    async def _check(
        self, case: Case, checks: Sequence[str], wording: Wording, response: Response, original: Response, ms: float
    ) -> Attempt:
        try:
            fault = await self.checker.fault(case, checks, wording.query, response, original)
        except ModelError as error:
            return self._record(wording, "unchecked", f"The judge failed: {error}", response, ms)
        return self._record(wording, "wrong" if fault else "right", fault or "", response, ms)

    def _record(self, wording: Wording, outcome: Outcome, reason: str, response: Response, ms: float) -> Attempt:
        def kept(text: str) -> str:
            return clipped(self.target.redact(text).encode(errors="replace").decode(), _LONGEST_KEPT)

        attempt = Attempt(wording, outcome, kept(reason), kept(response.text), tuple(map(kept, response.ids or ())), ms)
        self._verdicts += attempt.judged
        self._failures += not attempt.judged
        return attempt


def _without_canned_reply(baselines: list[_Baseline]) -> list[_Baseline]:
    """A system that says "try again later" to everything agrees with itself perfectly, which must not be a pass."""
    replies = {
        one.case.query: sameness(one.response.answer.replace(one.case.query, ""))
        for one in baselines
        if one.response and one.response.answer
    }
    if len(replies) < _SUSPECT_SAME_REPLIES or len(set(replies.values())) > 1:
        return baselines
    reason = "Every question got this same answer, so agreeing with it proves nothing."
    return [
        replace(one, attempt=replace(one.attempt, outcome="unchecked", reason=reason))
        if one.checks == ("original",) and one.case.query in replies
        else one
        for one in baselines
    ]
