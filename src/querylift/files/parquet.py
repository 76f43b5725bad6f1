"""Parquet in and out, a few rows at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from itertools import islice
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from querylift.errors import InputError, MissingExtraError
from querylift.files.records import Record
from querylift.files.sources import PathLike
from querylift.files.writing import atomic_file

_READ_ROWS, _READ_BYTES, _GROUP_ROWS = 256, 2**20, 10_000


def parquet_records(stream: io.BufferedReader, name: str) -> Iterator[Record]:
    arrow = _arrow()
    try:
        # Without these two options, a whole row group is read at once.
        file = arrow.parquet.ParquetFile(stream, buffer_size=_READ_BYTES, pre_buffer=False)
        batches = file.iter_batches(_READ_ROWS, use_threads=False)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except (arrow.ArrowException, ValueError) as error:
        raise InputError(f"{name} is not a whole Parquet file. Is it still being written? ({error})") from None


def parquet_schema(columns: Mapping[str, Any]) -> Any:
    """The schema for columns of these Python types."""
    return _arrow().schema({name: _arrow_type(hint) for name, hint in columns.items()})


def write_parquet(path: PathLike, records: Iterable[Mapping[str, Any]], schema: Any) -> None:
    """A column that a record lacks is null."""
    arrow, rest = _arrow(), iter(records)
    with atomic_file(path) as stream, arrow.parquet.ParquetWriter(stream, schema) as writer:
        while group := list(islice(rest, _GROUP_ROWS)):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _arrow_type(hint: Any) -> Any:
    arrow = _arrow()
    if is_dataclass(hint):
        return arrow.struct({name: _arrow_type(inner) for name, inner in get_type_hints(hint).items()})
    if get_origin(hint) is tuple:
        return arrow.list_(_arrow_type(get_args(hint)[0]))
    if get_origin(hint) is UnionType:  # X | None
        return _arrow_type(get_args(hint)[0])
    return {int: arrow.int64(), float: arrow.float64()}.get(hint, arrow.string())


def _arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise MissingExtraError("Parquet", "parquet") from None
    return pyarrow
