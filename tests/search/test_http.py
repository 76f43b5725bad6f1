import asyncio
from urllib.parse import parse_qs, urlsplit

import pytest
from scripted import DRIP, DROP, FakeServer, Http

from querylift.errors import ConfigError, InputError, RetrievalError
from querylift.search.endpoint import Endpoint

AWKWARD = '"报销" [a] AND {k} ${HOME} \\ & b=c\n'


@pytest.fixture
def server():
    with FakeServer(Http(200, {"results": [{"id": "a", "text": "found", "score": 2}]})) as server:
        yield server


def test_a_url_alone_is_enough(server, found):
    assert found(server.url, "q") == found(server.url, "q", filter={"team": "hr"}) == ["a"]
    assert server.requests == [{"query": "q", "k": 50}, {"query": "q", "k": 50, "filter": {"team": "hr"}}]


def test_a_query_stays_text_in_the_body_and_the_url(server, found):
    found({"url": server.url + "?q={query}", "body": '{"in": {"q": "ask: {query}"}, "n": {k}}'}, AWKWARD)
    assert server.requests == [{"in": {"q": f"ask: {AWKWARD}"}, "n": 50}]
    assert parse_qs(urlsplit(server.paths[0]).query) == {"q": [AWKWARD]}


def test_paths_to_the_hits_and_their_fields(server, search):
    server.play(Http(200, {"out": [{"rows": [{"key": 7, "doc": {"words": "found"}, "sim": 0.5}]}]}))
    paths = {"hits": "out[0].rows", "id_field": "key", "text_field": "doc.words", "score_field": "sim"}
    (hit,) = search({"url": server.url, **paths}, "q").hits
    assert (hit.id, hit.text, hit.score) == ("7", "found", 0.5)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Http(200, {"answer": 1}), "the fields answer. Set `hits`"),
        (Http(200, "<html>"), "did not answer with JSON"),
        (Http(401, "bad key sk-123456789"), r"401. Check the key in its headers. bad key \*\*\*$"),
        (Http(307, "", {"Location": "/elsewhere"}), "redirects"),
        (DROP, "cannot be reached"),
    ],
)
def test_failures_name_the_cause_and_never_the_key(server, search, monkeypatch, reply, message):
    monkeypatch.setenv("SEARCH_KEY", "sk-123456789")
    server.play(reply)
    with pytest.raises(RetrievalError, match=message):
        search({"url": server.url, "headers": {"Authorization": "Bearer ${SEARCH_KEY}"}}, "q")
    assert [headers["authorization"] for headers in server.headers] == ["Bearer sk-123456789"]


def test_a_server_that_trickles_meets_the_timeout(server):
    server.play(DRIP)
    with pytest.raises(RetrievalError, match="did not answer in"):
        asyncio.run(Endpoint(url=server.url, body={}, timeout_s=0.1).call())


def test_a_filter_with_no_place_in_the_request_is_refused(server, search):
    with pytest.raises(InputError, match="no place"):
        search({"url": server.url, "body": {"q": "{query}"}}, "q", filter={"team": "hr"})
    assert server.requests == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"body": {"q": "{qeury}"}}, "needs {query}"),
        ({"body": "q={query}"}, "not JSON"),
        ({"headers": {"X-Key": "${UNSET_SEARCH_KEY}"}}, "UNSET_SEARCH_KEY is not set"),
        ({"url": "127.0.0.1/search"}, "http://"),
    ],
)
def test_a_bad_request_is_refused_at_once(server, search, settings, message):
    with pytest.raises(ConfigError, match=message):
        search({"url": server.url, **settings}, "q")
