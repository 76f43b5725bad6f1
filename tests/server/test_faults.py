"""The real command under load, while what it depends on fails."""

import itertools
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
from scripted import HANG, FakeServer, Http, Slow
from serving import KEY, REWRITTEN, TURN, Server, eventually, load, metric

pytestmark = pytest.mark.integration

DEADLINE_S = 0.8
# For a busy machine. Without the deadline, these faults would cost 30 seconds or for ever.
SLACK_S = 1.5
PATIENT = "cache = false\ndeadline_ms = 30000"


def with_llm(llm, more="cache = false"):
    """Every turn with a history goes to the LLM."""
    return f'llm = "openai:first"\nllm_url = "{llm.url}"\nwriter = "llm"\nskip_below = 0.0\nsure_above = 1.0\n{more}'


def breakers(server):
    return server.client.get("/ready").json()["breakers"]


def wait_for_rewrite(answers):
    """One more answer that an LLM wrote."""
    seen = len(answers)
    eventually(lambda: any(answer.body.get("usage", {}).get("calls") for answer in answers[seen:]))


def test_every_request_is_answered_in_time_whatever_the_llm_does(tmp_path):
    with (
        FakeServer(REWRITTEN) as llm,
        Server(tmp_path, "--deadline-ms", DEADLINE_S * 1000, config=with_llm(llm)) as server,
        load(server, lambda: TURN, clients=5) as answers,
    ):
        for fault in ("killed", HANG, Http(429, headers={"Retry-After": 30}), Http(500)):
            wait_for_rewrite(answers)
            llm.stop() if fault == "killed" else llm.play(fault)
            eventually(lambda: breakers(server) == {"first": "open"})
            llm.start() if fault == "killed" else llm.play(REWRITTEN)
            eventually(lambda: breakers(server) == {"first": "closed"})
    assert {answer.code for answer in answers} == {200}
    assert max(answer.seconds for answer in answers) < DEADLINE_S + SLACK_S
    assert {answer.body["text"] for answer in answers} == {TURN["query"], REWRITTEN}
    assert {"FALLBACK_TIMEOUT", "FALLBACK_MODEL_ERROR"} <= {answer.body["status"] for answer in answers}


def test_a_second_llm_takes_over_until_the_first_is_back(tmp_path):
    with FakeServer(REWRITTEN) as first, FakeServer(REWRITTEN) as second:
        more = f'cache = false\ndeadline_ms = 20000\nfallback_llm = "openai:second"\nfallback_llm_url = "{second.url}"'
        with Server(tmp_path, config=with_llm(first, more)) as server, load(server, lambda: TURN, 5) as answers:
            wait_for_rewrite(answers)
            assert second.requests == []
            first.stop()
            eventually(lambda: breakers(server) == {"first": "open", "fallback": "closed"})
            first.start()
            eventually(lambda: breakers(server)["first"] == "closed")
    assert {(answer.code, answer.body["text"]) for answer in answers} == {(200, REWRITTEN)}
    assert len(second.requests) >= 5


def test_losing_redis_costs_only_speed(tmp_path, redis):
    import redis as redis_client

    # Two turns in rotation never find themselves in a memory of one entry, so a hit is Redis's.
    turns = itertools.cycle([TURN, TURN | {"history": TURN["history"][:1]}])
    cache = f'deadline_ms = 20000\n[cache]\nmax_entries = 1\nredis = "{redis.url}"'
    with (
        FakeServer(REWRITTEN) as llm,
        Server(tmp_path, config=with_llm(llm, cache)) as server,
        load(server, lambda: next(turns), clients=1) as answers,
    ):

        def served_from_redis():
            return len(answers) > 2 and all(answer.body["usage"]["cache_hits"] for answer in answers[-2:])

        eventually(served_from_redis)
        redis.stop()
        for _ in range(3):
            wait_for_rewrite(answers)
        redis.start()
        eventually(served_from_redis)
        assert redis_client.Redis.from_url(redis.url).dbsize() == 2
    assert {(answer.code, answer.body["text"]) for answer in answers} == {(200, REWRITTEN)}
    assert "Redis cannot be used" in server.log


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def drain(server, llm):
    """Sends SIGTERM under requests that the LLM answers only once the port has closed."""
    llm.play(lambda _: eventually(lambda: refuses_connections(server)) and Slow(0.2, REWRITTEN))
    before = len(llm.requests)
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(server.client.post, "/v1/rewrite", json=TURN) for _ in range(6)]
        eventually(lambda: len(llm.requests) == before + 6)
        server.process.terminate()
        eventually(lambda: server.client.get("/ready").status_code == 503)
        assert server.client.post("/v1/rewrite", json={"query": "Still there?"}).status_code == 200
        assert [call.result().json()["text"] for call in calls] == [REWRITTEN] * 6
    assert server.process.wait(60) == 0


def test_sigterm_loses_no_accepted_request_and_the_log_has_no_text_or_key(tmp_path):
    with FakeServer() as llm:
        config = with_llm(llm, PATIENT)
        with Server(tmp_path, "--grace-s", 2, config=config, key=KEY) as server:
            server.client.post("/v1/rewrite", json={"query": ["Harbor"], "Harbor": 1})
            server.client.get(f"/Harbor?key={KEY}")
            drain(server, llm)
    assert [word for word in ("Harbor", KEY, "Traceback") if word in server.log] == []


def test_several_workers_share_metrics_and_a_log_are_replaced_and_drain(tmp_path):
    psutil = pytest.importorskip("psutil")
    arguments = ("--workers", 2, "--grace-s", 2, "--decision-log", "decisions.jsonl")
    with FakeServer() as llm, Server(tmp_path, *arguments, config=with_llm(llm, PATIENT)) as server:
        children = psutil.Process(server.process.pid).children()
        workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
        fresh = httpx2.Client(base_url=server.url, headers={"Connection": "close"}, timeout=60, trust_env=False)
        for paused in workers:  # So that each is sure to serve some.
            paused.suspend()
            assert fresh.post("/v1/rewrite/batch", json={"rows": [{"query": "长" * 8000}] * 10}).status_code == 200
            paused.resume()
        assert metric(fresh, "decisions_total") == 20

        os.kill(workers[0].pid, signal.SIGKILL)
        eventually(lambda: set(psutil.Process(server.process.pid).children()) - set(children))
        workers[1].suspend()
        assert metric(fresh, "decisions_total") == 20
        with suppress(psutil.NoSuchProcess):  # On a very slow machine it has been taken for hung, and replaced.
            workers[1].resume()
        drain(server, llm)
    assert len({json.loads(line)["id"] for line in (tmp_path / "decisions.jsonl").read_bytes().splitlines()}) == 27


def test_workers_that_cannot_start_say_why_and_are_not_started_again(tmp_path):
    server = Server(tmp_path, "--workers", 2, "--corpus", "missing")
    try:
        assert server.process.wait(60) == 2
    finally:
        server.__exit__()
    assert "missing: no such file" in server.log
    assert "Traceback" not in server.log
