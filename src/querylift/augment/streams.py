"""Draws on lazy streams, so that no more is made or checked than is needed."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

from querylift.augment.candidates import Candidate

T = TypeVar("T")


def in_turns(streams: Iterable[Iterable[T]]) -> Iterator[T]:
    """One from each stream, round and round, until all have run dry."""
    waiting = deque(map(iter, streams))
    while waiting:
        stream = waiting.popleft()
        for item in stream:
            yield item
            waiting.append(stream)
            break


def until_kept(candidates: Iterable[Candidate], n: int) -> Iterator[Candidate]:
    """The candidates up to the nth that was not dropped."""
    for candidate in candidates:
        yield candidate
        n -= not candidate.reason
        if n <= 0:
            return
