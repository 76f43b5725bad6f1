"""From what a config file or a keyword says to a retriever."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from querylift.errors import ConfigError
from querylift.search.bm25 import BM25
from querylift.search.callables import as_retriever
from querylift.search.chroma import Chroma
from querylift.search.corpora import Corpus, path_of
from querylift.search.dense import Dense
from querylift.search.elastic import Elasticsearch
from querylift.search.http import HttpRetriever
from querylift.search.hybrid import Hybrid
from querylift.search.options import construct
from querylift.search.qdrant import Qdrant
from querylift.types import Retriever


def open_retriever(source: Any) -> Retriever:
    """A corpus's path, a list of documents, a URL, a table of settings with a `type`, a function, or a Retriever."""
    if isinstance(source, Mapping):
        settings = dict(source)
        kind = str(settings.pop("type", "http" if "url" in settings else "bm25")).lower()
        if kind not in _TYPES:
            raise ConfigError(f"There is no retriever of type '{kind}'. Choose one of: {', '.join(_TYPES)}.")
        return construct(_TYPES[kind], settings, f"the {kind} retriever")
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        return HttpRetriever(url=source)
    if path_of(source) or isinstance(source, list | tuple):
        return BM25(source)
    return as_retriever(source)


def _hybrid(
    *,
    corpus: Corpus | None = None,
    embedder: Any = None,
    retrievers: Sequence[Any] = (),
    weights: Sequence[float] | None = None,
) -> Hybrid:
    if retrievers and corpus is None and embedder is None:
        return Hybrid(*map(open_retriever, retrievers), weights=weights)
    if corpus is None or embedder is None or retrievers:
        raise ConfigError("A hybrid retriever takes either `corpus` and `embedder`, or a list of `retrievers`.")
    if isinstance(corpus, Iterator):
        corpus = list(corpus)
    return Hybrid(BM25(corpus), Dense(corpus, embedder), weights=weights)


_TYPES: dict[str, Callable[..., Retriever]] = {
    "bm25": BM25,
    "dense": Dense,
    "hybrid": _hybrid,
    "chroma": Chroma,
    "qdrant": Qdrant,
    "elasticsearch": Elasticsearch,
    "opensearch": Elasticsearch,
    "http": HttpRetriever,
}
