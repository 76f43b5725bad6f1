"""querylift, with no cache and no deadline to speak of, because the peers have neither."""

from querylift import Rewriter


def follow_ups(model, url, writer):
    return (Rewriter() if writer == "builtin" else _with_llm(model, url, writer=writer)).rewrite


def expansion(model, url, bm25, depth, fusion="rrf"):
    """Three rewordings, which is what both peers ask for."""
    three = {"expand": "multi-query", "strategies": {"multi-query": {"n": 3}}}
    rewriter = _with_llm(model, url, retriever=bm25, depth=depth, fusion=fusion, **three)
    return lambda query: [hit.id for hit in rewriter.search(query, k=depth).hits]


def _with_llm(model, url, **settings):
    return Rewriter(llm=f"openai:{model}", llm_url=url, cache=False, deadline_ms=600_000, **settings)
