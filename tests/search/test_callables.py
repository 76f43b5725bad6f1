import asyncio
from types import SimpleNamespace

import pytest

from querylift.errors import ConfigError, RetrievalError
from querylift.search import as_retriever
from querylift.types import Hit


def retrieve(source, filter=None):
    return asyncio.run(as_retriever(source).retrieve("q", 3, filter))


@pytest.mark.parametrize(
    "item",
    [
        Hit("7", 0.5, "text", {"team": "hr"}),
        {"id": 7, "score": 0.5, "text": "text", "team": "hr"},
        {"_id": "7", "_score": "0.5", "content": "text", "metadata": {"team": "hr"}},
        (SimpleNamespace(id="7", page_content="text", metadata={"team": "hr"}), 0.5),
    ],
)
def test_the_usual_shapes_of_a_hit(item):
    assert retrieve(lambda query: [item]) == [Hit("7", 0.5, "text", {"team": "hr"})]


@pytest.mark.parametrize(
    "function",
    [
        lambda query, k, filter: [f"{k} {filter}"],
        lambda text, *, where=None, top_k=10: [f"{top_k} {where}"],
        lambda q, count, conditions: [f"{count} {conditions}"],
        lambda q, **options: ["{k} {filter}".format(**options)],
    ],
)
def test_k_and_the_filter_go_by_the_functions_own_names(function):
    assert retrieve(function, {"a": 1})[0].id == "3 {'a': 1}"


def test_async_generators_and_framework_retrievers():
    async def stream(query):
        yield query

    assert (
        retrieve(stream) == retrieve(SimpleNamespace(invoke=lambda input, config=None: [input])) == [Hit("q", 1, "q")]
    )


def test_the_order_is_trusted_over_scores_that_are_distances():
    assert [(hit.id, hit.score) for hit in retrieve(lambda query: [("a", 0.1), ("b", 0.7)])] == [("a", 1), ("b", 0.5)]


@pytest.mark.parametrize("answer", [None, "text", {"hits": []}, [{"name": "x"}]])
def test_an_answer_that_is_no_list_of_hits(answer):
    with pytest.raises(RetrievalError, match=r"list of hits|the fields name"):
        retrieve(lambda query: answer)


@pytest.mark.parametrize("source", [42, lambda: []])
def test_what_cannot_be_called_with_a_query_is_refused_at_once(source):
    with pytest.raises(ConfigError, match="query"):
        as_retriever(source)
