"""Rerankers read the question and each passage together, which is slower than retrieval and more exact."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from querylift.errors import ConfigError, ModelError
from querylift.search.endpoint import Endpoint
from querylift.search.local_models import load_model
from querylift.search.options import construct
from querylift.types import Hit
from querylift.waiting import call, call_in_turn


@runtime_checkable
class Reranker(Protocol):
    """A question and texts in, one score for each text out. Higher is better."""

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]: ...


def open_reranker(source: Any) -> Reranker:
    """A cross-encoder's name or folder, a URL, a table of settings, or a function `(query, texts) -> scores`."""
    if isinstance(source, str):
        source = {"url": source} if source.startswith(("http://", "https://")) else {"model": source}
    if isinstance(source, Mapping):
        kind: Callable[..., Reranker] = HttpReranker if "url" in source else CrossEncoder
        return construct(kind, source, "the reranker")
    if isinstance(source, Reranker):
        return source
    if callable(source):
        return FunctionReranker(source)
    raise ConfigError(f"A reranker is a model's name, a URL or a function, not a {type(source).__name__}.")


async def rerank(reranker: Reranker, query: str, hits: Sequence[Hit]) -> list[Hit]:
    if not any(hit.text for hit in hits):
        raise ModelError("The hits have no text to rerank. Have the retriever return it.")
    scores = [float(score) for score in await reranker.score(query, [hit.text for hit in hits])]
    if len(scores) != len(hits) or not all(map(math.isfinite, scores)):
        raise ModelError(f"The reranker must give a number for each of {len(hits)} texts, but gave {len(scores)}.")
    scored = [replace(hit, score=score) for hit, score in zip(hits, scores, strict=True)]
    return sorted(scored, key=lambda hit: -hit.score)


class CrossEncoder:
    """A local model, such as BAAI/bge-reranker-v2-m3."""

    def __init__(self, *, model: str) -> None:
        self._model = load_model("CrossEncoder", model, "reranker")
        self._lock = threading.Lock()  # Its tokenizer cannot be used by two threads at once.

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        pairs = [(query, text) for text in texts]
        return list(await call_in_turn(self._lock, self._model.predict, pairs, show_progress_bar=False))


class HttpReranker:
    """The rerank API that Cohere, Jina, vLLM and llama.cpp share."""

    def __init__(self, *, url: str, model: str | None = None, headers: Mapping[str, str] | None = None) -> None:
        body = {"query": "{query}", "documents": "{texts}", "top_n": "{k}"} | ({"model": "{model}"} if model else {})
        self._model = model
        self._endpoint = Endpoint(url=url, body=body, headers=headers, path="results")

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        results = await self._endpoint.call(query=query, texts=list(texts), k=len(texts), model=self._model)
        try:
            scores = {result["index"]: float(result["relevance_score"]) for result in results}
            unranked = min(scores.values()) - 1
        except (KeyError, TypeError, ValueError):
            raise ModelError("The reranker's reply is not results: [{index, relevance_score}].") from None
        return [scores.get(index, unranked) for index in range(len(texts))]

    async def aclose(self) -> None:
        await self._endpoint.aclose()


class FunctionReranker:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        return list(await call(self._function, query, list(texts)))
