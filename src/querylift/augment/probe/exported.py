"""Undoes the shapes in which `querylift augment` writes test sets for promptfoo, Ragas and DeepEval."""

import re
from collections.abc import Mapping
from typing import Any

from querylift.files.columns import Columns
from querylift.files.rows import Row

_NESTS = ("vars", "metadata", "additional_metadata")
_PROMPTFOO_ESCAPE = re.compile(r'\{\{ "([{#]?)" \}\}')


def with_exported_fields(row: Row, wanted: Columns) -> dict[str, Any]:
    """A row's values, with those that an export keeps one level down."""
    nested: dict[str, Any] = {}
    for name in _NESTS:
        if isinstance(nest := row.extra.get(name), Mapping):
            nested |= {key: _unescaped(value) if name == "vars" else value for key, value in nest.items()}
    values = {**{field: nested[header] for field, header in wanted.assign(list(nested)).items()}, **row.values}
    match values.get("query"):
        case [*_, {"type": "human", "content": last}] if "parent_id" in values:
            values["query"] = last  # Ragas holds the whole conversation there.
    return values


def _unescaped(value: object) -> object:
    return _PROMPTFOO_ESCAPE.sub(r"\1", value) if isinstance(value, str) else value
