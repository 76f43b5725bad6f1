"""Run a file of rows through a Rewriter: in order, in constant memory, and past bad rows."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from pathlib import Path
from typing import Any

from querylift.errors import InputError, QueryliftError
from querylift.files.logs import EXCHANGE_FIELDS, Conversations
from querylift.files.rows import Row, RowError
from querylift.files.sources import suffix_of
from querylift.files.tables import scan_table
from querylift.types import Turn
from querylift.waiting import stream_concurrently

Record = dict[str, Any]
Work = Callable[[str, tuple[Turn, ...]], Coroutine[Any, Any, Record]]

_PART_SUFFIXES = (".jsonl", ".ndjson", ".parquet")
_MOST_BAD_AT_THE_START = 1000
# Most rows leave the funnel at once. Without room to run ahead, they would all wait behind one slow row.
_ROWS_AHEAD = 8


def input_files(source: str | Path) -> list[Path]:
    """The file, or the parts in a folder in name order, less the markers and drafts that Spark and others leave."""
    folder = Path(source).expanduser()
    if str(source) == "-" or not folder.is_dir():
        return [Path(source)]
    parts = [
        path
        for path in sorted(folder.rglob("*"))
        if suffix_of(path) in _PART_SUFFIXES and path.is_file()
        if not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(f"The folder {source} holds no JSONL or Parquet file.")
    return parts


def read_rows(source: str | Path) -> Iterator[Row | RowError]:
    """Every row of a file or folder, with a query and perhaps an id and a history. A bad one is an error in its place.

    Rows with no id are numbered on from one part of a folder to the next, and conversations go on likewise.
    """
    count, only_bad, conversations = 0, True, Conversations()
    for path in input_files(source):
        for row in scan_table(path, EXCHANGE_FIELDS, allow_blank=True, first_position=count + 1):
            count, only_bad = count + 1, only_bad and isinstance(row, RowError)
            if only_bad and count == _MOST_BAD_AT_THE_START:
                raise InputError(f"None of the first {count:,} rows can be read, so the run stops. The last: {row}")
            try:
                yield conversations.with_history(row) if isinstance(row, Row) else row
            except RowError as error:
                yield error


def process(rows: Iterable[Row | RowError], work: Work, *, concurrency: int = 1) -> Iterator[Record]:
    """One record for each row, in order: `{id, **work(query, history)}`, or `{id, error}` for a row that failed.

    With a `concurrency` of 1, each record is yielded before the next row is read.
    """
    slots, window = asyncio.Semaphore(concurrency), 1 if concurrency == 1 else concurrency * _ROWS_AHEAD

    async def in_turn(row: Row | RowError) -> Record:
        async with slots:
            return await _record(row, work)

    yield from stream_concurrently(in_turn, rows, ahead=window)


async def _record(row: Row | RowError, work: Work) -> Record:
    if isinstance(row, Row):
        try:
            return {"id": row.id, **await work(row.text("query"), row.history())}
        except RowError as error:
            row = error
        except QueryliftError as error:
            row = row.error(str(error))
    return {"id": row.id, "error": str(row)}
