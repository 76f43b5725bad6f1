"""How querylift waits: logic is written once as async, and blocking work stays off the event loop."""

import asyncio
import atexit
import contextvars
import inspect
import os
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from querylift.errors import QueryliftError

T = TypeVar("T")
R = TypeVar("R")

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


_background = _Background()
atexit.register(_background.drain)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_background.reset)


def background_loop() -> asyncio.AbstractEventLoop:
    """The loop behind every sync method. It starts on first use, and afresh in a forked child."""
    return _background.loop()


def blocking_jobs() -> int:
    """How many sync calls are running in threads, those that nobody waits for any more included."""
    return len(_background)


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the background loop and wait for it. Works from any thread, and inside a running loop."""
    loop = background_loop()
    if asyncio._get_running_loop() is loop:
        # An async callable of the user's has called a sync method: the loop cannot wait for itself.
        return _background.submit(lambda: asyncio.run(coroutine)).result()
    future = asyncio.run_coroutine_threadsafe(coroutine, loop)
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C stops the work as well as the wait.


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async callable, or run a sync one in a thread that is left behind if the caller stops waiting."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    context = contextvars.copy_context()
    result = await asyncio.wrap_future(_background.submit(lambda: context.run(function, *args, **kwargs)))
    return await result if inspect.isawaitable(result) else result


async def call_in_turn(lock: threading.Lock, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """`call` a sync function under a lock. If the caller has stopped waiting when its turn comes, it never runs."""
    abandoned = threading.Event()

    def in_turn() -> Any:
        with lock:
            return None if abandoned.is_set() else function(*args, **kwargs)

    try:
        return await call(in_turn)
    finally:
        abandoned.set()


async def until(deadline: float | None, work: Awaitable[T]) -> T:
    """Await `work`, or raise TimeoutError at `deadline`, a moment on `time.monotonic()`.

    Late work is cancelled but, unlike with `asyncio.timeout`, not waited for: its clean-up may hang too.
    """
    if deadline is None:
        return await work
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task], timeout=max(0.0, deadline - time.monotonic()))
        if task.done():
            return task.result()
        raise TimeoutError("the deadline passed")
    finally:
        abandon(task)


async def map_concurrently(
    work: Callable[[T], Awaitable[R]], items: Sequence[T], *, at_once: int, on_done: Callable[[], object]
) -> list[R]:
    """`work` for each item, a few at a time, with the results in order. `on_done` is called after each."""
    waiting, results = enumerate(items), {}

    async def worker() -> None:
        for at, item in waiting:
            results[at] = await work(item)
            on_done()

    await asyncio.gather(*(worker() for _ in range(at_once)))
    return [results[at] for at in range(len(items))]


def abandon(task: "asyncio.Future[Any]") -> None:
    """Cancel a task whose outcome no longer matters, without a "never retrieved" warning if it fails."""
    task.cancel()
    task.add_done_callback(lambda done: done.cancelled() or done.exception())


def ms_since(start: float) -> float:
    """Milliseconds since a moment on `time.perf_counter()`, as traces give them."""
    return round((time.perf_counter() - start) * 1000, 3)


def describe(error: BaseException) -> str:
    """A failure as traces give it. Our own messages speak for themselves, and anyone else's need their type."""
    return str(error) if isinstance(error, QueryliftError) else f"{type(error).__name__}: {error}".removesuffix(": ")
