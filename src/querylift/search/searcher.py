"""From a Rewrite to one ranking."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

from querylift.errors import ConfigError, InputError
from querylift.search.fusion import fuse_by_rank, fuse_by_score, sum_scores
from querylift.search.hybrid import stores_of
from querylift.search.plan import Plan, plan_for
from querylift.search.rerank import Reranker, open_reranker, rerank
from querylift.search.retrievals import Retrievals
from querylift.search.safeguards import keep_code_first, keep_places
from querylift.search.settings import open_retriever
from querylift.text.messages import clipped
from querylift.types import Context, Event, Hit, Results, Rewrite, Status
from querylift.waiting import call, describe, ms_since, until

_FUSIONS = {"rrf": fuse_by_rank, "score": fuse_by_score}
_LABEL_LENGTH = 80


@dataclass(frozen=True, kw_only=True)
class Searcher:
    """Searches the user's words and every variant at the same time, fuses the answers, and may rerank them.

    `retriever` and `reranker` take whatever `open_retriever` and `open_reranker` do.
    `depth` is how many hits each retrieval asks for, and how many the reranker reads. `timeout_s` bounds the
    retrievals, and then the reranker, when the call has no deadline.
    """

    retriever: Any
    fusion: Literal["rrf", "score"] = "rrf"
    reranker: Any = None
    depth: int = 50
    timeout_s: float = 60.0

    def __post_init__(self) -> None:
        if self.fusion not in _FUSIONS:
            raise ConfigError(f"There is no fusion called '{self.fusion}'. Choose 'rrf' or 'score'.")
        if self.depth < 1 or self.timeout_s <= 0:
            raise ConfigError("A search's depth and timeout_s must be above 0.")
        object.__setattr__(self, "retriever", open_retriever(self.retriever))
        if self.reranker is not None:
            object.__setattr__(self, "reranker", open_reranker(self.reranker))

    def begin(self, context: Context, k: int = 5) -> "Search":
        """A search whose retrievals can start before the Rewrite is ready. Use it in a `with` block."""
        return Search(self, context, k)

    async def search(self, rewrite: Rewrite, context: Context, k: int = 5) -> Results:
        """Raises RetrievalError only if every retrieval fails or is late."""
        with self.begin(context, k) as search:
            return await search.finish(rewrite)

    async def aclose(self) -> None:
        """Close the stores, their embedders and the reranker, whoever opened them."""
        stores = [store for store, _ in stores_of(self.retriever)]
        for part in [*stores, *(getattr(store, "embedder", None) for store in stores), self.reranker]:
            if close := getattr(part, "aclose", None):
                await close()


class Search:
    """One search in progress. Leaving its `with` block cancels whatever is still running."""

    def __init__(self, searcher: Searcher, context: Context, k: int) -> None:
        if not isinstance(k, int) or k < 1:
            raise InputError(f"k is the number of hits to return, so it must be 1 or more, not {k!r}.")
        if not isinstance(context.filter, Mapping | None):
            raise InputError('A filter gives each field a value or a list of values, such as {"team": "hr"}.')
        self._searcher, self._context, self._k = searcher, context, k
        self._depth = max(k, searcher.depth)
        self._stores = stores_of(searcher.retriever)
        self._retrievals = Retrievals()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._retrievals.cancel()

    def prefetch(self, known: str | Rewrite) -> None:
        """Start on a query, or on all that a Rewrite holds so far, without waiting. Nothing is fetched twice."""
        self._start(Rewrite(known, known, Status.BYPASS_EMPTY_HISTORY) if isinstance(known, str) else known)

    async def finish(self, rewrite: Rewrite) -> Results:
        plans, keys = self._start(rewrite)
        events = await self._retrievals.wait(keys, self._seconds_left()) if keys else []
        started = time.perf_counter()
        weighted: list[tuple[list[Hit], float]] = []
        leaders: list[Hit] = []
        originals: list[Hit] = []
        for store, plan in enumerate(plans):
            plain = self._ranking(store, plan.plain)
            leaders += plain[:1]
            originals += self._ranking(store, {rewrite.query: 1.0})[:1]
            weighted += [(hits, weight * self._stores[store][1]) for hits, weight in self._rankings(store, plan, plain)]
        rankings, weights = [hits for hits, _ in weighted if hits], [weight for hits, weight in weighted if hits]
        hits = rankings[0] if len(rankings) == 1 else _FUSIONS[self._searcher.fusion](rankings, weights)
        if len(rankings) > 1:
            reason = f"{len(rankings)} rankings by {self._searcher.fusion}"
            events.append(Event("fuse", "fused", reason, ms_since(started)))

        hits, lifted = keep_places(hits, leaders + originals, self._k)
        events += [Event("fuse", "kept", f"'{id}' is the best hit for the question as it was asked") for id in lifted]
        if self._searcher.reranker and hits:
            hits, event = await self._rerank(self._searcher.reranker, rewrite.text, hits[: self._depth])
            events.append(event)
        hits, first = keep_code_first(hits, leaders, rewrite.text)
        if first is not None:
            events.append(Event("fuse", "kept", f"'{first}' stays first: it alone has the code that was asked for"))
        return Results(replace(rewrite, trace=(*rewrite.trace, *events)), tuple(hits[: self._k]))

    def _start(self, rewrite: Rewrite) -> tuple[list[Plan], list[Any]]:
        plans = [plan_for(rewrite, lexical=store.lexical) for store, _ in self._stores]
        keys: list[Any] = []
        depth, filter = self._depth, self._context.filter
        for at, ((store, _), plan) in enumerate(zip(self._stores, plans, strict=True)):
            where = f" in {type(store).__name__}" if len(plans) > 1 else ""
            for query in plan.queries():
                if query.strip():
                    label = "the question with its passage" if query in plan.boosted else _quote(query)
                    keys.append((at, query))
                    self._retrievals.start(keys[-1], label + where, partial(store.retrieve, query, depth, filter))
            # A store that can sum scores over its whole corpus does better than adding up its truncated lists.
            if exact := getattr(store, "search_weighted", None):
                for queries in (plan.plain, plan.boosted):
                    if len(queries) > 1:
                        keys.append((at, tuple(queries.items())))
                        label = f"{len(queries)} readings, summed by score{where}"
                        self._retrievals.start(keys[-1], label, partial(call, exact, queries, depth, filter))
        return plans, list(dict.fromkeys(keys))

    def _rankings(self, store: int, plan: Plan, plain: list[Hit]) -> list[tuple[list[Hit], float]]:
        if boosted := self._ranking(store, plan.boosted):
            # Credit the passage, and the questions that find a hit alone, rather than the text made of both.
            found_by = {hit.id: hit.found_by for hit in plain}
            plain = [replace(hit, found_by=(*found_by.get(hit.id, ()), *plan.passages)) for hit in boosted]
        return [(plain, 1.0), *((self._ranking(store, {text: 1.0}), w) for text, w in plan.expansions.items())]

    def _ranking(self, store: int, queries: Mapping[str, float]) -> list[Hit]:
        """One store's hits for these queries, summed by score, from the retrievals that answered."""
        lists = {
            query: [Hit(hit.id, hit.score, hit.text, hit.metadata, (query,)) for hit in hits]
            for query in queries
            if (hits := self._retrievals.hits((store, query)))
        }
        if len(lists) == 1 and len(queries) == 1:
            return next(iter(lists.values()))
        summed = sum_scores(list(lists.values()), [queries[query] for query in lists], depth=self._depth)
        if exact := self._retrievals.hits((store, tuple(queries.items()))):
            found_by = {hit.id: hit.found_by for hit in summed}
            return [replace(hit, found_by=found_by.get(hit.id, hit.found_by)) for hit in exact]
        return summed

    async def _rerank(self, reranker: Reranker, question: str, hits: Sequence[Hit]) -> tuple[list[Hit], Event]:
        started = time.perf_counter()
        try:
            hits = await until(time.monotonic() + self._seconds_left(), rerank(reranker, question, hits))
            outcome, reason = "reranked", f"{len(hits)} hits against {_quote(question)}"
        except TimeoutError:
            outcome, reason = "late", "no answer in time, so the fused order stands"
        except Exception as error:
            outcome, reason = "failed", describe(error)
        return list(hits), Event("rerank", outcome, reason, ms_since(started))

    def _seconds_left(self) -> float:
        left = self._context.seconds_left()
        return self._searcher.timeout_s if left is None else left


def _quote(text: str) -> str:
    return f'"{clipped(text, _LABEL_LENGTH)}"'
