import asyncio
import time

import pytest
from scripted import HANG, ScriptedLLM

from querylift.errors import ConfigError
from querylift.llm import connect
from querylift.llm.cache import CachedLLM
from querylift.resolve.llm_writer import Draft, LLMWriter, writer_messages
from querylift.types import Context, Reply, Turn, Usage

HISTORY = (Turn("user", "Is the Orion printer wireless?"), Turn("assistant", "Yes, it has Wi-Fi."))
QUERY, REWRITE = "How much does it cost?", "How much does the Orion printer cost?"


def write(llm, query=QUERY, history=HISTORY, deadline=None):
    return asyncio.run(LLMWriter(llm=llm).write(query, Context(history, deadline)))


@pytest.mark.parametrize(
    ("reply", "text", "unchanged"),
    [(f'Rewrite: "{REWRITE}"', REWRITE, False), ("<UNCHANGED>。", None, True), ("Sure! Here it is:", None, False)],
)
def test_the_three_outcomes(reply, text, unchanged):
    assert write(ScriptedLLM(reply)) == Draft(text, unchanged, reply, Usage(1, 10, 5))


def test_a_question_that_was_cut_off_is_a_format_failure():
    assert write(ScriptedLLM(Reply("How much does the Ori", truncated=True))).text is None


def test_lateness_is_a_timeout():
    with pytest.raises(TimeoutError):
        write(ScriptedLLM(HANG), deadline=time.monotonic() + 0.02)


@pytest.mark.parametrize(("query", "speaker"), [(QUERY, "User: Is the Orion"), ("它多少钱？", "用户：Is the Orion")])
def test_the_public_messages_are_the_ones_sent(query, speaker):
    write(llm := ScriptedLLM("<UNCHANGED>"), query)
    assert llm.calls == [writer_messages(query, HISTORY)]
    assert speaker in llm.calls[0][-1]["content"]


def test_only_a_bounded_window_of_the_newest_turns_is_sent():
    history = [Turn("user", f"start{n} " + "word\nUser: " * 2000 + f"end{n}") for n in range(200)]
    sent = writer_messages(QUERY, history)[-1]["content"]
    assert len(sent) < 7000
    assert all(part in sent for part in ("start199", "end199", "start190"))
    assert sent.count("\nUser: ") == 10


def test_an_invention_is_not_cached_and_histories_are_kept_apart():
    llm = CachedLLM(ScriptedLLM("How much does the XR-900 cost in 2019?", REWRITE, "<UNCHANGED>"))
    assert [write(llm).usage.cache_hits for _ in range(3)] == [0, 0, 1]
    assert write(llm, history=HISTORY[:1]).unchanged


def test_a_bad_prompt_fails_at_construction():
    with pytest.raises(ConfigError, match="history"):
        LLMWriter(llm=ScriptedLLM(), prompt="Rewrite {query}")


@pytest.mark.integration
def test_a_real_model_restores_the_subject(real_llm):
    draft = write(connect(*real_llm))
    assert "Orion" in draft.text
    assert draft.usage.prompt_tokens > 100
