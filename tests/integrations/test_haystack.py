import asyncio

import pytest

pytest.importorskip("haystack", reason="needs the haystack extra")

from adapting import ASKED, QUERY, REWRITE, SAID, sure, unsure
from haystack import Document, Pipeline
from haystack.components.generators.chat import MockChatGenerator, OpenAIChatGenerator
from haystack.components.retrievers import InMemoryBM25Retriever, InMemoryEmbeddingRetriever, MultiQueryTextRetriever
from haystack.core.errors import DeserializationError, SerializationError
from haystack.dataclasses import ChatMessage
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack.utils import Secret
from scripted import FakeServer

from querylift import ConfigError
from querylift.integrations.haystack import QueryRewriter

pytestmark = pytest.mark.integration

HISTORY = [ChatMessage.from_system("Be brief."), ChatMessage.from_user(ASKED), ChatMessage.from_assistant(SAID)]
INPUTS = {"query": QUERY, "chat_history": HISTORY}
ALLOWED = ["querylift.integrations.haystack"]


@pytest.fixture
def retriever():
    store = InMemoryDocumentStore()
    mail = Document(id="mail", content="Mail cost", meta={"team": "it"})
    store.write_documents([mail, Document(id="drive", content="Harbor Drive cost", meta={"team": "hr", "acl": [1]})])
    return InMemoryBM25Retriever(store, top_k=1)


def pipeline_of(component):
    pipeline = Pipeline()
    pipeline.add_component("search", component)
    return pipeline


def test_documents_keep_their_id_meta_and_score_sync_and_async(retriever):
    pipeline = pipeline_of(QueryRewriter(retriever=retriever, model=sure()))
    for result in (pipeline.run(INPUTS)["search"], asyncio.run(pipeline.run_async(INPUTS))["search"]):
        assert result["documents"] == retriever.run(REWRITE)["documents"]
        assert (result["query"], result["rewrite"]["status"]) == (REWRITE, "SUCCESS_REWRITTEN")
    assert len(pipeline.run({**INPUTS, "top_k": 2})["search"]["documents"]) == 2
    pipeline.close()
    filters = {"field": "meta.team", "operator": "==", "value": "it"}
    assert [found.id for found in pipeline.run({**INPUTS, "filters": filters})["search"]["documents"]] == ["mail"]


def test_with_no_retriever_its_queries_feed_haystacks_own(retriever):
    pipeline = pipeline_of(QueryRewriter(model=sure()))
    pipeline.add_component("many", MultiQueryTextRetriever(retriever=retriever))
    pipeline.connect("search.queries", "many.queries")
    assert {found.id for found in pipeline.run(INPUTS)["many"]["documents"]} == {"drive", "mail"}


@pytest.mark.parametrize("own_generator", [False, True])
def test_a_saved_pipeline_holds_no_key_and_works_when_loaded(retriever, monkeypatch, tmp_path, own_generator):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-saved")
    (tmp_path / "terms.txt").write_text("Harbor Drive, cloud disk")
    with FakeServer(REWRITE) as server:
        llm = {"llm": "openai:small", "llm_url": server.url}
        if own_generator:
            llm = {"chat_generator": OpenAIChatGenerator(api_base_url=server.url)}
        settings = {"writer": "llm", "skip_below": 0, "deadline_ms": 60_000, "glossary": tmp_path / "terms.txt"}
        saved = pipeline_of(QueryRewriter(retriever=retriever, **llm, **settings)).dumps()
        loaded = Pipeline.loads(saved, allowed_modules=ALLOWED)
        result = loaded.run(INPUTS)["search"]
    assert "sk-never-saved" not in saved
    assert loaded.dumps() == saved
    assert (result["query"], result["documents"][0].id) == (REWRITE, "drive")
    assert "cloud disk" in result["queries"][-1]


def test_what_cannot_be_saved_safely_is_refused():
    with FakeServer(REWRITE) as server:
        url = server.url.replace("://", "://me:hunter22@")
        for settings, message in (({"llm": "openai:m", "llm_url": url}, "holds a key"), ({"llm": str}, "Python")):
            with pytest.raises(SerializationError, match=message):
                QueryRewriter(**settings).to_dict()
        generator = OpenAIChatGenerator(api_key=Secret.from_token("sk-literal"), api_base_url=server.url)
        with pytest.raises(ValueError, match="token"):
            QueryRewriter(chat_generator=generator).to_dict()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("version: 1", "version: 2", "newer querylift"), ("settings: {}", "settings: {classifier: 'math:sqrt'}", "math")],
)
def test_what_cannot_be_loaded_safely_is_refused(old, new, message):
    with pytest.raises(DeserializationError) as caught:
        Pipeline.loads(pipeline_of(QueryRewriter()).dumps().replace(old, new), allowed_modules=ALLOWED)
    assert message in str(caught.value.__cause__ or caught.value)


def test_a_streaming_generator_streams_nothing_of_the_rewrite():
    streamed = []
    component = QueryRewriter(
        chat_generator=MockChatGenerator(REWRITE, streaming_callback=streamed.append), model=unsure(), cache=False
    )
    assert component.run(**INPUTS)["query"] == asyncio.run(component.run_async(**INPUTS))["query"] == REWRITE
    assert streamed == []


def test_an_embedding_retriever_is_told_how_to_fit():
    with pytest.raises(ConfigError, match="TextEmbeddingRetriever"):
        QueryRewriter(retriever=InMemoryEmbeddingRetriever(InMemoryDocumentStore()))
