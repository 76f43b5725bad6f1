import asyncio
import logging

import pytest
from scripted import FakeServer, Http

from querylift import ModelError, RetrievalError
from querylift.llm import connect
from querylift.search import HttpRetriever

HELLO = [{"role": "user", "content": "hi"}]


@pytest.mark.parametrize("url", ["{}?api_key=s3cret-in-url", "{}?tenant=${{TENANT}}", "{}/${{TENANT}}"])
def test_a_key_in_a_url_reaches_no_error_and_no_log(url, monkeypatch, caplog):
    monkeypatch.setenv("TENANT", "s3cret-in-url")
    caplog.set_level(logging.INFO)
    with FakeServer(Http(401, "s3cret-in-url is wrong"), Http(200, "<html>")) as server:
        with pytest.raises(RetrievalError) as search:
            asyncio.run(HttpRetriever(url=url.format(server.url)).retrieve("leave", 1))
        with pytest.raises(ModelError) as chat:
            asyncio.run(connect("vllm:m", url.format(server.url)).complete(HELLO))
    assert all("s3cret-in-url" in path for path in server.paths)
    assert caplog.text.count("HTTP Request") == 2
    assert "s3cret" not in f"{search.value} {chat.value} {caplog.text}"


@pytest.mark.parametrize("provider", ["openai", "vllm"])
def test_headers_that_are_set_for_openai_go_to_no_other_provider(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: for-openai\nauthorization: Bearer for-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-openai")
    with FakeServer("hi") as server:
        asyncio.run(connect(f"{provider}:m", server.url, api_key="its-own").complete(HELLO))
    assert ("for-openai" in str(server.headers)) == (provider == "openai")
    assert provider == "openai" or server.headers[0]["authorization"] == "Bearer its-own"
