"""A LangChain retriever around another."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, patch_config
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.runnables.utils import ConfigurableFieldSpec
from pydantic import Field, PrivateAttr

from querylift.files.cells import pair_messages
from querylift.integrations.fanout import Fanout, rewrite_turn
from querylift.rewriter import Rewriter
from querylift.types import Hit
from querylift.waiting import run_sync

_PER_QUERY_KEY = re.compile("score|rank|distance|similarity", re.IGNORECASE)


class RewritingRetriever(BaseRetriever):
    """Rewrites a query, asks `retriever` for each variant, and returns its documents in fused order.

        RewritingRetriever(retriever=store.as_retriever()).invoke("What about interns?", chat_history=messages)

    The config and any other keyword go on to `retriever`.
    """

    retriever: Runnable[str, list[Document]]
    rewriter: Rewriter = Field(default_factory=Rewriter)
    k: int | None = None
    lexical: bool = False
    _fanout: Fanout[Document] = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        self._fanout = Fanout(self.rewriter, _as_hit, k=self.k, lexical=self.lexical)

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.retriever.config_specs

    # BaseRetriever hands on only the callbacks of a config, but its `configurable` may hold a tenant's filter.
    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return super().invoke(input, config, outer_config=config, **kwargs)

    async def ainvoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return await super().ainvoke(input, config, outer_config=config, **kwargs)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return run_sync(self._search(self.retriever.invoke, query, run_manager.get_child(), **kwargs))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return await self._search(self.retriever.ainvoke, query, run_manager.get_child(), **kwargs)

    async def _search(self, invoke: Callable[..., Any], query: str, callbacks: Any, /, **kwargs: Any) -> list[Document]:
        config = patch_config(kwargs.pop("outer_config", None), callbacks=callbacks)
        history = kwargs.pop("chat_history", None) or None
        # A LangChain model that found the chain's config here would stream the rewrite as part of the answer.
        chain = var_child_runnable_config.set(None)
        try:
            messages = list(_messages(history)) if isinstance(history, list | tuple) else history
            rewrite = await rewrite_turn(self.rewriter, query, messages)
        finally:
            var_child_runnable_config.reset(chain)
        return await self._fanout.retrieve(rewrite, partial(invoke, config=config, **kwargs), kwargs.get("k"))


def _as_hit(document: Document) -> Hit:
    """With no id, a document is known by its text and metadata, less whatever a store adds for each query."""
    lasting = sorted(repr(item) for item in document.metadata.items() if not _PER_QUERY_KEY.search(str(item[0])))
    id = document.id or sha256(repr((document.page_content, lasting)).encode()).hexdigest()
    return Hit(id, math.nan, document.page_content)


def _messages(history: Sequence[Any]) -> Iterator[object]:
    """LangChain's many spellings of a history, as messages that `read_history` knows."""
    for item in history:
        match item:
            case BaseMessage():
                role = getattr(item, "role", None) or item.type.removesuffix("MessageChunk")
                yield {"role": role, "content": str(item.text)}
            case str():
                yield {"role": "user", "content": item}
            case (first, second):
                yield from pair_messages(first, second)
            case {"type": str(role), "data": {"content": content}}:  # From messages_to_dict.
                yield {"role": role.removesuffix("MessageChunk"), "content": content}
            case _:
                yield item
