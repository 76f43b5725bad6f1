"""Read CSV, TSV and workbooks as numbered rows of cells, before any row is taken for a header."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any

from querylift.errors import InputError

# A row's number as a spreadsheet shows it, and its cells, or what is wrong with it.
GridRow = tuple[int, list[Any] | ValueError]

SEPARATORS = (",", "\t", ";", "，", "|")
NO_SEPARATOR = "\x1f"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PADDING = " \t\u00a0\u3000"
_ESCAPED_FORMULA = re.compile(r"'+[=+\-@\t\r]")
_FENCE = re.compile(r"```\w*")  # Around a table that was copied from a chat.


def split_lines(text: str) -> list[str]:
    """Split at CR and LF only, and keep the ends. `str.splitlines` also splits at characters inside a cell."""
    return io.StringIO(text, newline="").readlines()


def delimited_rows(lines: list[str], separator: str) -> Iterator[GridRow]:
    """Yield the rows that are not empty. A stray quote spoils its own row, and never swallows the next ones."""
    csv.field_size_limit(2**31 - 1)
    position = number = 0
    while position < len(lines):
        start = position
        reader = _reader((lines[index] for index in range(start, len(lines))), separator)
        try:
            for cells in reader:
                number, position = number + 1, start + reader.line_num
                cleaned = [_clean_text(cell) for cell in cells]
                if any(cleaned) and not _FENCE.fullmatch(separator.join(cells)):
                    yield number, cleaned
        except csv.Error:
            number += 1
            repaired, used = _repair(lines[position : start + reader.line_num], separator)
            position += used
            yield number, repaired


def _reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _repair(lines: list[str], separator: str) -> tuple[list[Any] | ValueError, int]:
    """Read a row that strict CSV refuses, and say how many of the lines it takes."""
    unpadded = re.sub(rf'" +(?={re.escape(separator)}|\r|\n|$)', '"', "".join(lines))
    try:
        (cells,) = _reader(iter(split_lines(unpadded)), separator)
        return [_clean_text(cell) for cell in cells], len(lines)
    except (csv.Error, ValueError):
        cells = lines[0].rstrip("\r\n").split(separator)
    if all(cell.count('"') % 2 == 0 for cell in cells):  # The quotes are part of the text: "Pro" plan price
        return [_clean_text(cell) for cell in cells], 1
    return ValueError('a quote is never closed. Close it, and write a quote inside a quoted cell as ""'), 1


def _clean_text(cell: str) -> str:
    return (cell[1:] if _ESCAPED_FORMULA.match(cell) else cell).strip(_PADDING)


def workbook_sheets(data: bytes, name: str, only: str | None = None) -> dict[str, list[GridRow]]:
    """The rows of every visible sheet, or of the one named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if only is not None and only not in book.sheet_names:
            raise InputError(f"{name} has no sheet {only!r}. Its sheets are: {', '.join(book.sheet_names)}")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        titles = [only] if only else visible
        merged = not name.lower().endswith(".ods")  # The one format whose merged cells the library cannot read.
        return {title: _sheet_rows(book, title, merged=merged) for title in titles}
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again as XLSX or CSV") from None


def _sheet_rows(book: Any, title: str, *, merged: bool) -> list[GridRow]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=merged)
    rows = [[_clean_value(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # One answer merged down beside several questions belongs to each of them.
    for (top, left), (bottom, right) in (merged and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    return [(number, row) for number, row in enumerate(rows, 1) if any(cell != "" for cell in row)]


def _clean_value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, date | time | timedelta):
        return str(cell)
    return cell.strip(_PADDING) if isinstance(cell, str) else cell
