"""The replacement for LangChain's history-aware retriever."""

import logging
from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from querylift.errors import InputError
from querylift.integrations.langchain.model import as_llm
from querylift.integrations.langchain.retriever import RewritingRetriever
from querylift.rewriter import Rewriter


def create_history_aware_retriever(
    llm: Any,
    retriever: Runnable[str, list[Document]],
    prompt: object = None,
    *,
    k: int | None = None,
    lexical: bool = False,
    **settings: Any,
) -> Runnable[dict[str, Any], list[Document]]:
    """A Runnable from {"input", "chat_history"} to documents, called as LangChain's function of this name is.

    `llm` is a LangChain model, "PROVIDER:MODEL", None for the built-in model alone, or a whole Rewriter.
    `settings` are the keywords of Rewriter. `prompt` is accepted and not used: querylift has its own.
    """
    if prompt is not None:
        logging.getLogger("querylift").warning("The LangChain prompt is not used. Drop it, or set `prompts`.")
    if isinstance(llm, Rewriter):
        rewriter = llm.derive(**settings)
    else:
        rewriter = Rewriter(llm=as_llm(llm) if isinstance(llm, Runnable) else llm, **settings)
    rewriting = RewritingRetriever(retriever=retriever, rewriter=rewriter, k=k, lexical=lexical)

    def retrieve(inputs: dict[str, Any], config: RunnableConfig) -> list[Document]:
        return rewriting.invoke(_question(inputs), config, chat_history=inputs.get("chat_history"))

    async def aretrieve(inputs: dict[str, Any], config: RunnableConfig) -> list[Document]:
        return await rewriting.ainvoke(_question(inputs), config, chat_history=inputs.get("chat_history"))

    return RunnableLambda(retrieve, aretrieve, name="chat_retriever_chain")


def _question(inputs: Any) -> Any:
    if not isinstance(inputs, Mapping) or "input" not in inputs:
        raise InputError('A history-aware retriever takes {"input": "the question", "chat_history": [...]}.')
    return inputs["input"]
