"""For tests of the service: a turn that needs its history, a reader of metrics, and the real command as a process."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import httpx2
from prometheus_client.parser import text_string_to_metric_families
from stand_in import chat

TURN = {"query": "How much does it cost?", "history": chat("What is Harbor Drive?", "It stores files.")}
REWRITTEN = "How much does Harbor Drive cost?"
KEY = "s3cret-key"
# The real command, but for a circuit breaker that does not keep a test waiting for ten seconds.
_COMMAND = """
from querylift.cli import main
from querylift.llm.breaker import Breaker
Breaker.__init__.__kwdefaults__["recovery_s"] = 1.0
main()
"""


def metric(client, name, **labels):
    """The sum of the samples that have these labels."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [one for family in families for one in family.samples if one.name == f"querylift_{name}"]
    return sum(one.value for one in samples if labels.items() <= one.labels.items())


def eventually(condition, seconds=60):
    """Waits on what has happened, not on the clock, so that a busy machine is only slower."""
    limit = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.02)
    return outcome


class Server:
    """`querylift serve` on a free port of loopback, with `config` as its querylift.toml."""

    def __init__(self, folder, *arguments, config="", key=""):
        (folder / "querylift.toml").write_text(config)
        self._log = folder / "serve.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _COMMAND, "serve", "--port", "0", "-c", "querylift.toml", *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"QUERYLIFT_API_KEY": key, "QUERYLIFT_CACHE_DIR": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx2.Client(headers=headers, timeout=60, trust_env=False)

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        try:
            eventually(lambda: "ready at" in self.log or self.process.poll() is not None)
            ready = re.search(r"ready at (\S+:(\d+))", self.log)
            assert ready, self.log
        except BaseException:
            self.__exit__()
            raise
        self.url = self.client.base_url = ready[1]
        self.port = int(ready[2])
        return self

    def __exit__(self, *_):
        self.client.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def load(server, make_turn, clients=3):
    """Keeps clients posting. The list that it yields grows by each answer's `code`, `seconds` and `body`."""
    answers, stop = [], threading.Event()

    def keep_posting():
        while not stop.wait(0.05):
            started = time.monotonic()
            try:
                response = server.client.post("/v1/rewrite", json=make_turn())
                code, body = response.status_code, response.json()
            except httpx2.HTTPError as error:
                code, body = repr(error), {}
            answers.append(SimpleNamespace(code=code, body=body, seconds=time.monotonic() - started))

    threads = [threading.Thread(target=keep_posting) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield answers
    finally:
        stop.set()
        for thread in threads:
            thread.join()
