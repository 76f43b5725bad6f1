"""What the adapters share: ask a framework's retriever each query of a Rewrite, and fuse its own document objects."""

import asyncio
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Generic, TypeVar

from querylift.errors import ConfigError
from querylift.pipeline import failures, raise_on_failure
from querylift.rewriter import Rewriter
from querylift.search import as_retriever
from querylift.search.plan import plan_for
from querylift.text.history import MAX_HISTORY_MESSAGES, read_history
from querylift.types import Context, Hit, Rewrite, Turn
from querylift.waiting import call, describe

Document = TypeVar("Document")

_log = logging.getLogger("querylift")


async def rewrite_turn(rewriter: Rewriter, query: str, messages: Any) -> Rewrite:
    """Rewrite a query against a framework's chat memory, which grows without limit and may end with that query."""
    history = read_history(messages[-MAX_HISTORY_MESSAGES:] if isinstance(messages, list | tuple) else messages)
    if history[-1:] == (Turn("user", query),):
        history = history[:-1]
    rewrite = await rewriter.arewrite(query, history)
    _warn_of_failures(rewrite)
    return rewrite


class Fanout(Generic[Document]):
    """Fuses as the Rewriter's own search does. `as_hit` gives a document's id, score (NaN for none) and text."""

    def __init__(self, rewriter: Rewriter, as_hit: Callable[[Document], Hit], *, k: int | None, lexical: bool) -> None:
        if not isinstance(rewriter, Rewriter):
            raise ConfigError(f"The rewriter must be a querylift.Rewriter, not a {type(rewriter).__name__}.")
        if k is not None and not (isinstance(k, int) and k >= 1):
            raise ConfigError(f"The number of documents to return must be 1 or more, not {k!r}.")
        # A Rewriter opens its reranker only beside a retriever. The real one arrives with each call.
        searcher = rewriter.derive(retriever=_no_hits).parts.searcher
        assert searcher is not None
        self._searcher, self._strict = searcher, rewriter.settings.strict
        self._as_hit, self._k, self._lexical = as_hit, k, lexical

    async def retrieve(self, rewrite: Rewrite, fetch: Callable[[str], Any], k: int | None = None) -> list[Document]:
        """The best documents as `fetch` gave them, by default as many as it gives for one query.

        `fetch` is sync or async. A query that fails drops out; if all do, the retriever's own exception is raised.
        """
        answers = await self._fetch_all(plan_for(rewrite, lexical=self._lexical).queries(), fetch)
        k = k or self._k or max(map(len, answers.values()))
        if not k or (len(answers) == 1 and self._searcher.reranker is None):
            return next(iter(answers.values()))[:k]
        hits = {query: [self._as_hit(document) for document in found] for query, found in answers.items()}
        rankings = _comparable(hits)

        async def recall(query: str) -> list[Hit]:
            return rankings.get(query, [])

        searcher = replace(self._searcher, retriever=as_retriever(recall, lexical=self._lexical))
        results = await searcher.search(replace(rewrite, trace=()), Context(), k)
        if self._strict:
            raise_on_failure(results.rewrite)
        _warn_of_failures(results.rewrite)
        best: dict[str, tuple[float, Document]] = {}
        for query, found in answers.items():
            for hit, document in zip(rankings[query], found, strict=True):
                if hit.id not in best or hit.score > best[hit.id][0]:
                    best[hit.id] = hit.score, document
        return [best[hit.id][1] for hit in results.hits]

    async def _fetch_all(self, queries: Sequence[str], fetch: Callable[[str], Any]) -> dict[str, list[Document]]:
        outcomes = await asyncio.gather(*(call(fetch, query) for query in queries), return_exceptions=True)
        errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        if errors and (self._strict or len(errors) == len(queries)):
            raise errors[0]
        if errors:
            _log.warning("Going on without %d of %d retrievals: %s", len(errors), len(queries), describe(errors[0]))
        pairs = zip(queries, outcomes, strict=True)
        return {query: list(found) for query, found in pairs if not isinstance(found, BaseException)}


def _comparable(rankings: Mapping[str, list[Hit]]) -> Mapping[str, list[Hit]]:
    """Scores can be summed only if every list has similarities. Otherwise 1/rank stands in for them all."""
    if all(
        math.inf > above >= below
        for hits in rankings.values()
        for above, below in pairwise([*(hit.score for hit in hits), 0.0])
    ):
        return rankings
    return {
        query: [replace(hit, score=1 / rank) for rank, hit in enumerate(hits, 1)] for query, hits in rankings.items()
    }


def _warn_of_failures(rewrite: Rewrite) -> None:
    for event in failures(rewrite):
        _log.warning("Going on without the step '%s': %s", event.step, event.reason)


def _no_hits(query: str) -> list[Hit]:
    return []
