"""The same rows, pipeline and records as the local engine, with Ray Data spreading the work over a cluster.

One task on the caller's node reads the input, since reading costs next to nothing beside the model. So ids, row
numbers and errors are those of the local engine, and the other nodes need no shared disk. Rows travel pickled,
because a log's odd rows would not fit one Arrow schema.
"""

import logging
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import chdir, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow
import ray.data
from ray.data.block import BlockMetadata
from ray.exceptions import RayError

from querylift.batch.rows import Record, process, read_rows
from querylift.config import Settings
from querylift.errors import QueryliftError
from querylift.rewriter import Rewriter
from querylift.types import Turn

# About a second of work. Ray's own size of 128 MB would give most logs to one worker.
_BLOCK_BYTES = 32 * 1024
_ROWS_PER_TABLE = 16


def rewrite_on_ray(
    source: str | Path, settings: Settings, *, workers: int, concurrency: int = 1, skip: int = 0
) -> Iterator[Record]:
    """A record for each row after the first `skip`, in order. Call it inside `ray_cluster.cluster`.

    A record holds the fields of a Rewrite as they are. Each worker builds one Rewriter, and keeps it.
    """
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.target_max_block_size = _BLOCK_BYTES
    context.enable_progress_bars = context.print_on_execution_start = False
    # With no CPU of its own, the reader takes none from the workers, and Ray does not fuse it into one of them.
    rows = ray.data.read_datasource(_Log(Path.cwd(), source, skip), num_cpus=0, override_num_blocks=1)
    records = rows.map_batches(
        _Worker,
        fn_constructor_args=(Path.cwd(), settings, concurrency),
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=1,
    )
    try:
        for table in records.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from _unpack(table)
    except RayError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise QueryliftError(f"The Ray job failed: {cause}\nDoes every node have this querylift installed?") from error


class _Log(ray.data.Datasource):  # type: ignore[misc]
    supports_distributed_reads = False

    def __init__(self, folder: Path, source: str | Path, skip: int) -> None:
        super().__init__()
        self._read = partial(_read, folder, source, skip)

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[Any]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(self._read, unknown)]


def _read(folder: Path, source: str | Path, skip: int) -> Iterator[Any]:
    with chdir(folder):
        rows = _pack(islice(read_rows(source), skip, None))
        while some := list(islice(rows, _ROWS_PER_TABLE)):
            yield _table(some)


class _Worker:
    def __init__(self, folder: Path, settings: Settings, concurrency: int) -> None:
        with suppress(OSError):  # Where the node has the caller's folder, relative paths mean the same.
            os.chdir(folder)
        self._concurrency = concurrency
        self._rewriter: Rewriter | QueryliftError
        try:
            self._rewriter = Rewriter(**dict(settings))
        except QueryliftError as error:
            self._rewriter = QueryliftError(f"A Ray worker lacks something that this machine has. {error}")

    def __call__(self, table: Any) -> Any:
        return _table(list(_pack(self._records(table))))

    def _records(self, table: Any) -> Iterator[Record]:
        if isinstance(rewriter := self._rewriter, QueryliftError):
            raise rewriter

        async def work(query: str, history: tuple[Turn, ...]) -> Record:
            return vars(await rewriter.arewrite(query, history))

        yield from process(_unpack(table), work, concurrency=self._concurrency)


def _pack(items: Iterable[object]) -> Iterator[bytes]:
    """An error that ends the items goes last, so that it is raised in its place and not in Ray's wrapping."""
    try:
        for item in items:
            yield pickle.dumps((item, None))
    except QueryliftError as error:
        yield pickle.dumps((None, error))


def _unpack(table: Any) -> Iterator[Any]:
    for packed in table["pickled"].to_pylist():
        item, error = pickle.loads(packed)
        if error:
            raise error
        yield item


def _table(packed: list[bytes]) -> Any:
    return pyarrow.table({"pickled": pyarrow.array(packed, pyarrow.binary())})
