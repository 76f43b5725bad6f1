import asyncio

import pytest

pytest.importorskip("langchain_core", reason="needs the langchain extra")

from adapting import ASKED, QUERY, REWRITE, SAID, sure, unsure
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, SystemMessage, messages_to_dict
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import ConfigurableField, RunnablePassthrough
from stand_in import chat

from querylift import InputError, Rewriter, Turn
from querylift.integrations.langchain import RewritingRetriever, create_history_aware_retriever

pytestmark = pytest.mark.integration


class Page(Document):
    pass


DRIVE, MAIL = Page("Drive is $8.", id="d", metadata={"acl": {"teams": ["hr"]}}), Page("Mail is $3.", id="m")
MESSAGES = [HumanMessage(ASKED), AIMessage(SAID)]
INPUTS = {"input": QUERY, "chat_history": MESSAGES}


class Store(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [DRIVE if "Drive" in query else MAIL]


class Spy(BaseCallbackHandler):
    def __init__(self):
        self.runs, self.model_events = [], []

    def on_retriever_start(self, serialized, query, *, run_id, parent_run_id, tags, **_):
        self.runs.append((query, run_id, parent_run_id, tags))

    def on_llm_new_token(self, token, **_):
        self.model_events.append(token)

    def on_llm_end(self, response, **_):
        self.model_events.append("<end>")


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda runnable, *args, **kwargs: runnable.invoke(*args, **kwargs)
    return lambda runnable, *args, **kwargs: asyncio.run(runnable.ainvoke(*args, **kwargs))


def test_the_stores_own_documents_come_back(invoke):
    retriever = create_history_aware_retriever(None, Store(), model=sure())
    assert invoke(retriever, INPUTS)[0] is DRIVE
    assert invoke(retriever, {"input": QUERY}) == invoke(retriever, {"input": QUERY, "chat_history": ""}) == [MAIL]
    with pytest.raises(InputError, match='"input"'):
        invoke(retriever, QUERY)


@pytest.mark.parametrize(
    "history",
    [
        [SystemMessage("Be brief."), HumanMessage([{"type": "text", "text": ASKED}]), AIMessageChunk(SAID)],
        [("system", "Be brief."), ("human", ASKED), ["ai", SAID]],
        [(ASKED, SAID)],
        [ASKED, {"type": "ai", "content": SAID}],
        chat(ASKED, SAID),
        messages_to_dict(MESSAGES),
    ],
)
def test_every_spelling_of_a_history(history):
    model = sure()
    create_history_aware_retriever(Rewriter(model=model), Store()).invoke({"input": QUERY, "chat_history": history})
    assert model.calls == [(QUERY, (Turn("user", ASKED), Turn("assistant", SAID)))]


def test_callbacks_config_and_keywords_reach_every_retrieval(invoke):
    calls, spy = [], Spy()

    class Tenants(BaseRetriever):
        tenant: str = ""

        def _get_relevant_documents(self, query, *, run_manager, **options):
            calls.append((query, self.tenant, options))
            return []

        async def _aget_relevant_documents(self, query, **options):
            return self._get_relevant_documents(query, **options)

    store = Tenants().configurable_fields(tenant=ConfigurableField(id="tenant"))
    retriever = RewritingRetriever(retriever=store, rewriter=Rewriter(model=sure()))
    config = {"callbacks": [spy], "tags": ["t"], "configurable": {"tenant": "acme"}}
    invoke(retriever, QUERY, config, chat_history=MESSAGES, filter={"team": "hr"})
    assert sorted(calls) == sorted((query, "acme", {"filter": {"team": "hr"}}) for query in (QUERY, REWRITE))
    (_, outer, _, _), *inner = spy.runs
    assert [(parent, tags) for _, _, parent, tags in inner] == [(outer, ["t"])] * 2


def test_documents_with_no_id_are_told_apart_by_text_and_metadata():
    class Chunks(Store):
        def _get_relevant_documents(self, query):
            chunks = [("same", "a.md"), ("same", "b.md"), ("other", "a.md")]
            return [Document(text, metadata={"id": file, "score": len(query)}) for text, file in chunks]

    assert len(create_history_aware_retriever(None, Chunks(), k=9, model=sure()).invoke(INPUTS)) == 3


@pytest.mark.parametrize("given_as", [lambda model: model, lambda model: model.ainvoke], ids=["model", "function"])
def test_the_rewrite_stays_out_of_streamed_events(given_as):
    model = FakeListChatModel(responses=[REWRITE])
    retriever = create_history_aware_retriever(given_as(model), Store(), model=unsure())
    answer = ChatPromptTemplate([("human", "{context}")]) | FakeListChatModel(responses=["$8"]) | StrOutputParser()
    chain = RunnablePassthrough.assign(context=retriever).assign(answer=answer)

    async def stream():
        return [event async for event in chain.astream_events(INPUTS, version="v2")]

    events = asyncio.run(stream())
    assert events[-1]["data"]["output"]["context"] == [DRIVE]
    assert "".join(event["data"]["chunk"].text for event in events if event["event"] == "on_chat_model_stream") == "$8"


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: model.bind(stop=["x"]).with_fallbacks([model])])
def test_handlers_on_the_model_see_nothing_of_the_rewrite(invoke, wrap):
    spy = Spy()
    model = FakeListChatModel(responses=[REWRITE], callbacks=[spy])
    assert invoke(create_history_aware_retriever(wrap(model), Store(), model=unsure()), INPUTS) == [DRIVE]
    assert (spy.model_events, model.callbacks) == ([], [spy])


def test_it_takes_the_place_of_langchains_own_in_a_retrieval_chain():
    chains = pytest.importorskip("langchain_classic.chains.retrieval", reason="needs langchain-classic")
    prompt = ChatPromptTemplate([("placeholder", "{chat_history}"), ("human", "{input}")])
    retriever = create_history_aware_retriever(FakeListChatModel(responses=[REWRITE]), Store(), prompt, model=unsure())
    chain = chains.create_retrieval_chain(retriever, prompt | FakeListChatModel(responses=["$8"]) | StrOutputParser())
    chunks = list(chain.stream(INPUTS))
    assert [chunk["context"] for chunk in chunks if "context" in chunk] == [[DRIVE]]
    assert "".join(chunk.get("answer", "") for chunk in chunks) == "$8"
