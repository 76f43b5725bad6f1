"""Texts to vectors: by a local model, an OpenAI-compatible endpoint, or a function."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from querylift.errors import ConfigError, ModelError
from querylift.search.http_embedder import HttpEmbedder
from querylift.search.index import Array
from querylift.search.local_models import load_model
from querylift.search.options import construct
from querylift.types import Embedder
from querylift.waiting import call, call_in_turn

# For passages and for a query, in LangChain and in LlamaIndex.
_FRAMEWORK_METHODS = (("embed_documents", "embed_query"), ("get_text_embedding_batch", "get_query_embedding"))


def open_embedder(source: Any) -> Embedder:
    """A sentence-transformers name or folder, "PROVIDER:MODEL", a table of settings, or a function of a list of texts.

    An Embedder is returned as it is. One that treats passages differently from queries also has `embed_documents`.
    """
    if isinstance(source, str | os.PathLike):
        source = {"model": os.fspath(source)}
    if isinstance(source, Mapping):
        model = str(source.get("model"))
        remote = "url" in source or (":" in model and not Path(model).exists())
        kind: Callable[..., Embedder] = HttpEmbedder if remote else LocalEmbedder
        return construct(kind, source, "the embedder")
    if isinstance(source, Embedder):
        return source
    for documents, query in _FRAMEWORK_METHODS:
        if hasattr(source, documents):
            return FunctionEmbedder(getattr(source, documents), getattr(source, query, None))
    function = getattr(source, "encode", source)  # A SentenceTransformer's.
    if not callable(function):
        raise ConfigError(
            "An embedder is a model such as 'sentence-transformers/all-MiniLM-L6-v2' or "
            f"'openai:text-embedding-3-small', or a function from texts to vectors, not a {type(source).__name__}."
        )
    return FunctionEmbedder(function)


async def embed(embedder: Embedder, texts: Sequence[str], *, documents: bool = False) -> Array:
    """One checked row for each text."""
    answer = await call(getattr(embedder, "embed_documents", embedder.embed) if documents else embedder.embed, texts)
    try:
        vectors = np.asarray(answer, dtype=np.float32)
    except (TypeError, ValueError):
        vectors = np.empty(0, dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
        raise ModelError(f"The embedder {embedder.name} must give each text one vector of numbers, all of one length.")
    return vectors


def unit_length(vectors: Array) -> Array:
    unit: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return unit


class LocalEmbedder:
    """Without prefixes, the model's own query and document prompts are used, if it has any."""

    def __init__(self, *, model: str, query_prefix: str | None = None, document_prefix: str | None = None) -> None:
        self.name = model
        self._model = load_model("SentenceTransformer", model, "embedder")
        self._query_prefix, self._document_prefix = query_prefix, document_prefix
        self._lock = threading.Lock()  # Its tokenizer cannot be used by two threads at once.

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        return list(await call_in_turn(self._lock, self._encode, self._model.encode_query, texts, self._query_prefix))

    async def embed_documents(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        return list(
            await call_in_turn(self._lock, self._encode, self._model.encode_document, texts, self._document_prefix)
        )

    def _encode(self, encode: Callable[..., Any], texts: Sequence[str], prefix: str | None) -> Any:
        return encode(list(texts), prompt=prefix, show_progress_bar=False).tolist()


class FunctionEmbedder:
    """`for_query` embeds one text, where a model treats a search's query differently from a passage."""

    def __init__(self, function: Callable[..., Any], for_query: Callable[[str], Any] | None = None) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._for_query = function, for_query

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        # Several texts are only ever compared with each other, and one call is enough for them.
        if self._for_query and len(texts) == 1:
            return [await call(self._for_query, texts[0])]
        return await self.embed_documents(texts)

    async def embed_documents(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        vectors: Sequence[Sequence[float]] = await call(self._function, list(texts))
        return vectors
