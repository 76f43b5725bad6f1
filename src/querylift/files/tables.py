"""The one table reader: CSV, TSV, XLSX, JSON, JSON Lines, Parquet or plain lines in, rows out."""

import io
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from querylift.errors import InputError
from querylift.files import grids, headers
from querylift.files.cells import is_blank
from querylift.files.columns import Columns
from querylift.files.parquet import parquet_records
from querylift.files.records import JSON_START, Record, json_records
from querylift.files.rows import OnError, Row, RowError, report
from querylift.files.sources import PathLike, decode, display_name, open_bytes, suffix_of
from querylift.files.writing import check_output, write_table

__all__ = ["Row", "RowError", "check_output", "read_table", "scan_table", "write_table"]

_LIST_KEYS = ("queries", "questions", "data", "rows", "items", "examples", "documents", "corpus")
_log = logging.getLogger("querylift")


def read_table(
    path: PathLike,
    fields: Sequence[str] = ("id", "query"),
    *,
    required: Sequence[str] = ("query",),
    columns: Mapping[str, str | None] | None = None,
    sheet: str | None = None,
    allow_blank: bool = False,
    on_error: OnError = None,
) -> Iterator[Row]:
    """Yield the rows of a file, or of stdin for "-". JSON Lines and Parquet stream in constant memory.

    Each of `fields` is found by its headers in columns.txt, by its own name if it has none there, or by the header
    that `columns` gives for it. A plain line or a bare JSON string is the first `required` field.
    A bad row, such as one whose required field is blank, raises RowError; with `on_error` it is passed there and
    the other rows go on. A fault of the whole file always raises InputError.
    """
    for row in scan_table(path, fields, required=required, columns=columns, sheet=sheet, allow_blank=allow_blank):
        if isinstance(row, RowError):
            report(row, on_error)
        else:
            yield row


def scan_table(
    path: PathLike,
    fields: Sequence[str],
    *,
    required: Sequence[str] = ("query",),
    columns: Mapping[str, str | None] | None = None,
    sheet: str | None = None,
    allow_blank: bool = False,
    first_position: int = 1,
    instead: Sequence[str] = (),
) -> Iterator[Row | RowError]:
    """`read_table`, with each bad row yielded as an error in its place. Any field of `instead` excuses the required."""
    named = {field: header for field, header in (columns or {}).items() if header}
    wanted = Columns(tuple(dict.fromkeys([*required, *fields, *named])), required, named, instead)
    assign = lru_cache(maxsize=256)(wanted.assign)
    file = display_name(path)
    with open_bytes(path) as stream:
        records = _unwrap(_records(stream, file, suffix_of(path), wanted, sheet), wanted)
        for position, (number, record) in enumerate(records, first_position):
            if isinstance(record, str):
                record = {wanted.headers_of(wanted.fields[0])[0]: record}
            if not isinstance(record, dict):
                problem = str(record) if isinstance(record, ValueError) else "must be a JSON object"
                yield RowError(file, number, problem, str(position))
                continue
            found = assign(tuple(record))
            values = {field: record.pop(header) for field, header in found.items()}
            row = Row(file, number, position, values, record, found)
            if absent := [field for field in wanted.missing(found) if field in required]:
                yield row.error(wanted.explain(absent[0], [*found.values(), *record]))
            elif not allow_blank and (blank := [field for field in required if is_blank(values.get(field))]):
                yield row.error(f"the {blank[0]} is empty")
            else:
                yield row


def _records(stream: io.BufferedReader, file: str, suffix: str, wanted: Columns, sheet: str | None) -> Iterable[Record]:
    start = stream.peek(64)[:4096]
    is_table = suffix in (".csv", ".tsv", ".tab")
    if start.startswith(grids.WORKBOOK_MAGIC) or suffix == ".xlsx":
        sheets = grids.workbook_sheets(stream.read(), file, sheet)
        title, header = headers.find_sheet(sheets, wanted, lambda note: _log.warning("%s: %s", file, note))
        place = f"{file}, sheet {title!r}" if len(sheets) > 1 else file
        return headers.named_rows(sheets[title], header, wanted, place)
    if suffix in (".json", ".jsonl", ".ndjson") or (not is_table and JSON_START.match(start)):
        return json_records(stream, file, lines=suffix != ".json")
    if suffix == ".parquet":
        return parquet_records(stream, file)
    if suffix in (".pdf", ".docx", ".pkl"):
        raise InputError(f"{file}: a {suffix} file is not read as a table. Use CSV, TSV, XLSX, JSONL, Parquet or text")
    lines = grids.split_lines(decode(stream.read(), file))
    separator, header = headers.find_separator(lines, wanted)
    if is_table or wanted.named or (header.complete and (header.is_first or len(header.found) > 1)):
        return headers.named_rows(grids.delimited_rows(lines, separator), header, wanted, file)
    return ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())


def _unwrap(records: Iterable[Record], wanted: Columns) -> Iterator[Record]:
    """Open a file that is one object around its rows, such as {"queries": [...]}."""
    for place, (number, record) in enumerate(records):
        inner = _inner_rows(record, wanted) if place == 0 and isinstance(record, dict) else None
        yield from [(number, record)] if inner is None else enumerate(inner, 1)


def _inner_rows(record: dict[str, Any], wanted: Columns) -> list[Any] | None:
    plain = [key for key, value in record.items() if not isinstance(value, list)]
    if wanted.fields[0] in wanted.assign(plain):
        return None
    return next((record[key] for key in _LIST_KEYS if isinstance(record.get(key), list)), None)
