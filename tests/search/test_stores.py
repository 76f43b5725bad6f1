"""The adapters, against the real stores."""

import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx2
import pytest

from querylift.errors import ConfigError, RetrievalError
from querylift.types import Variant

pytestmark = pytest.mark.integration


def metadata(document):
    return {key: value for key, value in document.items() if key not in ("id", "text")}


@pytest.fixture
def check_store(search, check_filters, documents):
    def check(settings):
        hits = search(settings, "annual leave", Variant("a holiday", "passage"), k=2).hits
        assert (hits[0].id, hits[0].text) == ("annual", "annual leave")
        assert hits[0].metadata.items() >= metadata(documents[0]).items()
        first, second = search(settings, "annual leave", k=2).hits
        assert (first.id, second.id) == ("annual", "sick")
        assert first.score > second.score
        check_filters(settings)

    return check


@pytest.fixture
def chroma_url(tmp_path):
    pytest.importorskip("chromadb")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", port]
    with subprocess.Popen([*command, "--path", tmp_path / "served"], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if server.poll() is not None or probe.connect_ex(("127.0.0.1", int(port))) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def fill_chroma(documents, by_topic):
    def fill(client, space="l2"):
        texts = [document["text"] for document in documents]
        collection = client.create_collection("docs", embedding_function=None, metadata={"hnsw:space": space})
        collection.add([one["id"] for one in documents], by_topic(texts), list(map(metadata, documents)), texts)
        return {"type": "chroma", "collection": "docs", "embedder": by_topic}

    return fill


def test_chroma_in_a_folder(tmp_path, fill_chroma, check_store, search):
    client = pytest.importorskip("chromadb").PersistentClient(tmp_path)
    settings = fill_chroma(client) | {"path": tmp_path}
    check_store(settings)
    check_store(settings | {"path": None, "client": client})
    with pytest.raises(ConfigError, match="It has: docs"):
        search(settings | {"collection": "doc"}, "q")
    with pytest.raises(ConfigError, match="not a Chroma folder"):
        search(settings | {"path": tmp_path / "typo"}, "q")
    assert not (tmp_path / "typo").exists()
    with pytest.raises(RetrievalError, match="dimension"):
        search(settings | {"embedder": lambda texts: [[1.0]]}, "q")


def test_chroma_on_a_server(chroma_url, fill_chroma, check_store):
    client = pytest.importorskip("chromadb").HttpClient(chroma_url)
    check_store(fill_chroma(client, "cosine") | {"url": chroma_url})


@pytest.mark.parametrize(("distance", "vector", "nested"), [("Cosine", "", False), ("Euclid", "dense", True)])
def test_qdrant_in_a_folder(tmp_path, documents, by_topic, check_store, search, distance, vector, nested):
    qdrant = pytest.importorskip("qdrant_client")
    client, config = qdrant.QdrantClient(path=str(tmp_path)), qdrant.models.VectorParams(size=3, distance=distance)
    client.create_collection("docs", {vector: config} if vector else config)
    for at, one in enumerate(documents):
        payload = {"page_content": one["text"], "metadata": metadata(one) | {"id": one["id"]}} if nested else one
        point = qdrant.models.PointStruct(id=at, vector={vector: by_topic([one["text"]])[0]}, payload=payload)
        client.upsert("docs", [point])
    settings = {
        "type": "qdrant",
        "collection": "docs",
        "embedder": by_topic,
        "id_field": "metadata.id" if nested else "id",
    }

    check_store(settings | {"client": client})
    settings["path"] = tmp_path
    with pytest.raises(ConfigError, match="already accessed"):
        search(settings, "q")
    client.close()
    with pytest.raises(ConfigError, match="It has: docs"):
        search(settings | {"collection": "doc"}, "q")
    with pytest.raises(ConfigError, match="Set `vector`"):
        search(settings | {"vector": "other"}, "q")
    with pytest.raises(RetrievalError, match="embedder that filled"):
        search(settings | {"embedder": lambda texts: [[1.0]]}, "q")
    check_store(settings)


def test_qdrant_is_asked_only_what_its_payload_index_can_answer(by_topic, found, monkeypatch):
    qdrant = pytest.importorskip("qdrant_client")
    client, models = qdrant.QdrantClient(":memory:"), qdrant.models
    client.create_collection("docs", models.VectorParams(size=3, distance="Cosine"))
    payloads = [{"year": 2024}, {"year": "2024"}, {"metadata": {"year": 2024}}]
    client.upsert("docs", [models.PointStruct(id=at, vector=[1, 0, 0], payload=one) for at, one in enumerate(payloads)])
    settings = {"type": "qdrant", "collection": "docs", "embedder": by_topic, "client": client}
    assert sorted(found(settings, "leave", filter={"year": "2024"})) == ["0", "1", "2"]

    # Embedded Qdrant builds no payload index, so say that there is one.
    info = client.get_collection("docs")
    info.payload_schema = {"year": models.PayloadIndexInfo(data_type="integer", points=1)}
    monkeypatch.setattr(client, "get_collection", lambda name: info)
    assert found(settings, "leave", filter={"year": "2024"}) == ["0"]


@pytest.mark.parametrize("nested", [False, True])
def test_opensearch(documents, check_store, search, found, nested):
    if not (url := os.environ.get("QUERYLIFT_TEST_OPENSEARCH_URL")):
        pytest.skip("needs a server: run scripts/local-opensearch, and set QUERYLIFT_TEST_OPENSEARCH_URL")
    index = f"querylift-test-{uuid.uuid4().hex}"
    settings = {"type": "opensearch", "url": url, "index": index}
    with pytest.raises(RetrievalError, match="no such index"):
        search(settings, "q")
    with httpx2.Client(base_url=url, timeout=60) as client:
        try:
            for one in documents:
                source = {"text": one["text"]} | ({"metadata": metadata(one)} if nested else metadata(one))
                client.put(f"/{index}/_doc/{one['id']}?refresh=true", json=source).raise_for_status()
            check_store(settings)
            assert found(settings, "finance") == ["trip"]
            assert found(settings | {"fields": ["text^2"]}, "finance") == []
        finally:
            client.delete(f"/{index}")


@pytest.mark.integration
def test_qdrant_as_llama_index_and_haystack_fill_it(by_topic, search):
    qdrant = pytest.importorskip("qdrant_client")
    node = pytest.importorskip("llama_index.core.schema").TextNode(text="annual leave", metadata={"team": "hr"})
    payloads = [
        pytest.importorskip("llama_index.core.vector_stores.utils").node_to_metadata_dict(node),
        {"id": "sick", "content": "sick leave", "meta": {"team": "hr"}},
        {"id": "trip", "content": "travel costs", "meta": {"team": "finance"}},
    ]
    client = qdrant.QdrantClient(":memory:")
    client.create_collection("docs", qdrant.models.VectorParams(size=3, distance="Cosine"))
    client.upload_collection("docs", by_topic(["leave", "leave travel", "travel"]), payloads, ids=[1, 2, 3])
    store = {"type": "qdrant", "collection": "docs", "client": client, "embedder": by_topic}
    hits = search(store, "leave", filter={"team": "hr"}).hits
    assert [(hit.text, hit.metadata["team"]) for hit in hits] == [("annual leave", "hr"), ("sick leave", "hr")]
