"""LangChain, as the docstrings of langchain-classic set it up. This also runs where querylift is not installed."""

from langchain_classic.chains import create_history_aware_retriever
from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda
from langchain_openai import ChatOpenAI

# The history-aware retriever has no default prompt. This is LangChain's own (MIT licence), word for word from the
# docstring of ConversationalRetrievalChain, which shows how to move to that retriever.
CONTEXTUALIZE = (
    "Given a chat history and the latest user question which might reference context in the chat history, "
    "formulate a standalone question which can be understood without the chat history. Do NOT answer the question, "
    "just reformulate it if needed and otherwise return it as is."
)


def follow_ups(model, url):
    """The retriever hands back the text that it was asked for, which is then scored and searched like any other."""
    prompt = ChatPromptTemplate.from_messages(
        [("system", CONTEXTUALIZE), MessagesPlaceholder("chat_history"), ("human", "{input}")]
    )
    chain = create_history_aware_retriever(_llm(model, url), RunnableLambda(lambda text: [Document(text)]), prompt)
    return lambda query, history: chain.invoke({"input": query, "chat_history": history})[0].page_content


def expansion(model, url, bm25, depth):
    from langchain_classic.retrievers import MultiQueryRetriever  # Late, or it would count as the follow-ups' import.

    class Passages(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [Document(hit.text, id=hit.id) for hit in bm25.search(query, depth)]

    retriever = MultiQueryRetriever.from_llm(Passages(), _llm(model, url))
    return lambda query: [document.id for document in retriever.invoke(query)]


def _llm(model, url):
    return ChatOpenAI(model=model, base_url=url, api_key="none", temperature=0)
