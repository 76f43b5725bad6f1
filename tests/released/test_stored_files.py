"""What version 0.1.0 stored must always open. It wrote everything in files/, so never write those again."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from scripted import ScriptedLLM

from querylift import Turn
from querylift.augment.resume import SavedReplies
from querylift.config import read_config
from querylift.evaluate import evaluate, read_data
from querylift.llm import ask, load_prompt
from querylift.llm.cache import CachedLLM, DiskStore
from querylift.paths import cache_dir
from querylift.search import BM25, Dense, storage
from querylift.server.decision_log import DecisionLog
from querylift.server.metrics import Metrics


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("files"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def place(name, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(name, target)


def reply_of(llm):
    return asyncio.run(ask(llm, load_prompt("hyde", replacement="{query}"), "年假有几天？", str)).value


def test_a_config(tmp_path):
    settings = read_config("querylift.toml")
    assert (settings.llm, settings.domain, settings.expand) == ("ollama:qwen3:4b", "人力资源", ("terms", "hyde"))
    assert (settings.strategies, settings.prices.completion_per_million) == ({"hyde": {"weight": 0.5}}, 2)
    assert settings.retriever["headers"] == {"Authorization": "Bearer ${SEARCH_KEY}"}
    assert Path(settings.cache.disk) == tmp_path / "replies.sqlite"


def test_the_llm_cache():
    assert reply_of(CachedLLM(ScriptedLLM("paid for again"), stores=[DiskStore("replies.sqlite")])) == "年假天数"


def test_the_replies_of_an_unfinished_augment():
    place("replies.sqlite", cache_dir() / "unfinished" / "bbf465c03eb19c96" / "replies.sqlite")
    assert reply_of(SavedReplies("augment /questions.csv 0").around(ScriptedLLM("paid for again"))) == "年假天数"


def test_an_index_is_used_as_it_is():
    place("corpus.index", kept := storage.file_for(Path("corpus.jsonl")))
    store = BM25("corpus.jsonl")
    found = [store.search(query, filter={"team": ["hr", "finance"]})[0].id for query in ("年假", "cost", "err4012")]
    assert found == ["leave", "travel", "travel"]
    assert kept.read_bytes() == Path("corpus.index").read_bytes()


def test_vectors_are_not_paid_for_again():
    class Topics:
        name, asked = "topics", ()

        async def embed(self, texts):
            self.asked += tuple(texts)
            return [[float("年假" in text), float("Travel" in text)] for text in texts]

    place("corpus.vectors", storage.file_for(Path("corpus.jsonl"), "topics"))
    store = Dense("corpus.jsonl", Topics())
    assert len(store.embedder.asked) == 1  # To see that it is still the same model.
    assert asyncio.run(store.retrieve("Travel", 1))[0].id == "travel"


def test_a_report_as_the_baseline():
    report = evaluate("turns.jsonl", lambda query, history: query, baseline="report.json")
    assert report.measures["regression"].mean == 1
    assert not any("other data" in warning for warning in report.warnings)


def test_a_decision_log():
    DecisionLog(Path("decisions.jsonl"), Metrics())  # The service refuses a file that it may not add to.
    (old,) = read_data("decisions.jsonl").turns
    assert (old.query, old.history) == ("那实习生呢？", (Turn("user", "年假有几天？"),))
    assert evaluate([{"id": old.id, "query": old.query}], Path("decisions.jsonl")).outputs["decisions"][0].trace


def test_an_unfinished_batch_goes_on(cli):
    first = Path("rewritten.jsonl").read_bytes().splitlines()[0]
    assert "Resuming after row 1" in cli("rewrite", "--input", "turns.jsonl", "-o", "rewritten.jsonl").err
    kept, added = Path("rewritten.jsonl").read_bytes().splitlines()
    assert (kept, json.loads(added)["id"]) == (first, "b")
