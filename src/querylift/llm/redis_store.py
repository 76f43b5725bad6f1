"""A cache that several machines share. Needs the `redis` extra."""

import logging
import time
from collections.abc import Callable
from typing import Any

from querylift.errors import ConfigError, MissingExtraError
from querylift.waiting import call, until

log = logging.getLogger("querylift")

_PREFIX = "querylift:llm:"


class RedisStore:
    """Replies in Redis, whose own `maxmemory` is the size limit.

    No use waits longer than `timeout_s`. After a failure Redis is left alone for `retry_s`, and then tried again.
    """

    def __init__(self, url: str, *, timeout_s: float = 0.1, retry_s: float = 2.0) -> None:
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ImportError:
            raise MissingExtraError("The Redis cache", "redis") from None
        try:
            # The blocking client belongs to no event loop. One retry replaces a connection that a restart broke.
            self._client = redis.Redis.from_url(
                url, socket_timeout=timeout_s, socket_connect_timeout=timeout_s, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            raise ConfigError("The Redis URL must look like redis://HOST:6379/0, rediss://... or unix://...") from None
        self._failures = (redis.RedisError, OSError)
        self._timeout_s, self._retry_s = timeout_s, retry_s
        self._down_until: float | None = None

    async def get(self, key: str) -> tuple[str, float] | None:
        def read() -> Any:
            both = self._client.pipeline(transaction=False)
            both.get(_PREFIX + key)
            both.pttl(_PREFIX + key)
            return both.execute()

        found = await self._use(read)
        if not found or found[0] is None or found[1] <= 0:
            return None
        return found[0].decode(errors="replace"), found[1] / 1000

    async def put(self, key: str, value: str, ttl_s: float) -> None:
        await self._use(lambda: self._client.set(_PREFIX + key, value, px=max(1, int(ttl_s * 1000))))

    def close(self) -> None:
        self._client.close()

    async def _use(self, action: Callable[[], Any]) -> Any:
        if self._down_until is not None:
            if time.monotonic() < self._down_until:
                return None
            self._down_until = time.monotonic() + self._retry_s  # One caller finds out for all.
        try:
            result = await until(time.monotonic() + self._timeout_s, call(action))
        except self._failures as error:
            if self._down_until is None:
                log.warning("Redis cannot be used (%s), so calls go on without it.", type(error).__name__)
            self._down_until = time.monotonic() + self._retry_s
            return None
        self._down_until = None
        return result
