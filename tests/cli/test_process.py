"""The command as a process of its own: signals, pipes and a real LLM server."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from scripted import HANG, FakeServer
from stand_in import chat

pytestmark = pytest.mark.integration

HISTORY = chat("What is Harbor Drive?", "Our file storage.")


def start(*arguments, **options):
    command = [sys.executable, "-m", "querylift", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_without_paying_twice(cli, tmp_path, stop, code):
    source, output, stuck = tmp_path / "in.jsonl", tmp_path / "out.jsonl", threading.Event()
    source.write_text("".join(json.dumps({"query": f"Does it cost {n}?", "history": HISTORY}) + "\n" for n in range(5)))
    (config := tmp_path / "querylift.toml").write_text('skip_below = 0\nwriter = "llm"\ndeadline_ms = 60000')
    with FakeServer("<UNCHANGED>", "<UNCHANGED>", lambda messages: stuck.set() or HANG) as server:
        command = ("rewrite", "-c", config, "--llm", "vllm:m", "--llm-url", server.url, "-i", source, "-o", output)
        # A test runner in the background may have inherited an ignored Ctrl-C.
        first = start(*command, "--concurrency", 1, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert stuck.wait(60)
        first.send_signal(stop)
        assert (first.communicate(timeout=30)[1], first.returncode) == ("", code)
        server.play("<UNCHANGED>")
        assert "Resuming after row 2" in cli(*command).err
    assert [json.loads(line)["id"] for line in output.read_text().splitlines()] == list("12345")
    assert len(server.requests) == 6


def test_rows_stream_through_pipes_until_the_reader_leaves():
    process = start("rewrite", "--input", "-", stdin=subprocess.PIPE, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    for query in ("年假", "病假"):
        print(json.dumps({"query": query}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["text"] == query
    process.stdout.close()
    print(json.dumps({"query": "unread"}), file=process.stdin, flush=True)
    assert (process.wait(30), process.stderr.read()) == (1, "")
    process.stdin.close()


def test_a_real_llm_writes_under_the_guard(cli, real_llm, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(HISTORY))
    options = ("--llm", real_llm[0], "--llm-url", real_llm[1], "--writer", "llm", "--deadline-ms", 120_000)
    result = json.loads(cli("rewrite", "How much does it cost?", "--history", "chat.json", "--json", *options).out)
    assert result["usage"]["calls"] == 1 and result["usage"]["completion_tokens"] > 0
    assert not result["status"].startswith("FALLBACK")
    assert (result["text"] != result["query"]) == (result["status"] == "SUCCESS_REWRITTEN")
