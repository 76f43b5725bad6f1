"""querylift as a Haystack component."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, Self

from querylift.config.secrets import refuse_secrets
from querylift.config.settings import plain
from querylift.errors import ConfigError, MissingExtraError
from querylift.integrations.fanout import Fanout, rewrite_turn
from querylift.rewriter import Rewriter
from querylift.types import KEYWORDS, Hit, Message, Rewrite
from querylift.waiting import call, run_sync

try:
    from haystack import Document, component, default_from_dict, default_to_dict
    from haystack.core.errors import DeserializationError, SerializationError
    from haystack.core.serialization import component_to_dict
    from haystack.dataclasses import ChatMessage
    from haystack.utils import deserialize_callable
except ImportError as error:
    raise MissingExtraError("The Haystack adapter", "haystack") from error

__all__ = ["QueryRewriter"]

_FORMAT = 1


@component
class QueryRewriter:
    """Rewrites a query and, given a `retriever`, asks it for each variant and fuses its documents.

        QueryRewriter(retriever=InMemoryBM25Retriever(store)).run("What about interns?", chat_history=messages)

    The outputs are `query` (the standalone question), `queries` (all that is worth searching), `rewrite` (the whole
    result, as a dict) and, with a retriever, `documents`. `settings` are the keywords of Rewriter, and a
    `chat_generator` takes the place of its `llm`.
    """

    def __init__(
        self, *, retriever: Any = None, chat_generator: Any = None, lexical: bool = False, **settings: Any
    ) -> None:
        if retriever is not None and "query" not in getattr(retriever, "__haystack_input__", ()):
            raise ConfigError(
                f"The retriever must be a component with a `query` input, and a {type(retriever).__name__} is not. "
                "Wrap an embedding retriever in Haystack's TextEmbeddingRetriever."
            )
        if chat_generator is not None and settings.get("llm") is not None:
            raise ConfigError("Give either a chat_generator or an llm, not both.")
        self.retriever, self.chat_generator, self.lexical, self.settings = retriever, chat_generator, lexical, settings
        documents: dict[str, Any] = {} if retriever is None else {"documents": list[Document]}
        component.set_output_types(self, query=str, queries=list[str], rewrite=dict[str, Any], **documents)
        self._open()

    def run(
        self,
        query: str,
        chat_history: list[ChatMessage] | None = None,
        filters: dict[str, Any] | None = None,
        top_k: int | None = None,
    ) -> dict[str, Any]:
        """`filters` and `top_k` go to every retrieval."""
        self.warm_up()
        return run_sync(self._answer("run", query, chat_history, filters, top_k))

    async def run_async(
        self,
        query: str,
        chat_history: list[ChatMessage] | None = None,
        filters: dict[str, Any] | None = None,
        top_k: int | None = None,
    ) -> dict[str, Any]:
        """`run`, without blocking the event loop."""
        await self.warm_up_async()
        method = "run_async" if hasattr(self.retriever, "run_async") else "run"
        return await self._answer(method, query, chat_history, filters, top_k)

    def warm_up(self) -> None:
        if self._closed:
            self._open()
        for part in (self.retriever, self.chat_generator):
            if hasattr(part, "warm_up"):
                part.warm_up()

    async def warm_up_async(self) -> None:
        await call(self.warm_up)
        if hasattr(self.retriever, "warm_up_async"):
            await self.retriever.warm_up_async()

    def close(self) -> None:
        self._closed = True
        for part in (self._rewriter, self.retriever, self.chat_generator):
            if hasattr(part, "close"):
                part.close()

    async def close_async(self) -> None:
        if hasattr(self.retriever, "close_async"):
            await self.retriever.close_async()
        await call(self.close)

    def to_dict(self) -> dict[str, Any]:
        """Raises SerializationError rather than write out a key, or drop a setting that is a Python object."""
        parts = {"retriever": self.retriever, "chat_generator": self.chat_generator}
        saved = {name: part and component_to_dict(part, name) for name, part in parts.items()}
        settings = {name: _saved(name, value) for name, value in self.settings.items()}
        return default_to_dict(self, version=_FORMAT, lexical=self.lexical, settings=settings, **saved)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        given = dict(data.get("init_parameters", {}))
        if given.pop("version", _FORMAT) != _FORMAT:
            raise DeserializationError("A newer querylift saved this QueryRewriter. Upgrade querylift.")
        given |= given.pop("settings", {})
        if isinstance(classifier := given.get("classifier"), str):
            if classifier.rpartition(":")[0].endswith(".py"):
                raise DeserializationError("In a saved pipeline, name the classifier as package.module:function.")
            # It names code to import, so it must pass the pipeline's `allowed_modules` like any other.
            deserialize_callable(classifier.replace(":", "."))
        return default_from_dict(cls, {**data, "init_parameters": given})

    def _open(self) -> None:
        llm: dict[str, Any] = {} if self.chat_generator is None else {"llm": _as_llm(self.chat_generator)}
        self._rewriter, self._closed = Rewriter(**self.settings | llm), False
        self._fanout = Fanout(self._rewriter, _as_hit, k=None, lexical=self.lexical)

    async def _answer(self, method: str, query: str, history: Any, filters: Any, top_k: int | None) -> dict[str, Any]:
        messages = [_message(item) for item in history] if isinstance(history, list | tuple) else history
        rewrite = await rewrite_turn(self._rewriter, query, messages)
        outputs = {"query": rewrite.text, "queries": _queries(rewrite, self.lexical), "rewrite": rewrite.to_dict()}
        if self.retriever is None:
            return outputs
        options = {name: value for name, value in (("filters", filters), ("top_k", top_k)) if value is not None}

        async def fetch(query: str) -> Any:
            return (await call(getattr(self.retriever, method), query=query, **deepcopy(options)))["documents"]

        return outputs | {"documents": await self._fanout.retrieve(rewrite, fetch, top_k)}


def _as_llm(generator: Any) -> Callable[[Sequence[Message]], str]:
    def haystack_generator(messages: Sequence[Message]) -> str:
        # The generator's own callback shows the answer. Only another callback, not None, overrides it.
        quiet = {"streaming_callback": lambda chunk: None} if getattr(generator, "streaming_callback", None) else {}
        chat = [ChatMessage.from_openai_dict_format(dict(message)) for message in messages]
        return generator.run(messages=chat, **quiet)["replies"][0].text or ""

    return haystack_generator


def _saved(name: str, value: Any) -> Any:
    def refuse(thing: object) -> None:
        raise SerializationError(f"The setting '{name}' holds a Python {type(thing).__name__}. Give a name or a path.")

    data = plain(value, refuse)
    try:
        refuse_secrets({name: data})
    except ConfigError as error:
        raise SerializationError(str(error)) from None
    return data


def _message(item: object) -> object:
    return {"role": item.role.value, "content": item.texts} if isinstance(item, ChatMessage) else item


def _queries(rewrite: Rewrite, lexical: bool) -> list[str]:
    variants = (variant.text for variant in rewrite.variants if lexical or variant.step != KEYWORDS)
    return list(dict.fromkeys([rewrite.text, rewrite.query, *variants]))


def _as_hit(document: Document) -> Hit:
    return Hit(document.id, math.nan if document.score is None else document.score, document.content or "")
