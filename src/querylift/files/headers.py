"""Find the header of a table, whatever its separator, sheet or title rows, and name the cells below it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from querylift.errors import InputError
from querylift.files.columns import Columns
from querylift.files.grids import NO_SEPARATOR, SEPARATORS, GridRow, delimited_rows
from querylift.files.records import Record

_ROWS_ABOVE_HEADER = 30


@dataclass(frozen=True)
class Header:
    """The row most like a header. Higher `rank` is better: complete, then known fields, then width."""

    number: int
    names: list[str]
    found: Mapping[str, str]
    rank: tuple[bool, int, int]
    is_first: bool

    @property
    def complete(self) -> bool:
        return self.rank[0]


def find_header(rows: Iterable[GridRow], columns: Columns) -> Header:
    best = Header(0, [], {}, (False, 0, 0), True)
    for place, (number, cells) in enumerate(islice(rows, _ROWS_ABOVE_HEADER)):
        if isinstance(cells, list):
            names = [str(cell) for cell in cells]
            found = columns.assign([name for name in names if len(name) < 200])
            rank = (bool(found) and not columns.missing(found), len(found), sum(map(bool, names)))
            # Width only chooses what an error shows: a data row must not beat the header by being longer.
            if rank[:2] > best.rank[:2] or (not best.found and rank > best.rank):
                best = Header(number, names, found, rank, place == 0)
    return best


def find_separator(lines: list[str], columns: Columns) -> tuple[str, Header]:
    """The separator under which the header is best understood. A single column is never split."""
    headers = {mark: find_header(delimited_rows(lines[:500], mark), columns) for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: (headers[mark].rank, len(headers[mark].names)))
    return (NO_SEPARATOR if len(headers[separator].names) == 1 else separator), headers[separator]


def find_sheet(
    sheets: Mapping[str, list[GridRow]], columns: Columns, warn: Callable[[str], None]
) -> tuple[str, Header]:
    headers = {title: find_header(rows, columns) for title, rows in sheets.items()}
    # With no usable sheet, the error should be about the widest, not about a page of notes.
    title = max(headers, key=lambda title: headers[title].rank[: 2 if headers[title].complete else 3])
    if others := [other for other, header in headers.items() if header.complete and other != title]:
        warn(f"reading the sheet {title!r}, and not {', '.join(map(repr, others))}")
    return title, headers[title]


def named_rows(rows: Iterable[GridRow], header: Header, columns: Columns, file: str) -> Iterator[Record]:
    """Yield each row below the header as a mapping."""
    if not header.names:
        return
    where = f"{file}, row {header.number}"
    if not header.complete:
        raise InputError(
            f"{where}: {columns.explain((columns.missing(header.found) or columns.fields)[0], header.names)}"
        )
    seen: Counter[str] = Counter()
    names = []
    for place, name in enumerate(header.names, 1):
        seen[name] += 1
        if seen[name] > 1 and name in header.found.values():
            raise InputError(f"{where}: two columns are named {name!r}. Rename or remove one")
        names.append(f"column {place}" if not name else name if seen[name] == 1 else f"{name} {seen[name]}")
    for number, cells in rows:
        if number > header.number and cells != header.names:  # Files joined with cat repeat the header.
            yield number, cells if isinstance(cells, ValueError) else _name_cells(cells, names, header.names)


def _name_cells(cells: list[Any], names: list[str], typed: list[str]) -> dict[str, Any] | ValueError:
    if any(cells[len(names) :]):
        return ValueError(f"{len(cells)} cells under {len(names)} headers. Put quotes around a cell with a separator")
    columns = zip_longest(names, typed, cells[: len(names)], fillvalue="")
    return {name: cell for name, header, cell in columns if header or cell != ""}
