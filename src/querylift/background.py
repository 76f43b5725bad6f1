"""The threads behind `waiting`: one event loop, and workers for blocking calls."""

import asyncio
import atexit
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 30
_EXIT_SECONDS = 0.5


class _Background:
    """One event loop and a pool of workers, all daemon threads.

    ThreadPoolExecutor will not do: it joins its threads at exit, and a few hung calls would fill it for ever.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._idle: list[queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]]] = []
        self._unfinished: set[Future[Any]] = set()

    def __len__(self) -> int:
        return len(self._unfinished)

    def drain(self) -> None:
        """Give abandoned jobs a moment to end: a thread that is in native code as Python exits can abort it."""
        wait(self._unfinished.copy(), timeout=_EXIT_SECONDS)

    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="querylift-loop", daemon=True).start()
            return self._loop

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        with self._lock:
            inbox = self._idle.pop() if self._idle else None
        if inbox is None:
            inbox = queue.SimpleQueue()
            threading.Thread(target=self._work, args=(inbox,), name="querylift-worker", daemon=True).start()
        inbox.put((future, job))
        return future

    def _work(self, inbox: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]]) -> None:
        while True:
            try:
                _settle(*inbox.get(timeout=_IDLE_SECONDS))
            except queue.Empty:
                with self._lock:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        return
                continue  # Claimed just now: the job is on its way.
            with self._lock:
                self._idle.append(inbox)


def _settle(future: Future[T], job: Callable[[], T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(job())
    except StopIteration:
        # asyncio cannot pass this one on, and its caller would wait for ever.
        future.set_exception(RuntimeError("the function raised StopIteration"))
    except BaseException as error:
        future.set_exception(error)


background = _Background()
atexit.register(background.drain)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=background.reset)
