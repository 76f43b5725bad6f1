"""querylift in front of a LangChain retriever."""

from importlib.util import find_spec

from querylift.errors import MissingExtraError

if find_spec("langchain_core") is None:
    raise MissingExtraError("The LangChain adapter", "langchain")

from querylift.integrations.langchain.chain import create_history_aware_retriever
from querylift.integrations.langchain.model import as_llm
from querylift.integrations.langchain.retriever import RewritingRetriever

__all__ = ["RewritingRetriever", "as_llm", "create_history_aware_retriever"]
