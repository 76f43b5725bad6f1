"""What the routes share: a Rewriter behind the queue, with the deadline, shadow mode and the records."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from querylift.errors import ConfigError, DeadlineError
from querylift.llm.breaker import Breaker
from querylift.llm.cache import CachedLLM
from querylift.resolve.funnel import Resolve
from querylift.resolve.guard import check_rewrite
from querylift.rewriter import Rewriter
from querylift.server.decision_log import DecisionLog
from querylift.server.metrics import Metrics
from querylift.server.model_queue import ModelQueue, QueuedModel
from querylift.server.options import Options
from querylift.types import LLM, Filter, Hit, Rewrite, Status, Turn, Verdict
from querylift.waiting import abandon, until

# A Rewriter with no LLM has no deadline of its own, but every request must have one.
_USUAL_DEADLINE_MS = 10_000


@dataclass(frozen=True)
class Answer:
    """In shadow mode `rewrite` is the query as it came, and `shadow` is what it would have been."""

    rewrite: Rewrite
    shadow: Rewrite | None = None
    hits: tuple[Hit, ...] = ()

    def to_dict(self) -> dict[str, object]:
        return self.rewrite.to_dict() | ({"shadow": self.shadow.to_dict()} if self.shadow else {})


class Service:
    """A `deadline` here is a moment on `time.monotonic()`. Whatever needs the model may raise QueueFull."""

    def __init__(self, rewriter: Rewriter, options: Options) -> None:
        self.options = options
        self.draining = False
        self.metrics = Metrics()
        self.queue = ModelQueue(options.max_queue, self.metrics)
        self.deadline_ms = rewriter.parts.deadline_ms or _USUAL_DEADLINE_MS
        self.rewriter = rewriter.derive(model=QueuedModel(cast(Resolve, rewriter.parts.steps[0]).model, self.queue))
        self.breakers = _breakers(rewriter.parts.llm)
        self._llm_down = self.rewriter.derive(writer="auto") if rewriter.settings.writer == "llm" else self.rewriter
        self._log = DecisionLog(options.decision_log, self.metrics) if options.decision_log else None
        self._note_breakers()

    async def rewrite(self, query: str, history: Sequence[Turn], deadline: float) -> Answer:
        rewrite = await self._current().arewrite(query, history, deadline_ms=ms_until(deadline))
        await self._record(rewrite, history)
        if self.options.shadow:
            return Answer(Rewrite(query, query, Status.BYPASS_SHADOW, usage=rewrite.usage, ms=rewrite.ms), rewrite)
        return Answer(rewrite)

    async def search(
        self, query: str, history: Sequence[Turn], deadline: float, *, k: int, filter: Filter | None, rewrite: bool
    ) -> Answer:
        if self.rewriter.parts.searcher is None:
            raise ConfigError(
                "This service has nothing to search. Start it with --corpus PATH, or with -c and a config that has a "
                "retriever. To search your own store, call /v1/rewrite and search for its text and variants."
            )
        rewrites = rewrite and not self.options.shadow
        searching = asyncio.ensure_future(
            self._current().asearch(
                query, history, k=k, filter=filter, rewrite=rewrites, deadline_ms=ms_until(deadline)
            )
        )
        try:
            shadowed = await self.rewrite(query, history, deadline) if rewrite and self.options.shadow else None
            results = await searching
        finally:
            abandon(searching)
        if shadowed:
            return Answer(replace(shadowed.rewrite, trace=results.rewrite.trace), shadowed.shadow, results.hits)
        if rewrite:
            await self._record(results.rewrite, history)
        return Answer(results.rewrite, hits=results.hits)

    async def check(
        self, query: str, candidate: str, history: Sequence[Turn], deadline: float, *, paraphrase: bool
    ) -> Verdict:
        checking = self.queue.run(lambda: check_rewrite(query, candidate, history, paraphrase=paraphrase))
        try:
            return await until(deadline, checking)
        except TimeoutError:
            raise DeadlineError("The deadline passed before the guard could run. Try again.") from None

    def _current(self) -> Rewriter:
        """While no LLM is being asked, the built-in model writes, even if the settings leave that to the LLM."""
        return self._llm_down if all(breaker.resting for breaker in self.breakers.values()) else self.rewriter

    async def _record(self, rewrite: Rewrite, history: Sequence[Turn]) -> None:
        self.metrics.observe(rewrite)
        self._note_breakers()
        if self._log:
            await self._log.add(rewrite, history, shadow=self.options.shadow)

    def _note_breakers(self) -> None:
        for name, breaker in self.breakers.items():
            self.metrics.breaker_open.labels(name).set(breaker.state == "open")


def ms_until(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic()) * 1000


def _breakers(llm: LLM | None) -> dict[str, Breaker]:
    first = llm.llm if isinstance(llm, CachedLLM) else llm
    if not isinstance(first, Breaker):
        return {}
    return {"first": first} | ({"fallback": first.fallback} if first.fallback else {})
