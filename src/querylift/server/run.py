"""Binds the socket, and runs one worker or several until a signal drains them."""

import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Semaphore
from typing import Any

import uvicorn
from fastapi import FastAPI
from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from querylift.config import Settings
from querylift.errors import ConfigError, QueryliftError
from querylift.rewriter import Rewriter
from querylift.server.app import create_app
from querylift.server.options import KEY_VARIABLE, Options
from querylift.server.schemas import MAX_DEADLINE_MS

# A worker on a busy machine must not be taken for hung.
_WORKER_SILENCE_S = 20
# Longer than load balancers keep an idle connection, or they would reuse one just as it closes.
_KEEP_ALIVE_S = 75
# After each socket call the event loop waits this long for a model thread to give way. At the usual 5 ms it cannot
# even refuse requests as fast as they come.
_THREAD_SWITCH_S = 0.0005


def serve(settings: Settings, options: Options, on_ready: Callable[[str], None]) -> None:
    """Returns once drained. `on_ready` is given the service's URL when every worker has loaded."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again after draining.
    with _bind(options) as listener:
        host, port = listener.getsockname()[:2]
        announce = partial(on_ready, f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        if options.workers == 1:
            config = _config(_load(settings, options), settings, options)
            listener.listen(config.backlog)
            announce()
            return uvicorn.Server(config).run([listener])
        with tempfile.TemporaryDirectory(prefix="querylift-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            return _Workers(settings, options, listener, announce).run()


def _bind(options: Options) -> socket.socket:
    try:
        found = socket.getaddrinfo(options.host, options.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ConfigError(f"The host '{options.host}' is unknown. Give an address, such as 127.0.0.1.") from None
    family, kind, protocol, _, address = min(found, key=lambda one: one[0])  # IPv4, if the name has both.
    if not (ipaddress.ip_address(address[0]).is_loopback or options.api_key or options.allow_no_key):
        raise ConfigError(
            f"On {options.host}, anyone who can reach this machine could use the service. Set {KEY_VARIABLE} to a "
            "secret of your choice, or add --allow-no-key if something else keeps strangers out."
        )
    listener = socket.socket(family, kind, protocol)  # asyncio turns Nagle's delay off only if it is told the protocol.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise ConfigError(
            f"Cannot listen on {options.host} port {options.port}: {error.strerror}. Choose another --port or --host."
        ) from None
    return listener


def _config(app: Any, settings: Settings, options: Options) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        factory=options.workers > 1,
        workers=options.workers,
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,  # A caller may put anything in a URL, a key or a question included.
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_lame_duck=options.grace_s,
        timeout_graceful_shutdown=int(max(MAX_DEADLINE_MS, settings.deadline_ms or 0) / 1000) + 5,
        timeout_worker_healthcheck=_WORKER_SILENCE_S,
    )


def _load(settings: Settings, options: Options) -> FastAPI:
    sys.setswitchinterval(_THREAD_SWITCH_S)
    return create_app(Rewriter(**dict(settings)), options)


def _worker_app(settings: Settings, options: Options, loaded: Semaphore) -> FastAPI:
    logging.basicConfig(format="Warning: %(message)s")
    try:
        app = _load(settings, options)
    except QueryliftError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(STARTUP_FAILURE)
    loaded.release()
    return app


class _Workers(Multiprocess):
    """uvicorn's supervisor, which replaces a worker that dies or hangs."""

    def __init__(
        self, settings: Settings, options: Options, listener: socket.socket, announce: Callable[[], None]
    ) -> None:
        self._loaded = multiprocessing.get_context("spawn").Semaphore(0)
        self._loading, self._listener, self._announce = options.workers, listener, announce
        self._failed = False
        super().__init__(_config(partial(_worker_app, settings, options, self._loaded), settings, options), [listener])

    def run(self) -> None:
        super().run()
        if self._failed or any(worker.exitcode == STARTUP_FAILURE for worker in self.processes):
            raise ConfigError("A worker could not start. Its reason, if it gave one, is above.")

    def keep_subprocess_alive(self) -> None:
        if self._loading:
            return self._watch_loading()
        before = {worker.pid for worker in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {worker.pid for worker in self.processes}:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]
        return None

    def terminate_all(self) -> None:
        super().terminate_all()
        self._listener.close()  # Left open, it would take connections that no worker will ever read.

    def _watch_loading(self) -> None:
        """Loading may take any time, and what ends a worker now would end its replacement too."""
        while self._loading and self._loaded.acquire(block=False):
            self._loading -= 1
        if any(worker.exitcode is not None for worker in self.processes):
            self._failed = not self.should_exit.is_set()
            self.should_exit.set()
        elif not self._loading:
            self._listener.listen(self.config.backlog)
            self._announce()
