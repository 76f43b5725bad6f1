"""Write CSV, TSV and XLSX, in which users' text stays text and never runs as a formula."""

import csv
import io
import re
from collections.abc import Sequence
from typing import IO, Any

from querylift.errors import InputError
from querylift.files.records import json_line

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?(e-?\d+)?")
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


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
