"""The rules of a glossary that is kept as a sheet, with a header or without one."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from querylift.errors import InputError
from querylift.files import cells, grids
from querylift.files.glossary_rules import Rule, field_of, group_rule, row_rules, solr_rule, split_cell

_TOP_ROWS = 30


def workbook_rules(data: bytes, name: str) -> Iterator[Rule]:
    """Read every sheet that has a header or, if none has, every sheet."""
    sheets = grids.workbook_sheets(data, name)
    for title in [title for title, rows in sheets.items() if _header(rows)] or sheets:
        yield from _grid_rules(iter(sheets[title]), f"{name}, sheet {title!r}" if len(sheets) > 1 else name)


def delimited_rules(text: str, name: str) -> Iterator[Rule]:
    lines = grids.split_lines(text)

    def fit(separator: str) -> tuple[int, int]:
        rows = list(islice(grids.delimited_rows(lines, separator), _TOP_ROWS))
        split = sum(len(row) > 1 and '"' not in "".join(row) for _, row in rows if isinstance(row, list))
        return len(header[1]) if (header := _header(rows)) else 0, split

    separator = max(("\t", ";", ",", "，", "|"), key=fit)
    is_one_column = fit(separator)[0] == 1
    return _grid_rules(grids.delimited_rows(lines, "\t" if is_one_column and '"' not in text else separator), name)


def _header(rows: Iterable[grids.GridRow]) -> tuple[int, list[str]] | None:
    """The number and cells of the header: known names alone, or some with at most titles above them."""
    below_titles = False
    for number, row in islice(rows, _TOP_ROWS):
        if isinstance(row, list):
            names = [str(cell) for cell in row]
            known, filled = sum(field_of(name) is not None for name in names), sum(map(bool, names))
            is_certain = known == filled and len({field_of(name) for name in names if name}) > 1
            if is_certain or (known and filled > 1 and not below_titles):
                return number, names
            if filled == 1 and not below_titles and field_of("".join(names)) == "synonyms" and len(names) == 1:
                return number, names
            below_titles = below_titles or filled > 1
    return None


def _grid_rules(rows: Iterator[grids.GridRow], name: str) -> Iterator[Rule]:
    top = list(islice(rows, _TOP_ROWS))
    start, names = _header(top) or (0, [])
    body = _body(chain(top, rows), start, names, name)
    fields = [field_of(header) for header in names]
    if not names:
        yield from _bare_rules(body)
    elif {*fields} - {None, "definition"} == {"group", "term"} and fields.count("term") == 1:
        yield from _labelled_groups(body, fields.index("group"), fields.index("term"))
    elif "synonyms" in fields or len([field for field in fields if field not in (None, "group")]) > 1:
        # Synonyms often run on to the right, under no header.
        last = [header for header in names if header][-1]
        for where, row in body:
            headers = [*names, *[""] * len(row)]
            spill = last if field_of(last) in ("synonyms", "expansions") else ""
            headers = [header or (spill if at > names.index(last) else "") for at, header in enumerate(headers)]
            yield from row_rules(zip(headers, row, strict=False), where)
    else:
        raise InputError(
            f"{name}, row {start}: a glossary needs a term column and a synonyms or expansions column; "
            f"found {', '.join(repr(header) for header in names if header)}. Rename them, or remove the header"
        )


def _body(rows: Iterable[grids.GridRow], start: int, names: list[str], name: str) -> Iterator[tuple[str, list[str]]]:
    for number, row in rows:
        if isinstance(row, ValueError):
            raise InputError(f"{name}, row {number}: {row}")
        if number > start and row != names and not str(row[0]).startswith("# "):
            yield f"{name}, row {number}", [cells.as_text(cell) for cell in row]


def _bare_rules(body: Iterable[tuple[str, list[str]]]) -> Iterator[Rule]:
    """Each row is a group. Rows of one term above the first group are titles."""
    started = False
    for where, row in body:
        filled = [cell for cell in row if cell]
        terms = [term for cell in filled for term in split_cell(cell, filled[:1], where)]
        if any("=>" in cell for cell in filled):
            yield solr_rule(",".join(filled), where)
        elif started or len(terms) > 1:
            yield group_rule(terms, where)
        started = started or len(terms) > 1


def _labelled_groups(body: Iterable[tuple[str, list[str]]], label: int, term: int) -> Iterator[Rule]:
    """One term in each row, beside the name or number of its group."""
    groups: dict[str, tuple[str, list[str]]] = {}
    for where, row in body:
        if len(row) <= max(label, term) or not (row[label] and row[term]):
            raise InputError(f"{where}: the group or the term is empty. Fill in both, or remove the row")
        groups.setdefault(row[label], (where, []))[1].append(row[term])
    return (group_rule(terms, where) for where, terms in groups.values())
