import asyncio
import threading

import pytest

pytest.importorskip("llama_index.core", reason="needs the llama-index extra")

from adapting import ASKED, QUERY, REWRITE, SAID, sure, unsure
from llama_index.core import MockEmbedding, VectorStoreIndex
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.llms import ChatMessage, CompletionResponse, MockLLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine, TransformQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from querylift import Rewriter
from querylift.integrations.llama_index import RewritingQueryTransform, RewritingRetriever, as_llm

pytestmark = pytest.mark.integration

HISTORY = [ChatMessage("Be brief.", role="system"), ChatMessage(ASKED), ChatMessage(SAID, role="assistant")]


class Embedding(MockEmbedding):
    def _get_text_embedding(self, text):
        return [1.0, 0.0] if "Drive" in text else [0.0, 1.0]

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)

    _get_query_embedding = _get_text_embedding


class Model(MockLLM):
    def complete(self, prompt, **_):
        return CompletionResponse(text=REWRITE)

    def stream_complete(self, prompt, **_):
        yield CompletionResponse(text="$8", delta="$8")


@pytest.fixture
def store():
    nodes = [TextNode(id_=name, text=f"{name} is paid.", metadata={"acl": [name]}) for name in ("Mail", "Drive")]
    return VectorStoreIndex(nodes, embed_model=Embedding(embed_dim=2)).as_retriever(similarity_top_k=1)


def test_nodes_keep_their_id_metadata_and_score_sync_and_async(store):
    shared = RewritingRetriever(store, Rewriter(model=sure()))
    bound = shared.with_history(HISTORY)
    embedded = QueryBundle(QUERY, embedding=[0.0, 1.0])
    for [found] in (bound.retrieve(QUERY), bound.retrieve(embedded), asyncio.run(bound.aretrieve(QUERY))):
        assert (found.node_id, found.metadata, found.score) == ("Drive", {"acl": ["Drive"]}, 1.0)
    assert shared.retrieve(QUERY)[0].node_id == "Mail"


def test_a_sync_retriever_leaves_the_loop_free_and_reports_to_its_callbacks():
    threads, spy = [], LlamaDebugHandler(print_trace_on_end=False)

    class SyncOnly(BaseRetriever):
        def _retrieve(self, query_bundle):
            threads.append(threading.current_thread())
            return [NodeWithScore(node=TextNode(text=query_bundle.query_str))]

    retriever = RewritingRetriever(SyncOnly(CallbackManager([spy])), Rewriter(model=sure()), chat_history=HISTORY)
    assert asyncio.run(retriever.aretrieve(QUERY))[0].text == REWRITE
    assert threading.current_thread() not in threads
    (outer, _), *inner = spy.get_event_pairs(CBEventType.RETRIEVE)
    assert sorted(spy._trace_map[outer.id_]) == sorted(start.id_ for start, _ in inner)
    assert len(inner) == 2


def test_a_chat_engine_shares_its_memory_and_llm_and_streams_only_the_answer(store):
    memory, model = ChatMemoryBuffer.from_defaults(), Model()
    retriever = RewritingRetriever(store, Rewriter(llm=as_llm(model), model=unsure()), chat_history=memory)
    response = ContextChatEngine.from_defaults(retriever, memory=memory, llm=model).stream_chat(QUERY, list(HISTORY))
    assert "".join(response.response_gen) == "$8"
    assert response.source_nodes[0].node_id == "Drive"
    assert asyncio.run(retriever.aretrieve(QUERY))[0].node_id == "Drive"


def test_the_transform_in_a_query_engine(store):
    inner = RetrieverQueryEngine.from_args(store, llm=MockLLM(), response_mode="generation")
    transform = RewritingQueryTransform(Rewriter(model=sure()))
    engine = TransformQueryEngine(inner, transform, transform_metadata={"chat_history": HISTORY})
    for response in (engine.query(QUERY), asyncio.run(engine.aquery(QUERY))):
        assert response.source_nodes[0].node_id == "Drive"
    untouched = QueryBundle(QUERY, embedding=[0.0, 1.0])
    assert transform.run(untouched) is untouched


def test_the_transform_embeds_expansions_and_drops_a_stale_embedding():
    rewriter = Rewriter(model=sure(), glossary={"Harbor Drive": ["cloud disk"]})
    transform = RewritingQueryTransform(rewriter, chat_history=HISTORY)
    bundle = asyncio.run(transform.arun(QueryBundle(QUERY, embedding=[0.0, 1.0])))
    assert (bundle.query_str, bundle.embedding, bundle.embedding_strs[0]) == (REWRITE, None, REWRITE)
    assert "cloud disk" in bundle.embedding_strs[1]
