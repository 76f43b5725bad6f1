"""Remembers what was found in the last few texts. One comparison of facts reads each of its texts several times."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

_TEXTS = 16


def remembered(find: Callable[[str], list[T]]) -> Callable[[str], list[T]]:
    """Each caller gets a list of its own, so none can spoil another's."""
    cached = lru_cache(maxsize=_TEXTS)(find)

    @wraps(find)
    def recall(text: str) -> list[T]:
        return cached(text).copy()

    return recall
