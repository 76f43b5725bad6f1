import json
import sys
from pathlib import Path

import pytest
from scripted import FakeServer, Http
from stand_in import chat

from querylift.files.writing import write_table

REPLIES = {
    "Is it free?": "Is Harbor Drive free?",
    "Where is the office?": "<UNCHANGED>",
    "who is the CEO": "Who is the CEO?",
    "Is it fast?": "Is Dropbox fast?",
    "Is it safe?": "",
}
LOG = [{"id": n, "messages": chat("What is Harbor Drive?", "File storage.", query)} for n, query in enumerate(REPLIES)]


def answer(messages):
    return next(reply for query, reply in REPLIES.items() if query in messages[-1]["content"])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with FakeServer(answer) as fake:
        yield fake


@pytest.fixture
def label(cli, server):
    write_table("log.jsonl", LOG)
    return lambda *options: cli("label", "log.jsonl", "--llm", "vllm:big", "--llm-url", server.url, *options)


def test_labels_that_pass_the_guard_are_kept_and_marked(label):
    result = label()
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert [row["rewrite"] for row in rows] == ["Is Harbor Drive free?", "Where is the office?", "who is the CEO"]
    assert {(row["label"], row["labelled_by"]) for row in rows} == {("model-labelled", "vllm:big")}
    assert rows[1]["conversation_id"] == "1" and rows[1]["history"] == LOG[1]["messages"][:2]
    assert "Kept 3 turns: 1 follow-ups, 2 standalone." in result.err and result.code == 0
    assert "Dropped by the guard: 1 added words that nobody said, 1 held no usable question." in result.err
    assert "Skipped: 5 with no history." in result.err


def test_no_reply_is_paid_for_twice_and_failed_calls_are_tried_again(label, server):
    server.play(answer, Http(401))
    failed = label("-o", "out.csv", "--concurrency", 1, "--limit", 3)
    assert failed.code == 1 and "2 turn(s) got no reply" in failed.err and "2 past the limit" in failed.err
    server.play(answer)
    assert "LLM calls: 4," in label("-o", "out.csv").err
    assert "Saved replies reused: 5." in label("-o", "out.csv").err and len(server.requests) == 7
    assert "LLM calls: 5," in label("--domain", "storage").err


def test_a_rewrite_in_the_log_is_kept_and_not_called_a_models(label, server):
    write_table("log.jsonl", [{"query": "Is it free?", "history": LOG[0]["messages"][:2], "rewrite": "Is Drive free?"}])
    row = json.loads(label().out)
    assert row["rewrite"] == "Is Drive free?" and "label" not in row and not server.requests


def test_neither_the_log_nor_an_older_output_is_lost(cli, label, server):
    assert "also the input" in label("-o", "log.jsonl").err
    assert "needs an LLM" in cli("label", "log.jsonl").err
    Path("out.jsonl").write_text("older")
    server.play(Http(404))
    assert label("-o", "out.jsonl").code == 1 and Path("out.jsonl").read_text() == "older"
