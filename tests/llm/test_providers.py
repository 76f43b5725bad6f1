import asyncio
import os
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from scripted import DRIP, DROP, HANG, FakeServer, Http, ScriptedLLM

from querylift.errors import ConfigError, MissingExtraError, ModelError
from querylift.llm import LateError, close, connect, endpoint
from querylift.llm.breaker import Breaker
from querylift.llm.cache import CachedLLM, DiskStore
from querylift.types import Reply, Usage

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "你好"}]


def say(llm, seconds=10, **options):
    return asyncio.run(llm.complete(HELLO, deadline=time.monotonic() + seconds, **options))


def completion(finish_reason="stop", **message):
    return Http(200, {"choices": [{"message": message, "finish_reason": finish_reason}]})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "_FIRST_PAUSE_S", 0.001)
    with FakeServer("hi") as server:
        yield server


@pytest.fixture
def llm(server):
    llm = connect("ollama:qwen3:4b", server.url, api_key="sk-secret")
    yield llm
    close(llm)


@pytest.mark.parametrize(
    ("provider", "switch"),
    [
        ("openai", {}),
        ("ollama", {"reasoning_effort": "none"}),
        ("vllm", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("llama.cpp", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("DeepSeek", {"thinking": {"type": "disabled"}}),
        ("dashscope", {"enable_thinking": False}),
    ],
)
def test_presets_turn_thinking_off_and_keep_openais_key_to_openai(server, monkeypatch, provider, switch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    assert say(connect(f"{provider}:m:4b", server.url), max_tokens=9) == Reply("hi", Usage(1, 10, 5))
    assert server.requests == [{"model": "m:4b", "messages": HELLO, "temperature": 0, "max_tokens": 9, **switch}]
    assert ("sk-openai" in str(server.headers)) == (provider == "openai")


@pytest.mark.parametrize("suffix", ["", "/", "/v1/", "/v1/chat/completions"])
def test_urls_as_people_paste_them(server, suffix):
    say(connect("vllm:m", server.url.removesuffix("/v1") + suffix))
    assert server.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gpt-4.1"], "PROVIDER:MODEL"),
        (["opnai:m"], "openai, anthropic, ollama"),
        (["deepseek:m"], "DEEPSEEK_API_KEY"),
        (["ollama:m", "localhost:11434"], "http://"),
        (["ollama:m", "http://127.0.0.1:port"], "http://"),
        ([7], "cannot be used as an LLM"),
    ],
)
def test_bad_set_up(monkeypatch, arguments, message):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    with pytest.raises(ConfigError, match=message):
        connect(*arguments)


def test_parameters_that_a_model_refuses_are_dropped_once_and_for_all(server):
    complaints = [
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "Unsupported value: 'temperature' does not support 0.",
        "Unsupported value: 'reasoning_effort' does not support 'none'.",
    ]
    server.play(*(Http(400, {"error": {"message": complaint}}) for complaint in complaints), "hi")
    llm = connect("openai:o4-mini", server.url)
    assert say(llm).text == say(llm).text == "hi"
    assert len(server.requests) == 5
    expected = {"model": "o4-mini", "messages": HELLO, "reasoning_effort": "low", "max_completion_tokens": 2304}
    assert server.requests[-1] == expected


@pytest.mark.parametrize("fault", [Http(500), Http(429), Http(503), DROP])
def test_a_passing_fault_is_retried(server, llm, fault):
    server.play(fault, "hi")
    assert say(llm).text == "hi"


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        (Http(500), "HTTP 500: scripted failure", 3),
        (Http(429, {"error": {"message": "Out of credit.", "code": "insufficient_quota"}}), "insufficient_quota", 1),
        (Http(429, headers={"Retry-After": "60"}), "HTTP 429", 1),
        (Http(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "HTTP 429", 1),
        (Http(401, {"error": {"message": "Bad key sk-secret"}}), r"Bad key \*\*\* Check the API key", 1),
        (Http(400, "context too long"), "context too long", 1),
        (Http(200, "<html>"), "did not answer with JSON", 1),
        (Http(200, {"choices": []}), "chat completion", 1),
        (Http(200, {"error": "model is loading"}), "model is loading", 1),
        (completion("length", content="", reasoning="Let me see"), "Turn thinking off", 1),
        (completion(content=None, reasoning_content="Let me see"), "Turn thinking off", 1),
        (completion("length", content="<think>Let me see"), "Turn thinking off", 1),
    ],
)
def test_failures_name_their_cause(server, llm, fault, message, requests):
    server.play(fault)
    with pytest.raises(ModelError, match=message):
        say(llm)
    assert len(server.requests) == requests


def test_retry_after_is_honoured(server, llm):
    server.play(Http(429, headers={"Retry-After": "0.2"}), "hi")
    started = time.monotonic()
    assert say(llm).text == "hi"
    assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize("fault", [HANG, DRIP])
