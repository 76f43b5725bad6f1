"""Remember an LLM's usable replies, and let identical calls in flight share one request."""

import asyncio
import hashlib
import json
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from querylift.errors import ConfigError, ModelError
from querylift.llm.breaker import FallbackReply
from querylift.llm.failures import LateError, in_time
from querylift.llm.providers import close
from querylift.llm.semantic import SemanticIndex
from querylift.llm.stores import DiskStore, MemoryStore, Store
from querylift.text.tokens import fold, is_function_word
from querylift.types import LLM, Message, Reply, Usage

__all__ = ["CachedLLM", "DiskStore", "MemoryStore", "SemanticIndex", "Store"]

_FORMAT = 1  # Part of every key, so that releases which store replies differently never read each other's.
_HIT = Usage(cache_hits=1)


@dataclass(frozen=True, kw_only=True)
class Request:
    """A call as the cache sees it. `frame` is all that shapes the reply besides `query`: prompt, version, history."""

    messages: Sequence[Message]
    temperature: float
    max_tokens: int
    query: str
    frame: object
    usable: Callable[[Reply], bool]
    similar: bool = False


class CachedLLM:
    """An LLM that looks in its stores first, in their order. The default is memory alone.

    Failures, unusable replies and a fallback model's replies are never kept.
    """

    def __init__(
        self,
        llm: LLM,
        *,
        stores: Sequence[Store] | None = None,
        ttl_s: float = 7 * 24 * 3600,
        semantic: SemanticIndex | None = None,
    ) -> None:
        if not ttl_s > 0:
            raise ConfigError(f"The cache's expiry must be more than 0 seconds, not {ttl_s}.")
        self.llm = llm
        self.name = llm.name
        self._stores = [MemoryStore()] if stores is None else list(stores)
        self._ttl_s = ttl_s
        self._semantic = semantic
        self._lock = threading.Lock()
        self._in_flight: dict[str, Future[Reply | ModelError | None]] = {}

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply:
        """Cache by the exact messages. Prefer `ask`, which knows whether a reply was usable."""
        request = Request(
            messages=messages,
            temperature=temperature,
            max_tokens=max_tokens,
            query="",
            frame=[dict(message) for message in messages],
            usable=lambda reply: bool(reply.text.strip()) and not reply.truncated,
        )
        return await in_time(self.name, deadline, self.answer(request, deadline))

    async def answer(self, request: Request, deadline: float | None) -> Reply:
        model = getattr(self.llm, "identity", self.name)
        scope = _digest([_FORMAT, model, request.frame, request.temperature, request.max_tokens])
        key = _digest([scope, _normalised(request.query)])
        while True:
            mine: Future[Reply | ModelError | None] = Future()
            mine.set_running_or_notify_cancel()  # A waiter that gives up must not cancel it for the others.
            with self._lock:
                flight = self._in_flight.setdefault(key, mine)
            if flight is mine:
                return await self._lead(request, scope, key, deadline)
            outcome = await asyncio.wrap_future(flight)
            if isinstance(outcome, Reply):
                return replace(outcome, usage=_HIT)
            if outcome is not None:
                raise ModelError(str(outcome))
            # The first caller ran out of time or left. This one may have longer, so it asks for itself.

    def close(self) -> None:
        for part in (*self._stores, self.llm):
            close(part)

    async def _lead(self, request: Request, scope: str, key: str, deadline: float | None) -> Reply:
        outcome: Reply | ModelError | None = None
        try:
            outcome = await self._fetch(request, scope, key, deadline)
            return outcome
        except ModelError as error:
            outcome = None if isinstance(error, LateError) else error
            raise
        finally:
            with self._lock:
                flight = self._in_flight.pop(key)
            flight.set_result(outcome)

    async def _fetch(self, request: Request, scope: str, key: str, deadline: float | None) -> Reply:
        if reply := await self._recall(key, request):
            return reply
        semantic = self._semantic if request.similar else None
        vector = await semantic.embed(request.query, deadline) if semantic else None
        if semantic and vector is not None:
            for neighbour in semantic.neighbours(scope, request.query, vector):
                if reply := await self._recall(neighbour, request):
                    return reply
        reply = await self.llm.complete(
            request.messages, temperature=request.temperature, max_tokens=request.max_tokens, deadline=deadline
        )
        if not isinstance(reply, FallbackReply) and request.usable(reply):
            value = json.dumps({"text": reply.text, "truncated": reply.truncated})
            for store in self._stores:
                await store.put(key, value, self._ttl_s)
            if semantic and vector is not None:
                semantic.add(scope, request.query, vector, key)
        return reply

    async def _recall(self, key: str, request: Request) -> Reply | None:
        for depth, store in enumerate(self._stores):
            if (entry := await store.get(key)) is None:
                continue
            value, seconds_left = entry
            try:
                stored = json.loads(value)
                reply = Reply(str(stored["text"]), _HIT, bool(stored["truncated"]))
            except (ValueError, LookupError, TypeError):
                continue
            if request.usable(reply):
                for faster in self._stores[:depth]:
                    await faster.put(key, value, seconds_left)
                return reply
        return None


def _normalised(query: str) -> tuple[str, list[str]]:
    """A query whatever its case, width, spacing and closing punctuation. But "US" is not "us", nor "IT" "it"."""
    capitals = [word for word in re.findall("[A-Z]{2,}", query) if is_function_word(word)]
    return " ".join(fold(query).split()).rstrip("?!.。 "), capitals


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
