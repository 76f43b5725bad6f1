import gzip
import json
import math
import os

import pytest

from querylift.errors import ConfigError, InputError
from querylift.paths import cache_dir
from querylift.search import BM25, corpora, indexing, storage


def ids(store, query, **options):
    return [hit.id for hit in store.search(query, **options)]


@pytest.fixture
def corpus(tmp_path):
    file = tmp_path / "corpus.jsonl"
    file.write_text('{"id": "a", "text": "apple"}\n{"id": "b", "text": "mango"}\n')
    return file


def kept_file():
    (file,) = (cache_dir() / "indexes").iterdir()
    return file


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("报销", ["travel"]),
        ("差旅费怎么报销？", ["travel"]),
        ("假", ["leave"]),
        ("ＶＰＮ连不上", ["vpn"]),
        ("resetting passwords", ["vpn"]),
        ("err4012", ["code"]),
        ("IT", ["code"]),
        ("nothing like it", []),
        ("？！", []),
    ],
)
def test_only_documents_that_share_a_term_are_hits(query, expected):
    texts = {
        "travel": "差旅报销标准",
        "leave": "年假申请流程",
        "vpn": "reset a VPN password",
        "code": "ERR-4012: ask IT",
    }
    assert ids(BM25(texts), query, k=100) == expected


def test_the_score_is_lucenes():
    (hit,) = BM25(["cat cat dog", "dog", "fish bird"]).search("cat")
    assert hit.score == pytest.approx(math.log(1 + 2.5 / 1.5) * 2 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2)))


def test_batches_make_the_same_index_as_one_pass(documents, monkeypatch):
    documents += [{"id": "zh", "text": "年假 leave，请假"}, {"id": "zh2", "text": "年假年假"}]
    whole = BM25(documents).search("leave travel vpn 年假", 9)
    monkeypatch.setattr(indexing, "_BATCH_TERMS", 3)
    assert BM25(documents).search("leave travel vpn 年假", 9) == whole


def test_filters(documents, check_filters):
    check_filters(BM25(documents))


def test_a_filter_ignores_the_case_of_a_field_but_not_of_its_value(tmp_path):
    (tmp_path / "c.csv").write_text("ID,Text,Team\na,leave,hr\nb,leave,HR\n")
    store = BM25(tmp_path / "c.csv")
    assert ids(store, "leave", filter={"team": "hr"}) == ids(store, "leave", filter={"Team": "hr"}) == ["a"]


def test_a_filter_applies_before_the_cut_and_reaches_nested_fields():
    store = BM25([{"id": n, "text": "leave" + " x" * n, "metadata": {"acl": {"n": n}}} for n in range(9)])
    assert ids(store, "leave", k=1, filter={"acl.n": 8}) == ids(store, "leave", filter={"acl": {"n": "8"}}) == ["8"]
    with pytest.raises(InputError, match="a value or a list"):
        store.search("leave", filter={"n": {"$gt": 3}})


@pytest.mark.parametrize(
    ("documents", "message"),
    [([], "empty"), ([" "], "empty"), ([{"id": 1, "text": "a"}, {"id": "1", "text": "b"}], "both have the id")],
)
def test_a_bad_corpus_is_refused(documents, message):
    with pytest.raises(InputError, match=message):
        BM25(documents)


def test_gzip_csv_and_folders(tmp_path):
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(b'{"_id": "z", "title": "Leave", "text": "ten days"}\n'))
    (tmp_path / "c.csv").write_text("id,text,team\nc,ten days of leave,hr\n")
    (tmp_path / "hr.md").write_text("# Leave\n\nTen days.\n")
    assert ids(BM25(tmp_path / "c.jsonl.gz"), "leave") == ["z"]
    assert ids(BM25(tmp_path / "c.csv"), "leave", filter={"team": "hr"}) == ["c"]
    assert ids(BM25(tmp_path), "leave") == ["hr.md#1"]


def test_the_index_is_kept(corpus, monkeypatch):
    BM25(corpus)
    monkeypatch.delattr(corpora, "build_index")
    assert ids(BM25(corpus), "apple") == ["a"]


def test_an_edit_rebuilds_it_even_with_the_same_size_and_time(corpus):
    before, stat = BM25(corpus), corpus.stat()
    corpus.write_text(corpus.read_text().replace("apple", "lemon"))
    os.utime(corpus, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (ids(BM25(corpus), "lemon"), ids(BM25(corpus), "apple"), ids(before, "apple")) == (["a"], [], ["a"])
    assert kept_file().suffix == ".index"


@pytest.mark.parametrize("length", [0, 10, -5])
def test_a_damaged_index_is_rebuilt(corpus, length):
    BM25(corpus)
    kept_file().write_bytes(kept_file().read_bytes()[:length])
    assert ids(BM25(corpus), "mango") == ["b"]


def test_a_newer_index_is_refused(corpus):
    BM25(corpus)
    kept_file().write_text(json.dumps({"version": storage.VERSION + 1}))
    with pytest.raises(ConfigError, match="newer querylift"):
        BM25(corpus)


def test_a_cache_that_cannot_be_written_only_warns(corpus, monkeypatch, caplog):
    monkeypatch.setenv("QUERYLIFT_CACHE_DIR", str(corpus))
    assert ids(BM25(corpus), "apple") == ["a"]
    assert "QUERYLIFT_CACHE_DIR" in caplog.text
