"""The one filter language of the built-in stores: every field must match, and a list means any of its values."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from querylift.errors import InputError
from querylift.types import Filter


def conditions(filter: Filter | None) -> dict[str, list[Any]]:
    """Each field, dotted if it is nested, with the values that it may have."""
    found: dict[str, list[Any]] = {}
    for field, values in _flatten(filter or {}):
        if "$" in field or not all(isinstance(value, str | int | float) for value in values):
            raise InputError(
                f"The filter on '{field}' cannot be used. A filter gives each field a value or a list of values, "
                'such as {"team": "hr", "year": [2023, 2024]}.'
            )
        found[field] = values
    return found


def spellings(value: str | int | float) -> list[str | int | float]:
    """A value as text and as what the text stands for: a command line or a CSV cannot say 2024 from "2024"."""
    if not isinstance(value, str):
        return [value, _text(value)]
    try:
        parsed = json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return [value]
    return [value, parsed] if isinstance(parsed, int | float) and _text(parsed) == value else [value]


def places(field: str) -> list[str]:
    """Where a store of JSON objects may keep a field: at the top, or where LangChain or Haystack puts it."""
    return [field, f"metadata.{field}", f"meta.{field}"]


def facet(field: str, value: Any) -> str:
    """The index term of one metadata value. No word can be spelt like it. A column headed "Team" is `team` too."""
    return f"\0{field.casefold()}\0{_text(value)}\0"


def facets(metadata: Mapping[str, Any]) -> list[str]:
    return [facet(field, value) for field, values in _flatten(metadata) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _flatten(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in mapping.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
