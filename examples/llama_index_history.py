"""A LlamaIndex retriever that understands follow-ups. Needs the `llama-index` extra."""

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode

from querylift.integrations.llama_index import RewritingRetriever


class Yours(BaseRetriever):  # Any retriever, such as index.as_retriever().
    def _retrieve(self, query_bundle):
        drive = NodeWithScore(node=TextNode(text="Harbor Drive costs $8.", metadata={"topic": "Drive"}))
        return [drive] if "Drive" in query_bundle.query_str else []


history = [{"role": "user", "content": "What is Harbor Drive?"}, {"role": "assistant", "content": "Our file storage."}]
for found in RewritingRetriever(Yours(), chat_history=history).retrieve("How much does it cost?"):
    print(found.text, found.metadata)
