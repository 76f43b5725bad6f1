import sys

import pytest

from querylift.errors import ConfigError, MissingExtraError
from querylift.search import open_retriever


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "pinecone"}, "Choose one of: bm25, dense"),
        ({"corpos": "docs"}, "Did you mean 'corpus'"),
        ({"type": "dense", "corpus": ["a"]}, "Set 'embedder'"),
        ({"type": "hybrid", "corpus": ["a"]}, "`corpus` and `embedder`"),
        ({"type": "hybrid", "retrievers": [["a"], ["b"]], "weights": [1]}, "takes 2 weights"),
        ({"type": "opensearch", "url": "", "index": "i", "fields": "text"}, "'fields' of the opensearch retriever"),
        ({"type": "chroma", "collection": "c", "embedder": "e"}, "exactly one of: path, url, client"),
    ],
)
def test_bad_settings_name_the_fix(settings, message):
    with pytest.raises(ConfigError, match=message):
        open_retriever(settings)


@pytest.mark.parametrize(
    ("module", "extra", "settings"),
    [
        ("chromadb", "chroma", {"collection": "c", "path": "p"}),
        ("qdrant_client", "qdrant", {"collection": "c", "path": "p"}),
        ("sentence_transformers", "dense", {"corpus": ["a"]}),
    ],
)
def test_a_missing_extra_is_named(module, extra, settings, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"\.\[{extra}\]"):
        open_retriever({"type": extra, "embedder": "model", **settings})


def test_a_corpus_may_be_a_str_or_a_path(tmp_path, found):
    (tmp_path / "a.txt").write_text("annual leave")
    hybrid = {"type": "Hybrid", "retrievers": [{"corpus": tmp_path}, {"corpus": str(tmp_path)}], "weights": [1, 0.5]}
    assert found(hybrid, "leave") == found(tmp_path, "leave") == ["a.txt#1"]
