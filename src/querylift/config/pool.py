"""What is slow to load, kept for all the Rewriters that are derived from one."""

import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Pool:
    """Models, clients and indexes, each opened once for the settings that describe it."""

    def __init__(self) -> None:
        self.closed = False
        self._lock = threading.RLock()
        self._opened: list[tuple[object, Any]] = []
        self._owned: list[Any] = []

    def get(self, opener: Callable[..., T], *settings: Any) -> T:
        """`opener(*settings)`, unless it has been called with equal settings before. They need not be hashable."""
        key = (opener, settings)
        with self._lock:
            if not any(key == known for known, _ in self._opened):
                self._opened.append((key, opener(*settings)))
            part: T = next(part for known, part in self._opened if key == known)
            return part

    def own(self, part: T) -> T:
        """Close this part with the pool. What a user made and handed in is theirs to close."""
        with self._lock:
            if not any(part is owned for owned in self._owned):
                self._owned.append(part)
        return part

    async def aclose(self) -> None:
        with self._lock:
            self.closed = True
            owned, self._owned, self._opened = self._owned, [], []
        for part in owned:
            closer = getattr(part, "aclose", None) or getattr(part, "close", None)
            if closer and inspect.isawaitable(closing := closer()):
                await closing
