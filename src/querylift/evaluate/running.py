"""Takes the turns through a rewriter, a search and a judge. A turn that fails never stops the others."""

import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from querylift.errors import ConfigError, QueryliftError
from querylift.evaluate.journal import Journal
from querylift.evaluate.judge import Judge
from querylift.evaluate.outputs import Output
from querylift.files.chunks import as_labelled
from querylift.files.datasets import LabelledTurn
from querylift.pipeline import failures
from querylift.types import Context, Event
from querylift.waiting import describe, map_concurrently, ms_since, run_sync

if TYPE_CHECKING:
    from querylift.search import Searcher

T = TypeVar("T")
Rewriting = Callable[[LabelledTurn], Awaitable[Output]]
Progress = Callable[[str, int], AbstractContextManager[Callable[[], object]]]

SEARCH_STAGE = "search"
_LEAST_DEPTH = 10


@contextmanager
def _quietly(label: str, total: int) -> Iterator[Callable[[], object]]:
    yield lambda: None


@dataclass(frozen=True, kw_only=True)
class Runner:
    """How the work is done. One turn at a time is the default, so that no latency includes a queue.

    `fresh` ignores the outputs that earlier runs kept. `progress(label, total)` is a context manager that yields
    a function to call after each turn.
    """

    concurrency: int = 1
    fresh: bool = False
    progress: Progress = _quietly

    def __post_init__(self) -> None:
        if self.concurrency < 1:
            raise ConfigError(f"The concurrency must be 1 or more, not {self.concurrency}.")

    def each(self, label: str, count: int, work: Callable[[int], Awaitable[T]]) -> list[T]:
        """`work` for each number up to `count`, with the results in order."""
        with self.progress(label, count) as advance:
            return run_sync(map_concurrently(work, range(count), at_once=self.concurrency, on_done=advance))

    def rewrite(
        self, label: str, turns: Sequence[LabelledTurn], rewriting: Rewriting, journal: Journal | None = None
    ) -> tuple[list[Output], int]:
        """The outputs, and how many of them came from the journal."""
        kept = [journal.get(turn) if journal else None for turn in turns]
        missing = [turn for turn, output in zip(turns, kept, strict=True) if output is None]

        async def work(at: int) -> Output:
            started = time.perf_counter()
            try:
                output = await rewriting(missing[at])
            except Exception as error:
                return Output(error=describe(error), ms=ms_since(started))
            if journal:
                journal.put(missing[at], output)
            return output

        made = iter(self.each(f"rewritten by {label}", len(missing), work))
        return [output or next(made) for output in kept], len(turns) - len(missing)

    def search(
        self,
        label: str,
        turns: Sequence[LabelledTurn],
        outputs: Sequence[Output],
        searcher: "Searcher",
        *,
        k: int,
        judge: Judge | None = None,
    ) -> list[Output]:
        """The outputs with their hits, and with the judge's opinion of the first `k`. Stored hits are not redone."""

        async def work(at: int) -> Output:
            turn, output = turns[at], outputs[at]
            labels = {judgement.id for judgement in turn.judgements}
            if output.text is None or (judge is None and (output.hits is not None or not labels)):
                return replace(output, hits=as_labelled(output.hits, labels)) if output.hits else output
            started = time.perf_counter()
            try:
                depth = max(searcher.depth, k, _LEAST_DEPTH)
                results = await searcher.search(output.to_search(turn.query), Context(turn.history), depth)
            except QueryliftError as error:
                return output.missed(str(error))
            events = (*failures(results.rewrite), Event(SEARCH_STAGE, "found", ms=ms_since(started)))
            return replace(
                output,
                trace=(*output.trace, *events),
                hits=as_labelled((sys.intern(hit.id) for hit in results.hits), labels),
                answered=await judge.answers(turn, results.hits[:k]) if judge else None,
            )

        return self.each(f"{'judged' if judge else 'searched'} for {label}", len(turns), work)
