"""The retrievals of one search: each runs once, all at the same time, and a failed or late one drops out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from querylift.errors import InputError, RetrievalError
from querylift.search.fusion import distinct
from querylift.types import Event, Hit
from querylift.waiting import describe, ms_since

# An LLM may have used up the deadline, and a search with no hits helps nobody. So retrievals always get a moment,
# and while none has answered, up to a second from the start of the first.
_LEAST_WAIT_S = 0.05
_FIRST_ANSWER_WAIT_S = 1.0


@dataclass
class _Retrieval:
    label: str
    started: float = field(default_factory=time.perf_counter)
    ms: float | None = None
    hits: list[Hit] | None = None
    error: Exception | None = None

    async def run(self, fetch: Callable[[], Awaitable[Sequence[Hit]]]) -> None:
        try:
            self.hits = distinct(await fetch())
        except Exception as error:
            self.error = error
        self.ms = ms_since(self.started)

    def event(self) -> Event:
        ms = ms_since(self.started) if self.ms is None else self.ms
        if self.hits is not None:
            return Event("retrieve", "found", f"{len(self.hits)} hit{'s' * (len(self.hits) != 1)} for {self.label}", ms)
        if self.error is not None:
            return Event("retrieve", "failed", f"{self.label}: {describe(self.error)}", ms)
        return Event("retrieve", "late", f"{self.label}: no answer in {ms:.0f} ms", ms)


class Retrievals:
    def __init__(self) -> None:
        self._all: dict[Any, _Retrieval] = {}
        self._tasks: dict[Any, asyncio.Task[None]] = {}

    def start(self, key: Any, label: str, fetch: Callable[[], Awaitable[Sequence[Hit]]]) -> None:
        if key not in self._all:
            self._all[key] = _Retrieval(label)
            self._tasks[key] = asyncio.create_task(self._all[key].run(fetch))

    def hits(self, key: Any) -> list[Hit] | None:
        """What a retrieval found, or None if it dropped out."""
        return self._all[key].hits if key in self._all else None

    async def wait(self, keys: Sequence[Any], seconds: float) -> list[Event]:
        """Wait for these retrievals, and say how each went. Raises if none of them answered."""
        wanted = [self._all[key] for key in keys]
        _, pending = await asyncio.wait([self._tasks[key] for key in keys], timeout=max(seconds, _LEAST_WAIT_S))
        limit = min(one.started for one in wanted) + _FIRST_ANSWER_WAIT_S
        while pending and all(one.hits is None for one in wanted) and (left := limit - time.perf_counter()) > 0:
            _, pending = await asyncio.wait(pending, timeout=left, return_when=asyncio.FIRST_COMPLETED)
        self.cancel()
        events = [one.event() for one in wanted]
        if all(one.hits is None for one in wanted):
            error = next((one.error for one in wanted if one.error), None)
            if isinstance(error, InputError):
                raise error
            cause = describe(error) if error else f"no answer in {events[0].ms:.0f} ms. Is the deadline too short?"
            raise RetrievalError(f"The search failed: {cause}") from error
        return events

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()
