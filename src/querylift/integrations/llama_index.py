"""querylift in front of a LlamaIndex retriever or query engine."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

from querylift.errors import ConfigError, MissingExtraError
from querylift.integrations.fanout import Fanout, rewrite_turn
from querylift.rewriter import Rewriter
from querylift.types import KEYWORDS, Hit, Message
from querylift.waiting import call, run_sync

try:
    from llama_index.core.base.base_retriever import BaseRetriever
    from llama_index.core.indices.query.query_transform.base import BaseQueryTransform
    from llama_index.core.llms import LLM, ChatMessage
    from llama_index.core.memory import BaseMemory
    from llama_index.core.schema import NodeWithScore, QueryBundle
except ImportError as error:
    raise MissingExtraError("The LlamaIndex adapter", "llama-index") from error

__all__ = ["RewritingQueryTransform", "RewritingRetriever", "as_llm"]

ChatHistory = BaseMemory | Sequence[Any] | None


class RewritingRetriever(BaseRetriever):
    """Rewrites a query, asks `retriever` for each variant, and returns its nodes in fused order.

        RewritingRetriever(index.as_retriever(), chat_history=memory).retrieve("What about interns?")

    `chat_history` is a memory or a list of messages, and is read anew for each query.
    """

    def __init__(
        self,
        retriever: BaseRetriever,
        rewriter: Rewriter | None = None,
        *,
        chat_history: ChatHistory = None,
        k: int | None = None,
        lexical: bool = False,
    ) -> None:
        if not isinstance(retriever, BaseRetriever):
            raise ConfigError(f"A {type(retriever).__name__} is no LlamaIndex retriever. Try index.as_retriever().")
        super().__init__(callback_manager=getattr(retriever, "callback_manager", None))
        self._retriever, self._rewriter, self._chat_history = retriever, rewriter or Rewriter(), chat_history
        self._fanout = Fanout(self._rewriter, _as_hit, k=k, lexical=lexical)

    def with_history(self, chat_history: ChatHistory) -> Self:
        """A cheap copy for one conversation, so that one retriever can serve many users at once."""
        bound = copy.copy(self)
        bound._chat_history = chat_history
        return bound

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {"retriever": self._retriever}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return run_sync(self._search(self._retriever.retrieve, query_bundle, _messages(self._chat_history)))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        # The inherited `_aretrieve` is the sync one, which would block the loop.
        is_async = type(self._retriever)._aretrieve is not BaseRetriever._aretrieve
        retrieve = self._retriever.aretrieve if is_async else self._retriever.retrieve
        return await self._search(retrieve, query_bundle, await _amessages(self._chat_history))

    async def _search(self, retrieve: Callable[..., Any], asked: QueryBundle, messages: Any) -> list[NodeWithScore]:
        async def fetch(query: str) -> Any:
            # The bundle's embedding, if it has one, is that of the user's own words.
            return await call(retrieve, asked if query == asked.query_str else QueryBundle(query, asked.image_path))

        return await self._fanout.retrieve(await rewrite_turn(self._rewriter, asked.query_str, messages), fetch)


class RewritingQueryTransform(BaseQueryTransform):
    """Replaces a query with its standalone question, and has the variants embedded with it.

        TransformQueryEngine(engine, RewritingQueryTransform(chat_history=memory))

    A "chat_history" in the metadata of a run takes the place of this one.
    """

    def __init__(self, rewriter: Rewriter | None = None, *, chat_history: ChatHistory = None) -> None:
        self._rewriter, self._chat_history = rewriter or Rewriter(), chat_history

    async def arun(self, query: str | QueryBundle, metadata: dict[str, Any] | None = None) -> QueryBundle:
        """`run`, without blocking the event loop."""
        messages = await _amessages((metadata or {}).get("chat_history", self._chat_history))
        return await self._transform(QueryBundle(query) if isinstance(query, str) else query, messages)

    def _run(self, query_bundle: QueryBundle, metadata: dict[str, Any]) -> QueryBundle:
        return run_sync(self._transform(query_bundle, _messages(metadata.get("chat_history", self._chat_history))))

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts: dict[str, Any]) -> None:
        """The prompts belong to the Rewriter."""

    async def _transform(self, asked: QueryBundle, messages: Any) -> QueryBundle:
        rewrite = await rewrite_turn(self._rewriter, asked.query_str, messages)
        settled = rewrite.text != rewrite.query
        unwanted = (KEYWORDS, "resolve") if settled else (KEYWORDS,)  # These texts are embedded.
        variants = [variant.text for variant in rewrite.variants if variant.step not in unwanted]
        if not (settled or variants):
            return asked
        earlier = [text for text in asked.embedding_strs if text != asked.query_str]
        return QueryBundle(rewrite.text, asked.image_path, list(dict.fromkeys([rewrite.text, *variants, *earlier])))


def as_llm(model: LLM) -> Callable[[Sequence[Message]], str]:
    """A LlamaIndex LLM as the `llm` of a Rewriter. It never streams."""

    def llama_index_model(messages: Sequence[Message]) -> str:
        chat = [ChatMessage(role=message["role"], content=message["content"]) for message in messages]
        return model.chat(chat).message.content or ""

    return llama_index_model


def _messages(history: ChatHistory) -> Any:
    return history.get_all() if isinstance(history, BaseMemory) else history


async def _amessages(history: ChatHistory) -> Any:
    return await history.aget_all() if isinstance(history, BaseMemory) else history


def _as_hit(found: NodeWithScore) -> Hit:
    return Hit(found.node_id, math.nan if found.score is None else found.score, found.get_content())
