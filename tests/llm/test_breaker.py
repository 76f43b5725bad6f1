import asyncio
import time

import pytest
from scripted import HANG, ScriptedLLM, Slow

from querylift.errors import ModelError
from querylift.llm import LateError
from querylift.llm.breaker import Breaker
from querylift.llm.endpoint import RefusedError

DOWN = ModelError("it is down")


async def trying(llm, seconds=10):
    try:
        return (await llm.complete([], deadline=time.monotonic() + seconds)).text
    except ModelError as error:
        return type(error)


def say(llm, seconds=10):
    return asyncio.run(trying(llm, seconds))


def test_it_opens_fails_at_once_and_recovers():
    model = ScriptedLLM(DOWN, DOWN, "back")
    breaker = Breaker(model, failures=2, recovery_s=0.3)
    assert [say(breaker), breaker.state, say(breaker), breaker.state] == [ModelError, "closed", ModelError, "open"]
    with pytest.raises(ModelError, match=r"left alone.*it is down"):
        asyncio.run(breaker.complete([]))
    assert len(model.calls) == 2
    time.sleep(0.3)
    assert [say(breaker), breaker.state] == ["back", "closed"]


def test_only_failures_in_a_row_count_and_bad_requests_do_not():
    breaker = Breaker(ScriptedLLM(DOWN, "fine", DOWN, RefusedError("too long")), failures=2)
    assert [say(breaker) for _ in range(4)] == [ModelError, "fine", ModelError, RefusedError]
    assert breaker.state == "closed"


def test_the_fallback_answers_from_the_first_failure():
    first = ScriptedLLM(DOWN)
    breaker = Breaker(first, ScriptedLLM("second"), failures=2)
    assert [say(breaker) for _ in range(4)] == ["second"] * 4
    assert len(first.calls) == 2


def test_when_both_fail_both_are_named():
    with pytest.raises(ModelError, match=r"it is down.*no key"):
        asyncio.run(Breaker(ScriptedLLM(DOWN), ScriptedLLM(ModelError("no key"))).complete([]))


def test_hangs_count_and_a_trial_that_hangs_leaves_time_for_the_fallback():
    first = ScriptedLLM(HANG)
    breaker = Breaker(first, ScriptedLLM("second"), failures=1, recovery_s=0.2)
    assert [say(breaker, 0.1), say(breaker)] == [LateError, "second"]
    time.sleep(0.2)
    assert [say(breaker, 0.6), len(first.calls)] == ["second", 2]


@pytest.mark.parametrize(("seconds", "state"), [(0.12, "open"), (10, "closed")])
def test_being_cancelled_counts_only_at_the_deadline(seconds, state):
    breaker = Breaker(ScriptedLLM(HANG), failures=1)

    async def cancelled():
        task = asyncio.create_task(trying(breaker, seconds))
        await asyncio.sleep(0.11)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancelled())
    assert breaker.state == state


def test_a_call_that_had_no_time_is_not_held_against_the_model():
    breaker = Breaker(ScriptedLLM(HANG), failures=1)
    assert [say(breaker, 0.001), breaker.state] == [LateError, "closed"]


def test_one_call_at_a_time_tries_the_model_again():
    async def crowd():
        return await asyncio.gather(*(trying(breaker) for _ in range(3)))

    breaker = Breaker(ScriptedLLM(DOWN, Slow(0.02, "back")), failures=1, recovery_s=0.2)
    say(breaker)
    time.sleep(0.2)
    assert asyncio.run(crowd()) == ["back", ModelError, ModelError]
