import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scripted import DRIP, HANG, FakeServer, Http, ScriptedLLM
from stand_in import StandInModel, chat

import querylift
from querylift import ConfigError, DeadlineError, InputError, ModelError, Rewriter, Status, Turn, handbook

HISTORY = chat("What is Harbor Drive?", "It is the file storage service.")
QUERY, GOOD = "How much does it cost?", "How much does Harbor Drive cost?"


def asking(llm, **settings):
    """A Rewriter that leaves every follow-up to the LLM."""
    return Rewriter(llm=llm, model=StandInModel(0.5), **settings)


def test_every_public_name_loads():
    assert all(getattr(querylift, name).__name__ == name for name in querylift.__all__)


def test_importing_the_package_and_the_command_loads_nothing_heavy():
    code = "import sys, querylift.cli; print(*{'numpy', 'pydantic', 'rich', 'asyncio', 'openai'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_only_real_turns_reach_the_model():
    model = StandInModel()
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is Sync?"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None},
        {"role": "tool", "content": "{}"},
        Turn("assistant", "<think>Dropbox?</think>A backup tool."),
    ]
    Rewriter(model=model).rewrite(QUERY, history)
    assert model.calls == [(QUERY, (Turn("user", "What is Sync?"), Turn("assistant", "A backup tool.")))]


def test_of_a_long_history_the_llm_reads_only_the_newest_turns():
    llm = ScriptedLLM("星河云盘支持导出吗？")
    history = chat(*["很久以前的话题。" * 300] * 200, "星河云盘是什么？", "文件存储服务。")
    assert asking(llm).rewrite("它支持导出吗？", history).text == "星河云盘支持导出吗？"
    assert len(str(llm.calls[0])) < 10_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "x" * 8001}, "8,000"),
        ({"query": " "}, "empty"),
        ({"query": None}, "must be text"),
        ({"history": chat(*"x" * 2001)}, "2,000"),
        ({"history": "User: hi"}, "list of messages"),
        ({"deadline_ms": -1}, "0 or more"),
        ({"filter": "team=hr"}, "A filter is a dict"),
        ({"k": 0}, "1 or more"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, message):
    model, searched = StandInModel(), []
    with pytest.raises(InputError, match=message):
        Rewriter(model=model, retriever=searched.append).search(**{"query": QUERY, "history": HISTORY, **arguments})
    assert model.calls == searched == []


def test_a_corpus_that_cannot_be_read_is_a_bad_set_up(tmp_path):
    with pytest.raises(ConfigError, match="no such file"):
        Rewriter(retriever=tmp_path / "missing")


@pytest.mark.parametrize(
    ("fault", "status"),
    [(HANG, Status.FALLBACK_TIMEOUT), (DRIP, Status.FALLBACK_TIMEOUT), (Http(401), Status.FALLBACK_MODEL_ERROR)],
)
def test_a_bad_server_gives_the_original_and_the_next_call_works(fault, status):
    with FakeServer(GOOD) as server, asking("openai:m", llm_url=server.url, cache=False) as rewriter:
        assert rewriter.rewrite(QUERY, HISTORY).text == GOOD
        server.play(fault)
        result = rewriter.rewrite(QUERY, HISTORY, deadline_ms=150 if status == Status.FALLBACK_TIMEOUT else None)
        assert (result.status, result.text) == (status, QUERY)
        server.play(GOOD)
        assert asyncio.run(rewriter.arewrite(QUERY, HISTORY)).text == GOOD


def test_a_blocking_function_is_left_behind_at_the_deadline():
    release = threading.Event()
    result = asking(lambda messages: release.wait(), deadline_ms=50).rewrite(QUERY, HISTORY)
    release.set()
    assert result.status == Status.FALLBACK_TIMEOUT


def test_steps_that_need_no_time_still_run_after_the_deadline():
    result = asking(ScriptedLLM(HANG), glossary={"FCF": ["free cash flow"]}).rewrite("Its FCF?", HISTORY, deadline_ms=0)
    assert result.status == Status.FALLBACK_TIMEOUT
    assert "free cash flow" in result.variants[0].text


