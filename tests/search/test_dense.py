import asyncio
import json
from types import SimpleNamespace

import pytest
from scripted import FakeServer, Http

from querylift.errors import ConfigError, ModelError
from querylift.search import Dense, dense, open_embedder


class Counting:
    name = "counting"

    def __init__(self, function):
        self.function, self.texts = function, []

    async def embed(self, texts):
        vectors = self.function(texts)
        self.texts += texts
        return vectors


@pytest.fixture
def corpus(tmp_path, documents):
    file = tmp_path / "corpus.jsonl"
    file.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return file


def test_filters(documents, by_topic, check_filters):
    check_filters(Dense(documents, by_topic))


def test_a_hybrid_returns_the_dense_hits_when_bm25_finds_nothing(documents, by_topic, found):
    hybrid = {"type": "hybrid", "corpus": iter(documents), "embedder": by_topic}
    assert found(documents, "holiday") == []
    assert found(hybrid, "holiday", k=2) == ["annual", "sick"]


def test_a_hybrid_returns_the_bm25_hits_when_the_embedder_fails(documents, by_topic, search):
    def embedder(texts):
        return by_topic(texts) if len(texts) > 1 else [[float("nan")] * 3]

    results = search({"type": "hybrid", "corpus": documents, "embedder": embedder}, "vpn")
    assert [hit.id for hit in results.hits] == ["remote"]
    assert "one vector of numbers" in results.rewrite.trace[1].reason


def test_only_changed_passages_are_embedded_again(corpus, by_topic, found):
    Dense(corpus, Counting(by_topic))
    corpus.write_text(corpus.read_text().replace("travel costs", "vpn vpn costs"))
    store = Dense(corpus, again := Counting(by_topic))
    assert again.texts == ["annual leave", "vpn vpn costs"]  # The first checks that the model is the same.
    assert set(found(store, "vpn", k=2)) == {"trip", "remote"}


def test_another_model_under_the_same_name_is_noticed(corpus, by_topic, found):
    Dense(corpus, Counting(by_topic))
    mirrored = Counting(lambda texts: [vector[::-1] for vector in by_topic(texts)])
    assert found(Dense(corpus, mirrored), "vpn", k=1) == ["remote"]


def test_embedding_goes_on_from_where_it_failed(corpus, by_topic, monkeypatch):
    monkeypatch.setattr(dense, "_BATCH", 3)
    with pytest.raises(ModelError):
        Dense(corpus, Counting(lambda texts: by_topic(texts) if len(texts) == 3 else []))
    Dense(corpus, again := Counting(by_topic))
    assert again.texts == ["annual leave", "vpn set-up"]


def test_an_openai_compatible_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123456789")
    shuffled = [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]
    with FakeServer(Http(200, {"data": shuffled}), Http(200, {"data": shuffled[1:]}), Http(500)) as server:
        embedder = open_embedder({"model": "openai:e5", "url": server.url, "query_prefix": "q: ", "batch_size": 2})
        assert asyncio.run(embedder.embed(["a", "b", "c"])) == [[1, 0], [0, 1], [1, 0]]
        with pytest.raises(ModelError, match="HTTP 500"):
            asyncio.run(embedder.embed(["a"]))
    assert server.requests[:2] == [{"model": "e5", "input": ["q: a", "q: b"]}, {"model": "e5", "input": ["q: c"]}]
    assert (server.paths[0], server.headers[0]["authorization"]) == ("/v1/embeddings", "Bearer sk-123456789")


@pytest.mark.parametrize(
    ("source", "message"),
    [("openai:m", "OPENAI_API_KEY is not set"), ("opnai:m", "The providers are"), (3, "not a int")],
)
def test_a_bad_embedder_is_refused_at_once(source, message, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ConfigError, match=message):
        open_embedder(source)


def test_dashscope_gets_ten_texts_at_a_time_and_a_query_stays_after_the_path():
    with FakeServer(Http(200, {"data": []})) as server:
        embedder = open_embedder({"model": "dashscope:text-embedding-v4", "url": f"{server.url}?region=cn"})
        asyncio.run(embedder.embed(["a"] * 12))
    assert [len(request["input"]) for request in server.requests] == [10, 2]
    assert server.paths[0] == "/v1/embeddings?region=cn"


@pytest.mark.parametrize(
    "methods", [("embed_documents", "embed_query"), ("get_text_embedding_batch", "get_query_embedding")]
)
def test_a_frameworks_embedder_embeds_the_query_as_a_query(documents, by_topic, found, methods):
    embedder = SimpleNamespace(**dict(zip(methods, (by_topic, lambda query: by_topic(["vpn"])[0]), strict=True)))
    assert found(Dense(documents, embedder), "working from home", k=1) == ["remote"]
