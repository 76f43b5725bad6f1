"""The bounded queue in front of the CPU. A request that waits for an LLM or a store has no place in it."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from querylift.resolve.builtin import Analysis, BuiltinModel, Reading
from querylift.server.metrics import Metrics
from querylift.types import Turn

T = TypeVar("T")

# One runs Python while the other is inside onnxruntime. More would only contend for the interpreter.
_THREADS = 2


class QueueFull(BaseException):
    """Like a cancellation, it must pass through the pipeline, which turns any Exception into a fallback."""


class ModelQueue:
    """Runs jobs in order. One whose caller has stopped waiting never starts, and one that has started counts on."""

    def __init__(self, size: int, metrics: Metrics) -> None:
        self._size, self._metrics = size, metrics
        self._threads = ThreadPoolExecutor(_THREADS, "querylift-model")
        self._lock = threading.Lock()
        self._jobs = 0

    @property
    def full(self) -> bool:
        return self._jobs >= self._size + _THREADS

    async def run(self, job: Callable[[], T], *, admitted: bool = False) -> T:
        """Raises QueueFull at once if there is no room, unless the job finishes work that was `admitted` before."""
        if self.full and not admitted:
            raise QueueFull
        queued = time.perf_counter()

        def timed() -> T:
            self._metrics.queue_seconds.observe(time.perf_counter() - queued)
            return job()

        self._count(1)
        future = self._threads.submit(timed)
        future.add_done_callback(lambda _: self._count(-1))
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _count(self, change: int) -> None:
        with self._lock:
            self._jobs += change
            self._metrics.queue_depth.set(self._jobs)


class QueuedModel:
    """Takes the built-in model's place in the funnel, and sends its work through the queue."""

    def __init__(self, model: BuiltinModel, queue: ModelQueue) -> None:
        self._model, self._queue = model, queue
        self.sure_above = model.sure_above

    async def read(self, query: str, history: Sequence[Turn]) -> "_QueuedAnalysis":
        return _QueuedAnalysis(await self._queue.run(lambda: self._model.read(query, history)), self._queue)


@dataclass(frozen=True)
class _QueuedAnalysis:
    analysis: Analysis
    queue: ModelQueue

    @property
    def dependence(self) -> float:
        return self.analysis.dependence

    async def readings(self) -> list[Reading]:
        return await self.queue.run(self.analysis.readings, admitted=True)

    def keywords(self) -> list[str]:
        return self.analysis.keywords()
