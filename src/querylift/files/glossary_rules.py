"""The rules of a glossary, from Solr's synonym syntax, from JSON, or from cells under known headers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from querylift.errors import InputError
from querylift.files import cells
from querylift.files.columns import Columns, header_key
from querylift.files.grids import split_lines

_FIELDS = Columns(("term", "synonyms", "full_name", "expansions", "definition", "group"), ())
_ARROW = re.compile("=>|＝＞")
_SECTIONS = {"groups", "synonyms", "expansions", "terms", "glossary", "同义词"}
# Escaped characters hide in Unicode's private use area while a line is split.
_HIDDEN = 0xF0000


class Rule(NamedTuple):
    """Terms that mean the same or, if there are `expansions`, that each expand one way to those."""

    where: str
    terms: tuple[str, ...]
    expansions: tuple[str, ...] = ()


def solr_rules(text: str, name: str) -> Iterator[Rule]:
    for number, line in enumerate(split_lines(text), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield solr_rule(line, f"{name}, line {number}")


def solr_rule(line: str, where: str) -> Rule:
    """Read `a, b, c` or `a, b => c`. A backslash makes the next character plain text."""
    hidden = re.sub(r"\\([ -\uffff])", lambda escape: chr(_HIDDEN + ord(escape[1])), line)
    terms, *targets = (_solr_terms(side) for side in _ARROW.split(hidden))
    if len(targets) > 1:
        raise InputError(f'{where}: more than one "=>". Write each rule on its own line, as in "a, b => c"')
    if targets and not (terms and targets[0]):
        raise InputError(f'{where}: nothing {"after" if terms else "before"} "=>". Write "term => expansion"')
    return Rule(where, terms, targets[0]) if targets else group_rule(terms, where)


def solr_line(terms: Iterable[str]) -> str:
    return ", ".join(re.sub(r"[\\,，、;；|=＝]|^[#\[{]", r"\\\g<0>", term) for term in terms)


def group_rule(terms: Sequence[str], where: str) -> Rule:
    if len(terms) < 2:
        alone = f"{terms[0][:60]!r} has no synonym" if terms else "there is no term"
        raise InputError(f'{where}: {alone}. Write "term, synonym" or "term => expansion", or remove it')
    return Rule(where, tuple(terms))


def _solr_terms(side: str) -> tuple[str, ...]:
    terms = (term.strip() for term in re.split("[,，、\t]" if re.search("[,，、]", side) else r"[;；|\t]", side))
    return tuple(re.sub("[\U000f0000-\U000fffff]", lambda c: chr(ord(c[0]) - _HIDDEN), term) for term in terms if term)


def json_rules(value: Any, name: str) -> Iterator[Rule]:
    """Read a list of groups, Solr lines or rows; an object from term to expansions; or such things in sections."""
    if isinstance(value, Mapping) and all(field_of(str(key)) for key in value) and _is_row(value):
        value = [value]
    if isinstance(value, Mapping):
        has_sections = any(_is_section(key, inner) for key, inner in value.items())
        for key, inner in value.items():
            where = f"{name}, term {key!r}"
            if _is_section(key, inner):
                yield from json_rules(inner, name)
            elif not (has_sections and key in ("version", "name", "description")):
                if not (str(key).strip() and (expansions := _texts(inner, where))):
                    raise InputError(f'{where}: no term, or no expansion. Write "FCF": ["free cash flow"]')
                yield Rule(where, (str(key).strip(),), expansions)
    elif isinstance(value, Iterable) and not isinstance(value, str):
        for number, item in enumerate(value, 1):
            where = f"{name}, item {number}"
            if isinstance(item, Mapping):
                yield from row_rules(item.items(), where) if _is_row(item) else json_rules(item, where)
            else:
                yield solr_rule(item, where) if isinstance(item, str) else group_rule(_texts(item, where), where)
    else:
        raise InputError(f'{name} must be a list of groups, as in [["FCF", "free cash flow"]], or an object')


def _is_row(value: Mapping[Any, Any]) -> bool:
    fields = {field_of(str(key)) for key, inner in value.items() if not _is_section(key, inner)} - {None}
    return len(fields) > 1 or (len(value) <= 2 and "synonyms" in fields)


def _is_section(key: Any, inner: Any) -> bool:
    if key not in _SECTIONS or not isinstance(inner, Mapping | list):
        return False
    return isinstance(inner, Mapping) or all(not isinstance(one, str) or re.search(",|=>", one) for one in inner)


def _texts(value: Any, where: str) -> tuple[str, ...]:
    try:
        return cells.as_list(list(value) if isinstance(value, list | tuple) else [value])
    except ValueError as error:
        raise InputError(f"{where} {error}") from None


@lru_cache(maxsize=256)
def field_of(header: str) -> str | None:
    """What a column holds. A number after its header does not count: 同义词1, 同义词2."""
    return next(iter(_FIELDS.assign([header_key(header).rstrip("0123456789")])), None)


def row_rules(row: Iterable[tuple[Any, Any]], where: str) -> Iterator[Rule]:
    """The rules of one row, given as (header, cell). A definition is an expansion if the row has nothing better."""
    found: dict[str | None, list[str]] = {}
    for header, cell in sorted(row, key=lambda pair: field_of(str(pair[0])) != "term"):
        if field := field_of(str(header)):
            is_list = field in ("synonyms", "expansions") and isinstance(cell, str)
            texts = split_cell(cell, found.get("term", ()), where) if is_list else _texts(cell, where)
            found.setdefault(field, []).extend(texts)
    terms = [*found.get("term", ()), *found.get("full_name", ()), *found.get("synonyms", ())]
    expansions = found.get("expansions") or (found.get("definition") if len(terms) == 1 else None)
    if expansions and terms:
        yield Rule(where, tuple(terms), tuple(expansions))
    if len(terms) != 1 or not expansions:
        yield group_rule(terms, where)


def split_cell(cell: str, terms: Sequence[str], where: str) -> tuple[str, ...]:
    """The terms in a cell. A comma inside one name stays: "Nike, Inc.", or "property, plant and equipment" for PP&E."""
    try:
        parts = cells.as_list(cell)
    except ValueError as error:
        raise InputError(f"{where}: a cell {error}") from None
    if len(parts) > 1 and ", ".join(parts) == cell.strip():
        is_one_name = any(_abbreviates(term, cell) and not any(_abbreviates(term, p) for p in parts) for term in terms)
        if is_one_name or re.fullmatch(r"(?i)(inc|ltd|llc|corp|co|plc)\.?", parts[1]):
            return (cell.strip(),)
    return parts


def _abbreviates(term: str, phrase: str) -> bool:
    initials = iter(word[0] for word in phrase.upper().split())
    return term.isupper() and all(letter in initials for letter in term if letter.isalpha())
