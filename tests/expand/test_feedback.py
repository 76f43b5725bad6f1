from types import SimpleNamespace

from expanding import expand, texts

from querylift.errors import RetrievalError
from querylift.expand import Feedback
from querylift.search import BM25

CORPUS = [
    {"id": "a", "text": "Annual leave is vacation. Vacation of 15 days needs approval.", "team": "hr"},
    {"id": "b", "text": "Unused leave: vacation carries over.", "team": "hr"},
    {"id": "c", "text": "Leave the laptop at the helpdesk.", "team": "it"},
    {"id": "d", "text": "年假属于带薪休假，带薪休假需要审批。", "team": "hr"},
]


def test_it_adds_the_likeliest_new_words_and_no_numbers():
    (text,) = texts(expand(Feedback(retriever=BM25(CORPUS)), "annual leave"))
    assert text.startswith("annual leave vacation ")
    assert "15" not in text
    assert text.count("leave") == 1


def test_chinese():
    assert "休假" in texts(expand(Feedback(retriever=BM25(CORPUS), words=2), "年假"))[0]


def test_the_filter_reaches_the_first_search():
    result = expand(Feedback(retriever=BM25(CORPUS)), "leave", filter={"team": "it"})
    assert texts(result) == ["leave laptop helpdesk"]


def test_no_hits_and_a_broken_store_add_nothing():
    async def broken(query, k, filter):
        raise RetrievalError("the store is down")

    assert expand(Feedback(retriever=BM25(CORPUS)), "zebra").trace[0].reason == "the first search found nothing"
    (event,) = expand(Feedback(retriever=SimpleNamespace(retrieve=broken)), "leave").trace
    assert (event.outcome, event.reason) == ("failed", "the store is down")
