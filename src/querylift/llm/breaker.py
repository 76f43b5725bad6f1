"""A circuit breaker: stop waiting for an LLM that is down, use a second one meanwhile, and notice its return."""

import asyncio
import threading
import time
from collections.abc import Sequence
from typing import Literal

from querylift.errors import ConfigError, ModelError
from querylift.llm.endpoint import RefusedError
from querylift.llm.failures import LateError, in_time
from querylift.llm.providers import close
from querylift.types import LLM, Message, Reply

# A caller's own timer may cancel the call this long before its deadline. A call that had less than this in all
# says nothing about the model.
_SLACK_S = 0.03


class FallbackReply(Reply):
    """A reply from the second LLM, which must not be cached as the first one's."""


class Breaker:
    """After `failures` failed or late calls in a row, `llm` is left alone for `recovery_s`. Then one call tries it.

    A call that `llm` fails, or is spared, goes to `fallback`. With no fallback it raises ModelError at once.
    """

    def __init__(self, llm: LLM, fallback: LLM | None = None, *, failures: int = 5, recovery_s: float = 10.0) -> None:
        if failures < 1 or not recovery_s > 0:
            raise ConfigError("A circuit breaker needs at least 1 failure to open, and a recovery time above 0.")
        self.llm = llm
        self.name = llm.name
        self.identity = getattr(llm, "identity", llm.name)
        self.fallback = None if fallback is None else Breaker(fallback, failures=failures, recovery_s=recovery_s)
        self._failures, self._recovery_s = failures, recovery_s
        self._lock = threading.Lock()
        self._failed_in_a_row = 0
        self._next_trial = 0.0
        self._last_failure = ""

    @property
    def state(self) -> Literal["closed", "open"]:
        """It is "open" from the failure that trips it until a call succeeds again."""
        return "open" if self._failed_in_a_row >= self._failures else "closed"

    @property
    def resting(self) -> bool:
        """Whether a call made now would leave `llm` alone."""
        return self.state == "open" and time.monotonic() < self._next_trial

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply:
        try:
            return await self._first(messages, temperature, max_tokens, deadline)
        except ModelError as first:
            if self.fallback is None or (deadline is not None and time.monotonic() >= deadline):
                raise
            try:
                reply = await self.fallback.complete(
                    messages, temperature=temperature, max_tokens=max_tokens, deadline=deadline
                )
            except ModelError as second:
                kind = LateError if isinstance(second, LateError) else ModelError
                raise kind(f"{first}; then the fallback {second}") from second
            return FallbackReply(reply.text, reply.usage, reply.truncated)

    def close(self) -> None:
        close(self.llm)
        close(self.fallback)

    async def _first(
        self, messages: Sequence[Message], temperature: float, max_tokens: int, deadline: float | None
    ) -> Reply:
        started = time.monotonic()
        with self._lock:
            if trial := self.state == "open":
                if started < self._next_trial:
                    raise ModelError(
                        f"{self.name} is left alone after repeated failures. The last: {self._last_failure}"
                    )
                self._next_trial = started + self._recovery_s
        if trial and self.fallback and deadline is not None:
            deadline = (started + deadline) / 2  # If it still hangs, the fallback has the other half.
        try:
            work = self.llm.complete(messages, temperature=temperature, max_tokens=max_tokens, deadline=deadline)
            reply = await in_time(self.name, deadline, work)
        except RefusedError:
            raise  # The fault is in this request, and one user's bad requests must not shut out everyone else.
        except (LateError, asyncio.CancelledError) as error:
            now = time.monotonic()
            late = isinstance(error, LateError) or (deadline is not None and now >= deadline - _SLACK_S)
            if late and (deadline is None or deadline - started > _SLACK_S):
                self._record("it did not answer in time")
            raise
        except ModelError as error:
            self._record(str(error))
            raise
        with self._lock:
            self._failed_in_a_row = 0
        return reply

    def _record(self, failure: str) -> None:
        with self._lock:
            self._failed_in_a_row += 1
            self._last_failure = failure
            self._next_trial = time.monotonic() + self._recovery_s
