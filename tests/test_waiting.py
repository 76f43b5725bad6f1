import asyncio
import contextvars
import subprocess
import sys
import threading
import time

import pytest

from querylift.waiting import blocking_jobs, call, call_in_turn, run_sync, until


async def double(number):
    await asyncio.sleep(0)
    return number * 2


def test_run_sync_works_inside_a_running_loop_and_inside_its_own():
    async def nested():
        return run_sync(double(2))

    assert asyncio.run(nested()) == 4
    assert run_sync(nested()) == 4


def test_call_takes_every_kind_of_callable():
    class Doubler:
        async def __call__(self, number):
            return number * 2

    for function in (double, Doubler(), lambda number: number * 2, lambda number: double(number)):
        assert run_sync(call(function, number=3)) == 6


def test_context_variables_reach_a_sync_callable():
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    assert run_sync(call(tenant.get)) == "acme"


def test_errors_come_back():
    with pytest.raises(ZeroDivisionError):
        run_sync(call(lambda: 1 / 0))
    with pytest.raises(RuntimeError, match="StopIteration"):
        run_sync(call(next, iter([])))


def test_hung_calls_do_not_starve_later_ones():
    release = threading.Event()

    async def scenario():
        late = [until(time.monotonic() + 0.01, call(release.wait)) for _ in range(50)]
        outcomes = await asyncio.gather(*late, return_exceptions=True)
        assert all(isinstance(outcome, TimeoutError) for outcome in outcomes)
        return await until(time.monotonic() + 30, call(abs, -1))

    assert run_sync(scenario()) == 1
    release.set()


def test_until_does_not_wait_for_a_hanging_clean_up():
    async def stubborn():
        try:
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(60)

    async def scenario():
        async with asyncio.timeout(30):
            with pytest.raises(TimeoutError, match="the deadline passed"):
                await until(time.monotonic() + 0.01, stubborn())

    asyncio.run(scenario())


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_works_and_a_hung_call_does_not_block_exit():
    script = """
import contextlib, os, time
from querylift.waiting import blocking_jobs, call, call_in_turn, run_sync, until
with contextlib.suppress(TimeoutError):
    run_sync(until(time.monotonic() + 0.05, call(time.sleep, 600)))
run_sync(call(abs, -1))
if os.fork() == 0:
    os._exit(run_sync(call(abs, -7)))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout == "7\n"


def test_a_call_that_is_abandoned_before_its_turn_never_runs():
    lock, ran, before = threading.Lock(), [], blocking_jobs()
    with lock, pytest.raises(TimeoutError):
        run_sync(asyncio.wait_for(call_in_turn(lock, ran.append, "late"), 0.02))
    run_sync(call_in_turn(lock, ran.append, "wanted"))
    while blocking_jobs() > before:
        time.sleep(0.01)
    assert ran == ["wanted"]
