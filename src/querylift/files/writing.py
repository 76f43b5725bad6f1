"""The one table writer. A file appears whole or not at all, and users' text stays text in a spreadsheet."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from querylift.errors import InputError
from querylift.files.sources import DOCUMENTS, PathLike, suffix_of

FORMATS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".txt", "")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?(e-?\d+)?")
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767

Rows = Iterable[Mapping[str, Any]]


def check_output(path: PathLike | None, *inputs: PathLike | None, formats: Sequence[str] | None = FORMATS) -> None:
    """Refuse an output that is one of the inputs or cannot be written. Call it before long or paid work.

    `formats` lists the accepted suffixes; None accepts any.
    """
    if path is None or str(path) == "-":
        return
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write")
    if formats is not None and suffix_of(path) not in formats:
        raise InputError(f"{path}: unknown output format. End the name with one of: {' '.join(formats).strip()}")
    for source in (Path(source).expanduser() for source in inputs if source is not None):
        if target.exists() and source.exists() and (target.samefile(source) or _is_read_from(source, target)):
            raise InputError(f"{path} is also the input, which is never overwritten. Choose another name")
    nearest = next(folder for folder in target.absolute().parents if folder.exists())
    if not target.exists() and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{path} cannot be written: {nearest} is not a folder that you may write to")


def _is_read_from(folder: Path, file: Path) -> bool:
    """Whether a file is one of the documents in a folder, or a part of a BEIR folder."""
    is_beir = file.name.startswith(("corpus.jsonl", "queries.jsonl")) or file.parent.name == "qrels"
    return file.resolve().is_relative_to(folder.resolve()) and (is_beir or suffix_of(file) in DOCUMENTS)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Write bytes that replace `path` only if the block ends well. A name that ends in .gz is compressed."""
    target = Path(path).expanduser()
    is_device = target.exists() and not target.is_file()
    final = target.resolve()
    draft = target if is_device else final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                if target.suffix.lower() == ".gz":
                    with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                        yield cast(IO[bytes], packed)
                else:
                    yield stream
            if not is_device:
                if final.exists():
                    shutil.copymode(final, draft)
                draft.replace(final)
        finally:
            if not is_device:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode())


def json_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else getattr(value, "__dict__", None) or str(value)


def write_table(path: PathLike | None, rows: Rows, *, columns: Sequence[str] = ()) -> int:
    """Write rows in the format that the name ends with, and count them. None or "-" is JSON Lines on stdout.

    JSON, JSON Lines and plain lines (the query alone) stream. A sheet has `columns` first, then every other key of
    any row, and holds a list or an object as JSON.
    """
    if path is None or str(path) == "-":
        return _write_stream(sys.stdout, rows, ".jsonl")
    check_output(path)
    suffix = suffix_of(path)
    with atomic_file(path) as stream:
        if suffix in (".csv", ".tsv", ".xlsx"):
            held = list(rows)
            names = list(dict.fromkeys([*columns, *(key for row in held for key in row)]))
            write_grid(stream, [names, *([row.get(name) for name in names] for row in held)], suffix)
            return len(held)
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        count = _write_stream(text, rows, suffix)
        text.detach()
        return count


def _write_stream(stream: IO[str], rows: Rows, suffix: str) -> int:
    count = 0
    for count, row in enumerate(rows, 1):
        if suffix == ".json":
            stream.write(("[\n  " if count == 1 else ",\n  ") + json_line(row))
        elif suffix == ".txt":
            stream.write(" ".join(str(row.get("query", next(iter(row.values()), ""))).splitlines()) + "\n")
        else:
            stream.write(json_line(row) + "\n")
    if suffix == ".json":
        stream.write("\n]\n" if count else "[]\n")
    stream.flush()
    return count


def write_grid(stream: IO[bytes], grid: Sequence[Sequence[Any]], suffix: str) -> None:
    """Write a header row and the rows below it as ".csv", ".tsv" or ".xlsx"."""
    if suffix == ".xlsx":
        _write_workbook(stream, grid)
        return
    # Without the byte order mark, Excel reads the file in the local code page and garbles Chinese.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerows([_defuse(_cell_text(cell)) for cell in row] for row in grid)
    text.detach()


def _cell_text(cell: object) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else json_line(cell)


def _defuse(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula. Our reader takes it off again."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_workbook(stream: IO[bytes], grid: Sequence[Sequence[Any]]) -> None:
    import xlsxwriter

    if len(grid) > _EXCEL_ROWS + 1:
        raise InputError(f"XLSX holds at most {_EXCEL_ROWS:,} rows. Write JSONL or CSV instead")
    with xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for number, row in enumerate(grid):
            for column, cell in enumerate(row):
                if isinstance(cell, bool):
                    sheet.write_boolean(number, column, cell)
                elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits.
                    sheet.write_number(number, column, cell)
                elif len(text := _cell_text(cell)) > _EXCEL_CELL:
                    problem = (
                        f"row {number + 1} has a cell of over {_EXCEL_CELL:,} characters, the most that XLSX holds"
                    )
                    raise InputError(f"{problem}. Write JSONL or CSV instead")
                elif text:
                    sheet.write_string(number, column, text, None if number else bold)
        for column in range(len(grid[0])):
            widest = max(len(_cell_text(row[column]).encode()) for row in grid[:200] if column < len(row))
            sheet.set_column(column, column, min(60, widest + 2))
        sheet.freeze_panes(1, 0)
