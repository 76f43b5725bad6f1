import asyncio
import math
import sys
from importlib import import_module

import pytest
from adapting import ASKED, QUERY, REWRITE, SAID, sure
from stand_in import chat

from querylift import ConfigError, Hit, Rewriter, Turn
from querylift.integrations.fanout import Fanout, rewrite_turn


def fused(answers, history=(ASKED, SAID), k=None, **settings):
    """Documents are (id, score) pairs, and `answers` has a list of them, or an exception, for each query."""

    def fetch(query):
        if isinstance(answers[query], Exception):
            raise answers[query]
        return answers[query]

    async def search():
        rewriter = Rewriter(model=sure(), **settings)
        fanout = Fanout(rewriter, lambda document: Hit(*document, text=document[0]), k=k, lexical=False)
        return await fanout.retrieve(await rewrite_turn(rewriter, QUERY, chat(*history)), fetch)

    return asyncio.run(search())


def test_an_untouched_query_gives_exactly_what_the_retriever_does():
    found = [("b", 1.0), ("a", 9.0), ("b", 1.0)]
    assert fused({QUERY: found}, history=()) == found


def test_as_many_come_back_as_the_retriever_gives_each_with_its_best_score():
    answers = {QUERY: [("mail", 3.0), ("drive", 1.0)], REWRITE: [("drive", 5.0), ("quota", 2.0)]}
    assert fused(answers) == [("drive", 5.0), ("mail", 3.0)]
    assert [id for id, _ in fused(answers, k=9)] == ["drive", "quota", "mail"]
    assert fused({QUERY: [], REWRITE: []}) == []


@pytest.mark.parametrize("score", [math.nan, -2.0, 0.5])
def test_the_rewrite_wins_a_single_place_whatever_the_scores(score):
    assert fused({QUERY: [("mail", score)], REWRITE: [("drive", score)]})[0][0] == "drive"


def test_a_failed_retrieval_drops_out_unless_it_is_the_last_or_the_rewriter_is_strict(caplog):
    answers = {QUERY: [("mail", 1.0)], REWRITE: KeyError("down")}
    assert fused(answers) == [("mail", 1.0)]
    assert "1 of 2 retrievals" in caplog.text
    with pytest.raises(KeyError):
        fused(answers, strict=True)
    with pytest.raises(KeyError):
        fused({**answers, QUERY: KeyError("down")})


def test_the_rewriters_reranker_has_the_last_word():
    answers = {QUERY: [("mail", 1.0)], REWRITE: [("drive", 1.0)]}
    assert fused(answers, reranker=lambda query, texts: [float(text == "mail") for text in texts]) == [("mail", 1.0)]


def test_a_memory_may_be_long_and_may_end_with_the_query():
    model = sure()
    asyncio.run(rewrite_turn(Rewriter(model=model), QUERY, chat(*[ASKED, SAID] * 1500, QUERY)))
    assert model.calls[0][1][-1] == Turn("assistant", SAID)


@pytest.mark.parametrize(
    ("adapter", "package", "extra"),
    [
        ("langchain", "langchain_core", "langchain"),
        ("llama_index", "llama_index.core.base.base_retriever", "llama-index"),
        ("haystack", "haystack", "haystack"),
    ],
)
def test_a_missing_framework_names_its_extra(monkeypatch, adapter, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"querylift.integrations.{adapter}", raising=False)
    with pytest.raises(ConfigError, match=f"the '{extra}' extra"):
        import_module(f"querylift.integrations.{adapter}")
