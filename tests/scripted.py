"""Stand-ins for an LLM: `ScriptedLLM` in the process, and `FakeServer` over real HTTP on loopback.

Both play a script. Each call takes the next entry, and the last entry repeats for ever. An entry is:

    "text"                      the reply
    HANG                        no answer, ever
    Slow(0.2, entry)            the entry, after a wait
    lambda messages: entry      an entry chosen from the request
    an exception, or a Reply    ScriptedLLM only
    DRIP, DROP                  FakeServer only: blank lines without end; a connection closed with no answer
    Http(429, body, headers)    FakeServer only: any response at all
"""

import asyncio
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from querylift.llm.failures import in_time
from querylift.types import Reply, Usage

HANG, DRIP, DROP = object(), object(), object()


@dataclass(frozen=True)
class Slow:
    seconds: float
    then: object


@dataclass(frozen=True)
class Http:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "scripted failure"}})
    headers: dict = field(default_factory=dict)


class _Script:
    def __init__(self, *entries):
        self._lock = threading.Lock()
        self.play(*entries)

    def play(self, *entries):
        """Replace what is left of the script."""
        with self._lock:
            self._entries = list(entries) or [""]

    def _next(self, messages):
        with self._lock:
            entry = self._entries.pop(0) if len(self._entries) > 1 else self._entries[0]
        return entry(messages) if callable(entry) else entry


class ScriptedLLM(_Script):
    """`calls` has each call's messages, and `options` its settings. Every reply costs 10 + 5 tokens."""

    def __init__(self, *entries, name="scripted"):
        super().__init__(*entries)
        self.name = name
        self.calls = []
        self.options = []

    async def complete(self, messages, *, temperature=0.0, max_tokens=256, deadline=None):
        self.calls.append(list(messages))
        self.options.append({"temperature": temperature, "max_tokens": max_tokens, "deadline": deadline})
        return await in_time(self.name, deadline, self._perform(self._next(messages)))

    async def _perform(self, entry):
        if isinstance(entry, Slow):
            await asyncio.sleep(entry.seconds)
            return await self._perform(entry.then)
        if entry is HANG:
            await asyncio.Event().wait()
        if isinstance(entry, BaseException):
            raise entry
        return entry if isinstance(entry, Reply) else Reply(entry, Usage(1, 10, 5))


class FakeServer(_Script):
    """OpenAI's and Anthropic's chat APIs: `with FakeServer("hi") as server: connect("openai:m", server.url)`.

    `requests` has each JSON body, and `headers` and `paths` go with it. `stop()` kills the server in mid-call, and
    `start()` brings it back on the same port.
    """

    def __init__(self, *entries):
        super().__init__(*entries)
        self.requests, self.headers, self.paths = [], [], []
        self.port = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.fake, self._server.stopped = self, threading.Event()
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if not self._server.stopped.is_set():
            self._server.stopped.set()
            self._server.shutdown()
            self._server.server_close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up at their deadlines, which is no error here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        fake, stopped = self.server.fake, self.server.stopped
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.close_connection = True
        if stopped.is_set():
            return
        with fake._lock:
            fake.requests.append(request)
            fake.headers.append({name.lower(): value for name, value in self.headers.items()})
            fake.paths.append(self.path)
        entry = fake._next(request.get("messages"))
        while isinstance(entry, Slow):
            entry = DROP if stopped.wait(entry.seconds) else entry.then
        if entry is HANG:
            stopped.wait()
        elif entry is DRIP:
            self._begin(200, {"Transfer-Encoding": "chunked"})
            while not stopped.wait(0.02):
                self.wfile.write(b"1\r\n\n\r\n")
        elif entry is not DROP:
            response = entry if isinstance(entry, Http) else Http(200, self._completion(entry))
            body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            self._begin(response.status, {"Content-Length": len(body), **response.headers})
            self.wfile.write(body)
            self.close_connection = False

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _completion(self, text):
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 10, "output_tokens": 5}
            return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}

    def log_message(self, *arguments):
        pass
