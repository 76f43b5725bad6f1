"""Several stores searched as one."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from querylift.errors import ConfigError
from querylift.files.corpus import Document
from querylift.search.callables import as_retriever
from querylift.search.fusion import fuse_by_rank
from querylift.types import Filter, Hit, Retriever


class Hybrid:
    """Fuses stores that share their ids, usually a lexical and a dense one.

    A Searcher asks each of `parts` in the way that suits it, and reports each one's failures in the trace.
    """

    def __init__(self, *parts: Retriever | Callable[..., Any], weights: Sequence[float] | None = None) -> None:
        self.parts = tuple(map(as_retriever, parts))
        self.weights = tuple([1.0] * len(parts) if weights is None else weights)
        if len(parts) < 2:
            raise ConfigError("A hybrid search takes two or more retrievers.")
        if len(self.weights) != len(parts) or not all(isinstance(w, int | float) and w > 0 for w in self.weights):
            raise ConfigError(f"A hybrid of {len(parts)} retrievers takes {len(parts)} weights, each above 0.")

    @property
    def lexical(self) -> bool:
        return all(part.lexical for part in self.parts)

    def documents(self) -> Iterator[Document]:
        """Those of the first part that holds its corpus here, if any does."""
        return next((part.documents() for part in self.parts if hasattr(part, "documents")), iter(()))

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        """The fused hits of the parts that answer. It raises only if all of them fail."""
        answers = await asyncio.gather(*(p.retrieve(query, k, filter) for p in self.parts), return_exceptions=True)
        failures = [answer for answer in answers if isinstance(answer, BaseException)]
        if len(failures) == len(answers):
            raise failures[0]
        return fuse_by_rank([() if isinstance(a, BaseException) else a for a in answers], self.weights)[:k]


def stores_of(retriever: Retriever) -> list[tuple[Retriever, float]]:
    """The single stores behind a retriever, with their weights."""
    if not isinstance(retriever, Hybrid):
        return [(retriever, 1.0)]
    weighted = zip(retriever.parts, retriever.weights, strict=True)
    return [(store, outer * inner) for part, outer in weighted for store, inner in stores_of(part)]
