"""Opens what a set-up talks to: its LLM, embedder, store and reranker."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from querylift import search
from querylift.config.pool import Pool
from querylift.config.settings import Cache, Settings
from querylift.errors import ConfigError, InputError
from querylift.keys import Keys
from querylift.llm import connect
from querylift.llm.breaker import Breaker
from querylift.llm.cache import CachedLLM, DiskStore, MemoryStore, SemanticIndex, Store
from querylift.llm.redis_store import RedisStore
from querylift.search.hybrid import stores_of
from querylift.types import LLM, Embedder

if TYPE_CHECKING:
    from querylift.search import Searcher

_DENSE_STORES = ("dense", "hybrid", "chroma", "qdrant")


def open_llm(settings: Settings, embedder: Embedder | None, pool: Pool) -> LLM | None:
    """The LLM behind its circuit breaker, and that behind the cache."""
    for name, needed in (("llm_url", "llm"), ("fallback_llm", "llm"), ("fallback_llm_url", "fallback_llm")):
        if getattr(settings, name) is not None and getattr(settings, needed) is None:
            raise ConfigError(f"'{name}' is set, but '{needed}' is not. Name the model too, as in openai:MODEL.")
    if settings.llm is None:
        return None
    first = _connected(settings.llm, settings.llm_url, pool)
    second = settings.fallback_llm and _connected(settings.fallback_llm, settings.fallback_llm_url, pool)
    llm = pool.get(Breaker, first, second)
    if settings.cache is None:
        return llm
    if settings.cache.semantic and embedder is None:
        raise ConfigError("The semantic cache needs an embedder. Set 'embedder', or turn cache.semantic off.")
    return pool.get(_cached, llm, settings.cache, embedder if settings.cache.semantic else None, pool)


def open_embedder(source: Any, pool: Pool) -> Embedder | None:
    if source is None:
        return None
    embedder = pool.get(search.open_embedder, source)
    return pool.own(embedder) if _is_ours(source) else embedder


def open_searcher(settings: Settings, embedder: Embedder | None, pool: Pool) -> "Searcher | None":
    if settings.retriever is None:
        return None
    reranker = None if settings.reranker is None else pool.get(search.open_reranker, settings.reranker)
    if _is_ours(settings.reranker):
        pool.own(reranker)
    try:
        retriever = pool.get(search.open_retriever, _with_embedder(settings.retriever, embedder, pool))
    except InputError as error:  # A corpus that cannot be read is a bad set-up, as a glossary is.
        raise ConfigError(str(error)) from None
    if _is_ours(settings.retriever):
        for store, _ in stores_of(retriever):
            pool.own(store)
    return search.Searcher(retriever=retriever, fusion=settings.fusion, reranker=reranker, depth=settings.depth)


def _is_ours(source: Any) -> bool:
    """Whether the setting describes a part, rather than being one that the user made."""
    return isinstance(source, str | os.PathLike | Mapping)


def _with_embedder(store: Any, shared: Embedder | None, pool: Pool) -> Any:
    """A dense store that names no embedder gets the shared one, and no embedder is loaded twice."""
    if not isinstance(store, Mapping):
        return store
    if isinstance(store.get("retrievers"), list):
        return {**store, "retrievers": [_with_embedder(part, shared, pool) for part in store["retrievers"]]}
    if (kind := str(store.get("type")).lower()) not in _DENSE_STORES:
        return store
    if (embedder := open_embedder(store.get("embedder"), pool) or shared) is None:
        raise ConfigError(
            f"A {kind} search needs an embedder. Set one, as in --embedder sentence-transformers/all-MiniLM-L6-v2 "
            'or embedder = "openai:text-embedding-3-small".'
        )
    return {**store, "embedder": embedder}


def _connected(source: Any, url: str | None, pool: Pool) -> LLM:
    llm = pool.get(connect, source, url)
    return pool.own(llm) if _is_ours(source) else llm


def _cached(llm: LLM, cache: Cache, embedder: Embedder | None, pool: Pool) -> LLM:
    stores: list[Store] = [MemoryStore(max_entries=cache.max_entries)]
    if cache.disk:
        path = None if cache.disk is True else os.fspath(cache.disk)
        stores.append(DiskStore(path, max_mb=cache.max_mb))
    if cache.redis:
        stores.append(pool.own(RedisStore(Keys().expand(cache.redis))))
    return CachedLLM(llm, stores=stores, ttl_s=cache.ttl_s, semantic=SemanticIndex(embedder) if embedder else None)
