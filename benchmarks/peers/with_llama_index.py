"""LlamaIndex, with its default prompts. This also runs where querylift is not installed."""

from llama_index.core.chat_engine import CondenseQuestionChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.retrievers import BaseRetriever, QueryFusionRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.llms.openai_like import OpenAILike


class Echo(CustomQueryEngine):
    """Answers with the condensed question, which is then scored and searched like any other."""

    def custom_query(self, query_str):
        return query_str


def follow_ups(model, url):
    engine = CondenseQuestionChatEngine.from_defaults(Echo(), llm=_llm(model, url))

    def condense(query, history):
        engine.reset()  # Given no history, the engine would use its memory of the turn before.
        return engine.chat(query, [ChatMessage(**message) for message in history]).response

    return condense


def expansion(model, url, bm25, depth, **options):
    class Passages(BaseRetriever):
        def _retrieve(self, query_bundle):
            hits = bm25.search(query_bundle.query_str, depth)
            return [NodeWithScore(node=TextNode(id_=hit.id, text=hit.text), score=hit.score) for hit in hits]

    retriever = QueryFusionRetriever([Passages()], _llm(model, url), similarity_top_k=depth, **options)
    return lambda query: [found.node_id for found in retriever.retrieve(query)]


def _llm(model, url):
    return OpenAILike(model=model, api_base=url, api_key="none", is_chat_model=True, temperature=0, timeout=600)
