"""The front door."""

import copy
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from querylift.config import Pool, Settings, assemble, read_config
from querylift.errors import ConfigError, InputError
from querylift.pipeline import raise_on_failure, run_steps
from querylift.text.history import check_query, read_history
from querylift.types import Context, Filter, Results, Rewrite
from querylift.waiting import ms_since, run_sync

History = Iterable[object] | None


class Rewriter:
    """Resolves a follow-up, expands it and searches for it. Build one, and share it among threads and event loops.

        with Rewriter(retriever="docs/") as rewriter:
            history = [{"role": "user", "content": "What is Harbor Drive?"}]
            print(rewriter.rewrite("How much does it cost?", history).text)
            print(rewriter.search("How much does it cost?", history).hits)

    `llm` is "PROVIDER:MODEL" or a function of the messages. `retriever` is a corpus, a store's settings or a function
    of the query. Any other key of querylift.toml is a keyword too: see docs/config.md. Everything loads now, and a bad
    set-up raises ConfigError now. Later, a model that fails or is late costs only its own step, unless `strict=True`.
    """

    def __init__(
        self,
        *,
        llm: Any = None,
        llm_url: str | None = None,
        glossary: Any = None,
        deadline_ms: float | None = None,
        writer: str = "auto",
        expand: str | Sequence[str] | None = (),
        model: Any = None,
        retriever: Any = None,
        **settings: Any,
    ) -> None:
        settings |= {"llm": llm, "llm_url": llm_url, "glossary": glossary, "deadline_ms": deadline_ms}
        settings |= {"writer": writer, "expand": expand, "model": model, "retriever": retriever}
        self.settings = Settings.of(settings)
        self._pool, self._derived = Pool(), False
        try:
            self.parts = assemble(self.settings, self._pool)
        except BaseException:
            self.close()
            raise

    @classmethod
    def from_config(cls, path: str | Path, **changes: Any) -> Self:
        """A Rewriter from a querylift.toml. Keywords override the file."""
        return cls(**dict(read_config(path).changed(**changes)))

    def derive(self, **changes: Any) -> Self:
        """A Rewriter with some settings changed, which shares this one's models, clients, cache and index.

        Closing it does nothing. It works until the Rewriter that all were derived from is closed.
        """
        self._check_open()
        derived = copy.copy(self)
        derived.settings, derived._derived = self.settings.changed(**changes), True
        derived.parts = assemble(derived.settings, self._pool)
        return derived

    def rewrite(self, query: str, history: History = None, *, deadline_ms: float | None = None) -> Rewrite:
        """What to search for. `history` holds the messages before the query, oldest first, as OpenAI's or as Turns.

        `deadline_ms` replaces the configured one for this call. Raises InputError on a bad query or history.
        """
        return run_sync(self.arewrite(query, history, deadline_ms=deadline_ms))

    async def arewrite(self, query: str, history: History = None, *, deadline_ms: float | None = None) -> Rewrite:
        """`rewrite`, without blocking the event loop."""
        started = time.perf_counter()
        context = self._context(query, history, deadline_ms)
        return self._finished(await run_steps(self.parts.steps, query, context), started)

    def search(
        self,
        query: str,
        history: History = None,
        *,
        k: int = 5,
        filter: Filter | None = None,
        rewrite: bool = True,
        deadline_ms: float | None = None,
    ) -> Results:
        """The best `k` hits for the query and its variants, or with `rewrite=False` for the query alone.

        `filter` goes to every retrieval. Raises RetrievalError only if they all fail.
        """
        return run_sync(self.asearch(query, history, k=k, filter=filter, rewrite=rewrite, deadline_ms=deadline_ms))

    async def asearch(
        self,
        query: str,
        history: History = None,
        *,
        k: int = 5,
        filter: Filter | None = None,
        rewrite: bool = True,
        deadline_ms: float | None = None,
    ) -> Results:
        """`search`, without blocking the event loop."""
        started = time.perf_counter()
        context = self._context(query, history, deadline_ms, filter)
        if self.parts.searcher is None:
            raise ConfigError('There is nothing to search. Give the Rewriter a retriever, as in retriever="docs/".')
        with self.parts.searcher.begin(context, k) as search:
            steps = self.parts.steps if rewrite else ()
            results = await search.finish(await run_steps(steps, query, context, search.prefetch))
        return replace(results, rewrite=self._finished(results.rewrite, started))

    def close(self) -> None:
        """Release the connections that this Rewriter opened. Closing twice is harmless."""
        run_sync(self.aclose())

    async def aclose(self) -> None:
        """`close`, on the event loop that made the async calls."""
        if not self._derived:
            await self._pool.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _check_open(self) -> None:
        if self._pool.closed:
            raise ConfigError(
                "This Rewriter has been closed. Keep it open for as long as it is used, or build another."
            )

    def _context(
        self, query: str, history: History, deadline_ms: float | None, filter: Filter | None = None
    ) -> Context:
        self._check_open()
        check_query(query)
        if deadline_ms is None:
            deadline_ms = self.parts.deadline_ms
        elif not (isinstance(deadline_ms, int | float) and 0 <= deadline_ms < math.inf):
            raise InputError(f"deadline_ms must be a number of milliseconds, 0 or more, not {deadline_ms!r:.40}.")
        if not isinstance(filter, Mapping | None):
            raise InputError(f'A filter is a dict such as {{"team": "hr"}}, not a {type(filter).__name__}.')
        deadline = None if deadline_ms is None else time.monotonic() + deadline_ms / 1000
        return Context(read_history(history), deadline, filter)

    def _finished(self, rewrite: Rewrite, started: float) -> Rewrite:
        if self.settings.strict:
            raise_on_failure(rewrite)
        return replace(rewrite, ms=ms_since(started))
