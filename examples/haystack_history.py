"""A Haystack pipeline that understands follow-ups, saved and loaded again. Needs the `haystack` extra."""

from haystack import Document, Pipeline
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.dataclasses import ChatMessage
from haystack.document_stores.in_memory import InMemoryDocumentStore

from querylift.integrations.haystack import QueryRewriter

store, prices = InMemoryDocumentStore(), {"Mail": 3, "Drive": 8}
store.write_documents([Document(content=f"Harbor {app} costs ${n}.", meta={"topic": app}) for app, n in prices.items()])
pipeline = Pipeline()
pipeline.add_component("search", QueryRewriter(retriever=InMemoryBM25Retriever(store, top_k=1)))
pipeline = Pipeline.loads(pipeline.dumps(), allowed_modules=["querylift.integrations.haystack"])

history = [ChatMessage.from_user("What is Harbor Drive?"), ChatMessage.from_assistant("It is our file storage.")]
for document in pipeline.run({"query": "How much does it cost?", "chat_history": history})["search"]["documents"]:
    print(document.content, document.meta)
