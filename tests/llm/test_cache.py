import asyncio
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from scripted import HANG, ScriptedLLM, Slow

from querylift.errors import ConfigError, ModelError
from querylift.llm import LateError, ask, connect, load_prompt
from querylift.llm.breaker import Breaker
from querylift.llm.cache import CachedLLM, DiskStore, MemoryStore, SemanticIndex
from querylift.llm.replies import parse_rewrite
from querylift.types import Reply, Usage

PROMPT = load_prompt("rewrite")


def asking(llm, query="它多少钱？", history="甲", prompt=PROMPT, **options):
    return ask(llm, prompt, query, parse_rewrite, fields={"history": history}, **options)


def answer(*arguments, **options):
    return asyncio.run(asking(*arguments, **options))


def test_a_repeat_is_free_whatever_its_spacing_or_width():
    llm = CachedLLM(ScriptedLLM("one", "two"))
    assert answer(llm).usage == Usage(1, 10, 5)
    repeat = answer(llm, " 它多少钱? ")
    assert (repeat.value, repeat.usage) == ("one", Usage(cache_hits=1))


def test_case_counts_only_where_it_makes_another_word():
    llm = CachedLLM(ScriptedLLM("one", "two"))
    assert [answer(llm, query).value for query in ("Who runs it?", "who  runs it", "Who runs IT?")] == [
        "one",
        "one",
        "two",
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"query": "它多重？"},
        {"history": "乙"},
        {"temperature": 0.5},
        {"prompt": load_prompt("rewrite", domain="tax")},
        {"prompt": load_prompt("rewrite", replacement="{history} {query}")},
    ],
)
def test_whatever_shapes_the_reply_is_in_the_key(change):
    llm = CachedLLM(ScriptedLLM("one", "two"))
    assert [answer(llm).value, answer(llm, **change).value] == ["one", "two"]


def test_the_disk_outlives_the_process_but_is_not_shared_between_models():
    def fresh(llm):
        return answer(CachedLLM(llm, stores=[MemoryStore(), DiskStore()])).value

    assert [fresh(ScriptedLLM("one")), fresh(ScriptedLLM("two"))] == ["one", "one"]
    assert fresh(ScriptedLLM("three", name="other")) == "three"
    assert [fresh(connect(lambda _: "four")), fresh(connect(lambda _: "five"))] == ["four", "five"]


def test_failures_and_unusable_replies_are_not_kept():
    llm = CachedLLM(
        ScriptedLLM(ModelError("down"), "", "改写后：", Reply("cut in the mid", truncated=True), "good", "x")
    )
    with pytest.raises(ModelError):
        answer(llm)
    assert [answer(llm).value for _ in range(5)] == [None, None, None, "good", "good"]


def test_a_fallbacks_reply_is_not_kept():
    llm = CachedLLM(Breaker(ScriptedLLM(ModelError("down"), "first"), ScriptedLLM("second")))
    assert [answer(llm).value, answer(llm).value] == ["second", "first"]


def test_calls_in_flight_share_one_request_across_threads():
    model = ScriptedLLM(Slow(0.3, "one"), "two")
    llm = CachedLLM(model, stores=[])
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: answer(llm), range(4)))
    assert {each.value for each in answers} == {"one"}
    assert sum((each.usage for each in answers), Usage()) == Usage(1, 10, 5, cache_hits=3)


@pytest.mark.parametrize(
    ("script", "seconds", "expected"),
    [
        ([HANG, "two"], [0.05, 10], [LateError, "two"]),
        ([Slow(0.2, "one"), "two"], [10, 0.05, 10], ["one", LateError, "one"]),
        ([Slow(0.05, ModelError("down")), "two"], [10, 10], [ModelError, ModelError]),
    ],
)
def test_each_sharer_keeps_its_own_deadline(script, seconds, expected):
    async def together():
        llm = CachedLLM(ScriptedLLM(*script))
        calls = (asking(llm, deadline=time.monotonic() + wait) for wait in seconds)
        return await asyncio.gather(*calls, return_exceptions=True)

    assert [getattr(result, "value", type(result)) for result in asyncio.run(together())] == expected


@pytest.mark.parametrize("make_store", [MemoryStore, DiskStore])
def test_expiry(make_store, monkeypatch):
    llm = CachedLLM(ScriptedLLM("one", "two"), stores=[make_store()], ttl_s=100)
    assert answer(llm).value == answer(llm).value == "one"
    later = time.time() + 101
    monkeypatch.setattr(time, "time", lambda: later)
    assert answer(llm).value == "two"


def test_memory_drops_the_least_recently_used():
    llm = CachedLLM(ScriptedLLM("reply"), stores=[MemoryStore(max_entries=2)])
    assert [answer(llm, query).usage.cache_hits for query in "abacab"] == [0, 0, 1, 0, 1, 0]


def test_the_disk_keeps_to_its_size():
    async def fill(store):
        for number in range(60):
            await store.put(str(number), "x" * 10_000, 100)
        return await store.get("0"), await store.get("59")

    store = DiskStore(max_mb=0.2)
    oldest, newest = asyncio.run(fill(store))
    assert oldest is None
    assert newest is not None
    assert store.path.stat().st_size < 0.25 * 2**20


def test_a_damaged_file_costs_only_speed_and_a_newer_one_is_refused(tmp_path, caplog):
    (tmp_path / "damaged").write_text("not a database" * 50)
    assert answer(CachedLLM(ScriptedLLM("one"), stores=[DiskStore(tmp_path / "damaged")])).value == "one"
    assert caplog.text.count("cannot be used") == 1
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ConfigError, match="newer querylift"):
        DiskStore(tmp_path / "newer")


def semantic(embed):
    async def vectors(texts):
        return [embed(text) for text in texts]

    return CachedLLM(ScriptedLLM("one", "two"), semantic=SemanticIndex(SimpleNamespace(name="e", embed=vectors)))


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("如何开启自动续费", "怎么开启自动续费", True),
        ("如何开启自动续费", "如何关闭自动续费", False),
        ("fees in 2023", "fees in 2024", False),
        ("fix ERR-4012", "fix ERR-4013", False),
        ("orders that shipped", "orders that have not shipped", False),
    ],
)
def test_the_semantic_cache_never_crosses_a_changed_fact(first, second, shared):
    llm = semantic(lambda text: [1.0, 0.0])  # As blind as an embedder can be.
    answer(llm, first, similar=True)
    assert (answer(llm, second, similar=True).value == "one") == shared


@pytest.mark.parametrize(
    ("embed", "history"),
    [(lambda text: [1.0, 0.4 * ("tell" in text)], "甲"), (lambda text: [1.0], "乙"), (lambda text: 1 / 0, "甲")],
    ids=["too far", "another history", "embedder down"],
)
def test_the_semantic_cache_misses(embed, history):
    llm = semantic(embed)
    answer(llm, "the price", similar=True)
    assert answer(llm, "tell me the price", history, similar=True).value == "two"
