"""An embedder behind an OpenAI-compatible endpoint."""

import os
from collections.abc import Mapping, Sequence

from querylift.errors import ConfigError, ModelError, RetrievalError
from querylift.llm.providers import PRESETS
from querylift.search.endpoint import Endpoint

_PROVIDERS = ("openai", "ollama", "vllm", "llamacpp", "dashscope")
# A batch of passages can take minutes on a CPU. A query is cut short by its search's own deadline.
_TIMEOUT_S = 600.0
_BATCH, _DASHSCOPE_BATCH = 32, 10  # DashScope refuses a larger one.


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
        batch_size: int | None = None,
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
        if batch_size is None:
            batch_size = _DASHSCOPE_BATCH if "dashscope" in f"{provider.lower()} {url}" else _BATCH
        if batch_size < 1:
            raise ConfigError("The embedder's batch_size must be 1 or more.")
        body = {"model": "{model}", "input": "{texts}"}
        self._endpoint = Endpoint(
            url=_embeddings_url(url), body=body, headers=headers, path="data", timeout_s=_TIMEOUT_S
        )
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


def _embeddings_url(url: str) -> str:
    """From the server's root, the API's root or the endpoint itself."""
    base, mark, query = url.partition("?")
    if "/embeddings" not in (base := base.rstrip("/")):
        base += "/v1/embeddings" if base.count("/") == 2 else "/embeddings"
    return base + mark + query