def test_a_server_that_never_finishes_is_left_at_the_deadline(server, llm, fault):
    say(llm)
    server.play(fault)
    with pytest.raises(LateError):
        say(llm, seconds=0.15)
    server.play("back")
    assert say(llm).text == "back"


def test_a_server_that_is_killed_and_comes_back(server, llm):
    say(llm)
    server.stop()
    with pytest.raises(ModelError, match=f"cannot be reached at {server.url}"):
        say(llm)
    server.start()
    assert say(llm).text == "hi"


def test_missing_counts_are_estimated_and_a_cut_is_reported(server, llm):
    server.play(completion("length", content="<think>a</think>三个字"))
    reply = say(llm)
    assert (reply.text, reply.truncated, reply.usage.prompt_tokens) == ("三个字", True, 5)


def test_one_client_serves_many_threads_and_loops_until_closed(llm):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: say(llm).text, range(12))) == ["hi"] * 12
    close(llm)
    with pytest.raises(ModelError, match="closed"):
        say(llm)


@pytest.mark.integration
def test_a_forked_child_gets_a_client_of_its_own(llm):
    say(llm)
    if (child := os.fork()) == 0:
        try:
            os._exit(say(llm).text != "hi")
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.integration
def test_anthropic(server):
    pytest.importorskip("anthropic")
    thinking = {"type": "thinking", "thinking": "hm"}
    blocks = {"content": [thinking, {"type": "text", "text": "hi"}], "usage": {"input_tokens": 3, "output_tokens": 4}}
    server.play(Http(529), Http(200, blocks), Http(200, {"content": [thinking]}))
    llm = connect("anthropic:claude", server.url, api_key="sk-ant")
    assert say(llm) == Reply("hi", Usage(1, 3, 4))
    assert server.requests[0] == {"model": "claude", "max_tokens": 256, "system": "Be brief.", "messages": HELLO[1:]}
    assert server.paths[0] == "/v1/messages"
    assert "sk-ant" in str(server.headers[0])
    with pytest.raises(ModelError, match="thinking off"):
        say(llm)
    close(llm)


def test_anthropic_names_its_extra(monkeypatch, server):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(MissingExtraError, match=r"\[anthropic\]"):
        connect("anthropic:claude", server.url)


def test_callables():
    async def warm(messages, temperature):
        return SimpleNamespace(content=f"{messages[-1]['content']} {temperature}")

    assert say(connect(warm), temperature=0.5).text == "你好 0.5"
    assert say(connect(lambda messages: "<think>a</think>b")).text == "b"
    assert connect(scripted := ScriptedLLM()) is scripted
    with pytest.raises(ModelError, match="ZeroDivisionError"):
        say(connect(lambda messages: 1 / 0))
    with pytest.raises(ModelError, match="must return the reply as a string"):
        say(connect(lambda messages: 7))
    with pytest.raises(LateError):
        say(connect(lambda messages: time.sleep(5)), seconds=0.05)


@pytest.mark.integration
def test_a_real_server(real_llm):
    spec, url = real_llm
    count = [{"role": "user", "content": "Count from one to fifty."}]
    reply = asyncio.run(connect(spec, url).complete(count, max_tokens=3))
    assert reply.text
    assert reply.truncated
    assert reply.usage.completion_tokens == 3
    with pytest.raises(ModelError, match="HTTP 404"):
        say(connect(f"{spec}-absent", url))


def test_a_key_that_the_server_echoes_reaches_no_error_log_or_cache(server, caplog):
    caplog.set_level("DEBUG")
    store = DiskStore()
    llm = CachedLLM(Breaker(connect("vllm:m", server.url, api_key="sk-secret")), stores=[store])
    server.play(Http(401, {"error": {"message": "Incorrect key: sk-secret"}}), "hi")
    with pytest.raises(ModelError) as caught:
        say(llm)
    assert say(llm).text == "hi"
    stored = "".join(path.read_text("latin-1") for path in store.path.parent.iterdir())
    assert '"hi"' in stored
    assert "sk-secret" not in "".join([*traceback.format_exception(caught.value), caplog.text, stored, repr(llm)])


def test_a_query_in_the_url_stays_after_the_path(server):
    say(connect("openai:m", f"{server.url}/chat/completions?api-version=2024-10-21"))
    assert server.paths == ["/v1/chat/completions?api-version=2024-10-21"]


@pytest.mark.parametrize("reason", ["content_filter", "insufficient_system_resource"])
def test_a_reply_that_the_server_broke_off_is_not_whole(server, llm, reason):
    server.play(completion(reason, content="How much does"))
    assert say(llm).truncated


def test_a_request_that_is_too_large_does_not_open_the_breaker(server, llm):
    server.play(Http(413))
    breaker = Breaker(llm, failures=1)
    with pytest.raises(ModelError, match="HTTP 413"):
        say(breaker)
    assert breaker.state == "closed"


def test_a_function_may_return_a_message_in_parts():
    parts = [{"type": "reasoning", "summary": []}, {"type": "text", "text": "How "}, "much?"]
    assert say(connect(lambda messages: SimpleNamespace(content=parts))).text == "How much?"
