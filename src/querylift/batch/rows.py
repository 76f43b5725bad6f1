"""Run a file of rows through a Rewriter: in order, in constant memory, and past bad rows."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from querylift.errors import InputError, QueryliftError
from querylift.files.rows import Row, RowError
from querylift.files.tables import read_table
from querylift.types import Turn
from querylift.waiting import background_loop

Record = dict[str, Any]
Work = Callable[[str, tuple[Turn, ...]], Coroutine[Any, Any, Record]]

_MOST_BAD_IN_A_ROW = 1000


def read_rows(path: str | Path) -> Iterator[Row | RowError]:
    """Every row of a table with a query, and perhaps an id and a history. A bad row is an error in its place."""
    bad: deque[RowError] = deque()

    def hold(error: RowError) -> None:
        bad.append(error)
        if len(bad) == _MOST_BAD_IN_A_ROW:
            raise InputError(f"{len(bad):,} rows in a row cannot be read, so the run stops. The first: {bad[0]}")

    for row in read_table(path, ("id", "query", "history"), allow_blank=True, on_error=hold):
        while bad:
            yield bad.popleft()
        yield row
    yield from bad


def process(rows: Iterable[Row | RowError], work: Work, *, concurrency: int = 1) -> Iterator[Record]:
    """One record for each row, in order: `{id, **work(query, history)}`, or `{id, error}` for a row that failed."""
    flying: deque[Future[Record]] = deque()
    try:
        for row in rows:
            flying.append(asyncio.run_coroutine_threadsafe(_record(row, work), background_loop()))
            while flying and (len(flying) >= concurrency or flying[0].done()):
                yield flying.popleft().result()
    except InputError:
        # The rest of the file is unreadable, but the rows before the damage are worth having.
        while flying:
            yield flying.popleft().result()
        raise
    else:
        while flying:
            yield flying.popleft().result()
    finally:
        for future in flying:
            future.cancel()


async def _record(row: Row | RowError, work: Work) -> Record:
    if isinstance(row, Row):
        try:
            return {"id": row.id, **await work(row.text("query"), row.history())}
        except RowError as error:
            row = error
        except QueryliftError as error:
            row = row.error(str(error))
    return {"id": row.id, "error": str(row)}
