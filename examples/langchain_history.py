"""Swap one import, and a LangChain retriever understands follow-ups. Needs the `langchain` extra."""

from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from querylift.integrations.langchain import create_history_aware_retriever

prices = {"Mail": 3, "Drive": 8}
pages = [Document(f"Harbor {name} costs ${price}.", metadata={"topic": name}) for name, price in prices.items()]
yours = RunnableLambda(lambda query: [page for page in pages if page.metadata["topic"] in query])  # Any retriever.

retriever = create_history_aware_retriever(None, yours)  # None: the built-in model alone. Or pass your chat model.
history = [("human", "What is Harbor Drive?"), ("ai", "Harbor Drive is our file storage service.")]
for document in retriever.invoke({"input": "How much does it cost?", "chat_history": history}):
    print(document.page_content, document.metadata)
