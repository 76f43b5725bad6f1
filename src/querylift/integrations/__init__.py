"""Adapters for LangChain, LlamaIndex and Haystack. Each is a module of its own, which needs the extra of its name."""
