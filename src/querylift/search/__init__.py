"""Retrievers, fusion and reranking. Each name loads on first use, since most of them need numpy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from querylift.search.bm25 import BM25
    from querylift.search.callables import as_retriever
    from querylift.search.chroma import Chroma
    from querylift.search.dense import Dense
    from querylift.search.elastic import Elasticsearch
    from querylift.search.embedders import open_embedder
    from querylift.search.fusion import fuse_by_rank, fuse_by_score
    from querylift.search.http import HttpRetriever
    from querylift.search.hybrid import Hybrid
    from querylift.search.qdrant import Qdrant
    from querylift.search.rerank import open_reranker
    from querylift.search.searcher import Searcher
    from querylift.search.settings import open_retriever

_HOMES = {
    "BM25": "bm25",
    "Chroma": "chroma",
    "Dense": "dense",
    "Elasticsearch": "elastic",
    "HttpRetriever": "http",
    "Hybrid": "hybrid",
    "Qdrant": "qdrant",
    "Searcher": "searcher",
    "as_retriever": "callables",
    "fuse_by_rank": "fusion",
    "fuse_by_score": "fusion",
    "open_embedder": "embedders",
    "open_reranker": "rerank",
    "open_retriever": "settings",
}

__all__ = [
    "BM25",
    "Chroma",
    "Dense",
    "Elasticsearch",
    "HttpRetriever",
    "Hybrid",
    "Qdrant",
    "Searcher",
    "as_retriever",
    "fuse_by_rank",
    "fuse_by_score",
    "open_embedder",
    "open_reranker",
    "open_retriever",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
