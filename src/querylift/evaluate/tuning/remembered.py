"""Models and stores that answer each question once, however many trials ask it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from querylift.resolve.builtin import BuiltinModel, Reading
from querylift.search.rerank import Reranker
from querylift.types import LLM, Filter, Hit, Message, Reply, Retriever, Turn


@dataclass(frozen=True)
class _Analysis:
    dependence: float
    readings: Callable[[], list[Reading]]
    keywords: Callable[[], list[str]]


class RememberedModel:
    """It keeps the model's conclusions, but not the encoder's state behind them, which is large."""

    def __init__(self, model: BuiltinModel) -> None:
        self.sure_above = model.sure_above
        self._model = model
        self._dependence: dict[object, float] = {}
        self._written: dict[object, tuple[list[Reading], list[str]]] = {}

    def read(self, query: str, history: Sequence[Turn]) -> _Analysis:
        key, analysis = (query, tuple(history)), None
        if key not in self._dependence:
            analysis = self._model.read(query, history)
            self._dependence[key] = analysis.dependence

        def written() -> tuple[list[Reading], list[str]]:
            if key not in self._written:
                read = analysis or self._model.read(query, history)
                self._written[key] = read.readings(), read.keywords()
            return self._written[key]

        return _Analysis(self._dependence[key], lambda: written()[0], lambda: written()[1])


class RememberedLLM:
    """Unlike the cache, it keeps unusable replies too, so that no trial wins by a lucky second try."""

    def __init__(self, llm: LLM) -> None:
        self.name = llm.name
        self._llm = llm
        self._replies: dict[str, Reply] = {}

    async def complete(self, messages: Sequence[Message], *, deadline: float | None = None, **options: Any) -> Reply:
        if (key := json.dumps([list(map(dict, messages)), options], sort_keys=True)) not in self._replies:
            self._replies[key] = await self._llm.complete(messages, deadline=deadline, **options)
        return self._replies[key]


class RememberedStore:
    """Trials never filter, so a filter is no part of what it remembers by."""

    def __init__(self, store: Retriever) -> None:
        self.lexical = store.lexical
        self.documents = getattr(store, "documents", tuple)
        self._store = store
        self._hits: dict[object, list[Hit]] = {}
        self._texts: dict[str, str] = {}
        self._exact: Any = getattr(store, "search_weighted", None)
        self.search_weighted = self._exact and self._search_weighted

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        if (key := (query, k)) not in self._hits:
            self._hits[key] = self._light(await self._store.retrieve(query, k, filter))
        return self._hits[key]

    def _search_weighted(self, queries: Mapping[str, float], k: int, filter: Filter | None = None) -> list[Hit]:
        if (key := (tuple(queries.items()), k)) not in self._hits:
            self._hits[key] = self._light(self._exact(queries, k, filter))
        return self._hits[key]

    def _light(self, hits: Sequence[Hit]) -> list[Hit]:
        """The hits with one copy of each text, however many queries found it."""
        return [Hit(hit.id, hit.score, self._texts.setdefault(hit.text, hit.text)) for hit in hits]


class RememberedReranker:
    def __init__(self, reranker: Reranker) -> None:
        self._reranker = reranker
        self._scores: dict[tuple[str, str], float] = {}

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if (query, text) not in self._scores]:
            scores = await self._reranker.score(query, new)
            self._scores.update(zip(((query, text) for text in new), scores, strict=True))
        return [self._scores[query, text] for text in texts]
