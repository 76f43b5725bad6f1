import asyncio
import threading
import time

import pytest
from scripted import FakeServer, Http

from querylift.errors import ConfigError, InputError, RetrievalError
from querylift.search import BM25, Hybrid, Searcher, as_retriever
from querylift.types import Context, Rewrite, Status, Variant

PASSAGE = Variant("made-up answer", "passage", "hyde")


def outcomes(results, step):
    return [event.outcome for event in results.rewrite.trace if event.step == step]


def test_every_retrieval_gets_its_own_copy_of_the_filter(search):
    seen = {}

    def store(query, k, filter):
        seen[query] = filter.pop("team")
        return [query]

    search(store, "q", "a", "b", "c", filter={"team": "hr"})
    assert seen == dict.fromkeys("qabc", "hr")


def test_a_filter_is_never_dropped_in_silence(search):
    with pytest.raises(InputError, match="takes none"):
        search(lambda query: [query], "q", filter={"team": "hr"})


def test_hits_say_which_texts_found_them(search):
    hits = search(lambda query: ["both", query], "q", "variant").hits
    assert {hit.id: hit.found_by for hit in hits} == {"both": ("q", "variant"), "q": ("q",), "variant": ("variant",)}


@pytest.mark.parametrize("fusion", ["rrf", "score"])
def test_the_originals_top_hit_keeps_a_place(found, fusion):
    def store(query):
        return ["right"] if query == "q" else list("abcdefgh")

    hits = found(store, "q", *(Variant(text, weight=9) for text in "xyz"), fusion=fusion)
    assert hits == ["a", "b", "c", "d", "right"]


def test_the_one_document_with_the_code_stays_first(found):
    store = BM25({"code": "ERR-4012 means a lapsed token", "other": "ERR-4013 login error", "guide": "login error"})
    assert found(store, "ERR-4012", "login error", "login problem", "error at login")[0] == "code"


def test_readings_are_summed_by_score_with_the_users_words(search):
    store = BM25({"cost": "cost of parking", "slack": "slack cost per seat", "zoom": "zoom cost per seat", "x": "x"})
    readings = Variant("slack cost", step="resolve", weight=0.6), Variant("zoom cost", step="resolve", weight=0.2)
    hits = search(store, "cost", *readings).hits

    def score(query):
        return next(hit.score for hit in store.search(query) if hit.id == "slack")

    assert [hit.id for hit in hits] == ["slack", "zoom", "cost"]
    assert hits[0].score == pytest.approx(0.2 * score("cost") + 0.6 * score("slack cost") + 0.2 * score("zoom cost"))


@pytest.mark.parametrize(("lexical", "shares"), [(True, [0.2, 0.4, 0.4]), (False, [0.2, 0.8, 0])])
def test_keywords_take_half_of_the_readings_weight_in_a_lexical_store_and_reach_no_other(search, lexical, shares):
    store = as_retriever(lambda query: [{"id": query, "text": query, "score": 1.0}], lexical=lexical)
    variants = Variant("reading", step="resolve", weight=0.8), Variant("q words", step="keywords", weight=0.8)
    scores = {hit.id: hit.score for hit in search(store, "q", *variants).hits}
    assert [scores.get(text, 0) for text in ("q", "reading", "q words")] == pytest.approx(shares)


def test_a_lexical_store_gets_the_weighted_question_with_the_passage_in_place_of_the_plain_one(found):
    answers = {"q": ["top", "plain"], "q q q q q made-up answer": ["boosted", "top"]}
    assert found(as_retriever(answers.__getitem__, lexical=True), "q", PASSAGE) == ["boosted", "top"]


def test_the_plain_ranking_stands_if_the_boosted_query_fails(found):
    assert found(as_retriever({"q": ["top"]}.__getitem__, lexical=True), "q", PASSAGE) == ["top"]


def test_each_part_of_a_hybrid_gets_the_passage_in_its_own_way(found):
    hybrid = Hybrid(as_retriever(lambda query: [f"L {query}"], lexical=True), lambda query: [f"D {query}"])
    assert set(found(hybrid, "q", PASSAGE)) == {"L q", "L q q q q q made-up answer", "D q", "D made-up answer"}


def test_six_blocking_retrievals_run_at_once(search):
    all_started = threading.Barrier(6, timeout=5)
    assert outcomes(search(lambda query: [all_started.wait()], "q", *"abcde"), "retrieve") == ["found"] * 6


def test_the_query_is_searched_once_and_before_the_rewrite_is_ready():
    asked = []

    async def main():
        started = asyncio.Event()

        async def store(query):
            asked.append(query)
            started.set()
            return [query]

        with Searcher(retriever=store).begin(Context()) as search:
            search.prefetch("q")
            await asyncio.wait_for(started.wait(), 5)
            return await search.finish(Rewrite("q", "q", Status.BYPASS_EMPTY_HISTORY, (Variant("v"),)))

    assert [hit.id for hit in asyncio.run(main()).hits] == asked == ["q", "v"]


def test_failed_and_late_retrievals_drop_out(search):
    async def store(query):
        if query == "hangs":
            await asyncio.Event().wait()
        return {"q": ["hit"]}[query]

    results = search(store, "q", "raises", "hangs", deadline=time.monotonic())
    assert [hit.id for hit in results.hits] == ["hit"]
    assert outcomes(results, "retrieve") == ["found", "failed", "late"]


def test_a_search_with_no_answer_at_all_names_the_cause(search):
    with pytest.raises(RetrievalError, match="ZeroDivisionError"):
        search(lambda query: 1 / 0, "q", "v")


def test_the_reranker_reads_the_top_50_against_the_resolved_question(found):
    seen = []

    def reranker(question, texts):
        seen.append((question, len(texts)))
        return [int(text) for text in texts]

    hits = found(lambda query: map(str, range(80)), "it?", text="leave?", reranker=reranker)
    assert (hits, seen) == (["49", "48", "47", "46", "45"], [("leave?", 50)])


async def never(question, texts):
    await asyncio.Event().wait()


@pytest.mark.parametrize(("reranker", "outcome"), [(never, "late"), (lambda question, texts: [1], "failed")])
def test_the_fused_order_stands_if_the_reranker_does_not_answer(search, reranker, outcome):
    results = search(lambda query: ["a", "b"], "q", reranker=reranker, timeout_s=0.05 if reranker is never else 5)
    assert ([hit.id for hit in results.hits], outcomes(results, "rerank")) == (["a", "b"], [outcome])


def test_reranking_over_http(found):
    reply = {"results": [{"index": 1, "relevance_score": 0.9}, {"index": 0, "relevance_score": 0.1}]}
    with FakeServer(Http(200, reply)) as server:
        assert found(lambda query: ["a", "b"], "q", reranker={"url": server.url, "model": "m"}) == ["b", "a"]
    assert server.requests == [{"query": "q", "documents": ["a", "b"], "top_n": 2, "model": "m"}]


def test_bad_options_name_the_choices(search):
    with pytest.raises(ConfigError, match="'rrf' or 'score'"):
        Searcher(retriever=["a"], fusion="rff")
    with pytest.raises(InputError, match="1 or more"):
        search(["a"], "a", k=0)