def test_strict_raises_in_place_of_falling_back():
    with pytest.raises(ModelError, match="no memory"):
        asking(ScriptedLLM(RuntimeError("no memory")), strict=True).rewrite(QUERY, HISTORY)
    with pytest.raises(DeadlineError):
        asking(ScriptedLLM(HANG), strict=True, deadline_ms=30).rewrite(QUERY, HISTORY)
    assert asking(ScriptedLLM("How much does Dropbox cost?"), strict=True).rewrite(QUERY, HISTORY).text == QUERY


def test_the_fallback_llm_answers_when_the_first_fails():
    assert asking(ScriptedLLM(RuntimeError()), fallback_llm=lambda messages: GOOD).rewrite(QUERY, HISTORY).text == GOOD


def test_the_sync_api_works_inside_a_loop_and_the_async_one_leaves_the_loop_free():
    ticked = threading.Event()
    rewriter = asking(lambda messages: GOOD if ticked.wait(2) else "", cache=False)

    async def main():
        asyncio.get_running_loop().call_later(0.05, ticked.set)
        return await rewriter.arewrite(QUERY, HISTORY), rewriter.rewrite(QUERY, HISTORY)

    assert [result.text for result in asyncio.run(main())] == [GOOD, GOOD]


def test_threads_that_share_the_real_model_get_their_own_answers():
    rewriter = Rewriter()
    histories = [chat(f"What is {name}?", "A tool.") for name in ("Slack", "Jira", "Zoom", "Notion")]

    def variants(history):
        return rewriter.rewrite(QUERY, history).variants

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(variants, histories))
    assert together == list(map(variants, histories))
    assert "Slack" in together[0][0].text


def test_the_plain_query_is_searched_while_the_llm_writes():
    searched, filters = threading.Event(), []

    def retriever(query, k, filter):
        searched.set()
        filters.append(filter)
        return [{"id": query, "text": query}]

    rewriter = asking(lambda messages: GOOD if searched.wait(2) else "", retriever=retriever)
    results = rewriter.search(QUERY, HISTORY, filter={"team": "hr"})
    assert [hit.id for hit in results.hits] == [GOOD, QUERY]
    assert filters == [{"team": "hr"}] * 2


def test_a_search_outlives_its_llm_and_can_skip_the_rewrite():
    llm = ScriptedLLM(HANG)
    rewriter = asking(llm, retriever=handbook.PASSAGES, expand="hyde", deadline_ms=100)
    raw = rewriter.search("parental leave", HISTORY, rewrite=False)
    assert not llm.calls
    assert rewriter.search("parental leave", HISTORY).hits[0].id == raw.hits[0].id == "en-parental"


def test_a_derived_rewriter_shares_what_is_loaded_and_closes_with_its_parent():
    llm = ScriptedLLM(GOOD)
    with asking(llm, retriever=handbook.PASSAGES, glossary="finance") as parent:
        with parent.derive(fusion="score", skip_below=0.1) as child:
            assert child.parts.searcher.retriever is parent.parts.searcher.retriever
            assert child.parts.glossary is parent.parts.glossary
            assert (child.settings.skip_below, parent.settings.skip_below) == (0.1, 0.2)
            assert child.rewrite(QUERY, HISTORY).usage.calls == 1
        assert parent.rewrite(QUERY, HISTORY).usage.cache_hits == 1
        assert parent.derive(cache=False).rewrite(QUERY, HISTORY).usage.calls == 1
    with pytest.raises(ConfigError, match="closed"):
        child.rewrite(QUERY)


def test_what_the_user_made_is_not_closed():
    llm, closed = ScriptedLLM(GOOD), []
    llm.close = lambda: closed.append(True)
    asking(llm).close()
    assert not closed


def test_a_search_needs_a_retriever():
    with pytest.raises(ConfigError, match="retriever="):
        Rewriter(model=StandInModel()).search(QUERY)


@pytest.mark.integration
def test_a_forked_child_can_use_its_parents_rewriter_and_exit():
    code = """
import os, signal
from querylift import Rewriter, Turn
rewriter, turn = Rewriter(), ("Is it free?", [Turn("user", "What is Slack?")])
expected = rewriter.rewrite(*turn).variants
if child := os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
signal.alarm(20)
assert rewriter.rewrite(*turn).variants == expected
"""
    subprocess.run([sys.executable, "-c", code], check=True)
