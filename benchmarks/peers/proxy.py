"""The one way from every method to the LLM server. It treats their requests alike, and pays for each only once."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
from run_folder import RunFolder

from querylift.waiting import describe, ms_since

PATIENCE_S = 600


@dataclass(frozen=True, kw_only=True)
class Call:
    """`ms` is what the server took when the reply was recorded, and `held_ms` what the proxy took just now."""

    ms: float
    held_ms: float
    live: bool
    cut_off: bool


class Recorder:
    """Passes on only a request's model and messages, at temperature 0 and with `cap` tokens to write."""

    def __init__(self, server_url: str, folder: RunFolder, cap: int) -> None:
        self._endpoint, self._folder, self._cap = f"{server_url.rstrip('/')}/chat/completions", folder, cap
        self._calls: list[Call] = []
        self._unsent: dict | None = None
        self._failure = ""

    def answer(self, body: dict) -> tuple[HTTPStatus, dict]:
        started = time.perf_counter()
        request = {"model": body["model"], "messages": body["messages"], "temperature": 0, "max_tokens": self._cap}
        record = self._folder.reply(request)
        try:
            response, ms = (record["response"], record["ms"]) if record else self._record(request)
        except httpx2.HTTPError as error:
            self._failure = describe(error)
            return HTTPStatus.FAILED_DEPENDENCY, {"error": {"message": self._failure}}  # No client retries this one.
        self._unsent = request if record else None
        cut_off = response["choices"][0]["finish_reason"] == "length"
        self._calls.append(Call(ms=ms, held_ms=ms_since(started), live=not record, cut_off=cut_off))
        return HTTPStatus.OK, response

    def take_calls(self) -> list[Call]:
        """The calls since the last time. A failed one ends the run: a method that falls back would hide it."""
        if self._failure:
            raise SystemExit(f"The LLM server failed: {self._failure}\nCheck --llm-url and --model, and run again.")
        calls, self._calls = self._calls, []
        return calls

    def _record(self, request: dict) -> tuple[dict, float]:
        with httpx2.Client(timeout=PATIENCE_S) as client:
            if self._unsent:
                # The server never saw the replayed call before this one, so its prompt cache is not as it would be.
                client.post(self._endpoint, json=self._unsent | {"max_tokens": 1}).raise_for_status()
            started = time.perf_counter()
            response = client.post(self._endpoint, json=request).raise_for_status().json()
            ms = ms_since(started)
        self._folder.save_reply(request, response, ms)
        return response, ms


@contextmanager
def serving(recorder: Recorder) -> Iterator[str]:
    """The URL of an OpenAI-compatible API on loopback, which `recorder` answers."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            status, response = recorder.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            body = json.dumps(response).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """The run prints its own progress."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
