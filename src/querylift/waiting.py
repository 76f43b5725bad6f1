"""How querylift waits: logic is written once as async, and blocking work stays off the event loop."""

import asyncio
import contextvars
import inspect
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from querylift.background import background
from querylift.errors import InputError, QueryliftError

T = TypeVar("T")
R = TypeVar("R")


def background_loop() -> asyncio.AbstractEventLoop:
    """The loop behind every sync method. It starts on first use, and afresh in a forked child."""
    return background.loop()


def blocking_jobs() -> int:
    """How many sync calls are running in threads, those that nobody waits for any more included."""
    return len(background)


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the background loop and wait for it. Works from any thread, and inside a running loop."""
    loop = background_loop()
    if asyncio._get_running_loop() is loop:
        # An async callable of the user's has called a sync method: the loop cannot wait for itself.
        return background.submit(lambda: asyncio.run(coroutine)).result()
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
    result = await asyncio.wrap_future(background.submit(lambda: context.run(function, *args, **kwargs)))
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


def stream_concurrently(work: Callable[[T], Coroutine[Any, Any, R]], items: Iterable[T], *, ahead: int) -> Iterator[R]:
    """The result of `work` for each item, in order, with at most `ahead` items begun and not yet yielded."""
    flying: deque[Future[R]] = deque()
    unreadable: InputError | None = None
    try:
        try:
            for item in items:
                flying.append(asyncio.run_coroutine_threadsafe(work(item), background_loop()))
                while flying and (len(flying) >= ahead or flying[0].done()):
                    yield flying.popleft().result()
        except InputError as error:
            unreadable = error  # The items before the damage are worth having.
        while flying:
            yield flying.popleft().result()
        if unreadable:
            raise unreadable
    finally:
        for future in flying:
            future.cancel()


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
