"""Texts to vectors: by a local model, an OpenAI-compatible endpoint, or a function."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from querylift.errors import ConfigError, ModelError, RetrievalError
from querylift.llm.providers import PRESETS
from querylift.search.endpoint import Endpoint
from querylift.search.index import Array
from querylift.search.local_models import load_model
from querylift.search.options import construct
from querylift.types import Embedder
from querylift.waiting import call, call_in_turn

_PROVIDERS = ("openai", "ollama", "vllm", "llamacpp", "dashscope")
# A batch of passages can take minutes on a CPU. A query is cut short by its search's own deadline.
_TIMEOUT_S = 600.0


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
    # A SentenceTransformer has `encode`, and LangChain's embeddings have `embed_documents`.
    function = getattr(source, "encode", None) or getattr(source, "embed_documents", None) or source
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


class HttpEmbedder:
    """POST /embeddings, as OpenAI, Ollama, vLLM and llama.cpp serve it."""

    def __init__(
        self,
        *,
        model: str,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        query_prefix: str = "",
        document_prefix: str = "",
        batch_size: int = 32,
    ) -> None:
        self.name = model
        provider, _, rest = model.partition(":")
        if provider.lower() in _PROVIDERS and rest:
            preset, model = PRESETS[provider.lower()], rest
            url = url or os.environ.get(preset.url_variable) or preset.url
            hosted = url == preset.url and url.startswith("https")
            if headers is None and (hosted or os.environ.get(preset.key_variable)):
                headers = {"Authorization": f"Bearer ${{{preset.key_variable}}}"}
        if url is None:
            raise ConfigError(
                f"The embedder '{model}' is not PROVIDER:MODEL. The providers are {', '.join(_PROVIDERS)}. "
                "For a local model, give its name or folder alone."
            )
        if batch_size < 1:
            raise ConfigError("The embedder's batch_size must be 1 or more.")
        url = url.rstrip("/")
        if "/embeddings" not in url:
            url += "/v1/embeddings" if url.count("/") == 2 else "/embeddings"
        body = {"model": "{model}", "input": "{texts}"}
        self._endpoint = Endpoint(url=url, body=body, headers=headers, path="data", timeout_s=_TIMEOUT_S)
        self._model, self._batch_size = model, batch_size
        self._query_prefix, self._document_prefix = query_prefix, document_prefix

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        return await self._embed([self._query_prefix + text for text in texts])

    async def embed_documents(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        return await self._embed([self._document_prefix + text for text in texts])

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def _embed(self, texts: list[str]) -> list[Sequence[float]]:
        vectors: list[Sequence[float]] = []
        for at in range(0, len(texts), self._batch_size):
            try:
                data = await self._endpoint.call(model=self._model, texts=texts[at : at + self._batch_size])
                vectors += [item["embedding"] for item in sorted(data, key=lambda item: item.get("index", 0))]
            except RetrievalError as error:
                raise ModelError(f"The embedder {self.name} failed: {error}") from None
            except (AttributeError, KeyError, TypeError):
                raise ModelError(
                    f"The reply of the embedder {self.name} is not data: [{{index, embedding}}]."
                ) from None
        return vectors


class FunctionEmbedder:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function = function

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        vectors: Sequence[Sequence[float]] = await call(self._function, list(texts))
        return vectors
