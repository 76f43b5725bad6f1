"""Decide which of a file's headers holds which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files


def header_key(header: object) -> str:
    """Reduce a header to what identifies it, so that "Must Contain*" and "问题（必填）" are recognised."""
    text = unicodedata.normalize("NFKC", str(header)).casefold()
    return re.sub(r"(?<=\S)\s*\([^()]*\)\s*$|[\W_]", "", text)


@cache
def _aliases() -> dict[str, tuple[str, ...]]:
    lines = files(__package__).joinpath("columns.txt").read_text(encoding="utf-8").splitlines()
    pairs = (line.split(": ") for line in lines if not line.startswith("#"))
    return {name: tuple(headers.split(", ")) for name, headers in pairs}


@dataclass(frozen=True)
class Columns:
    """The fields wanted from a file. `named` gives the user's own header for a field, in place of the usual ones.

    A file that has any field of `instead` may lack the required ones.
    """

    fields: Sequence[str]
    required: Sequence[str]
    named: Mapping[str, str] = field(default_factory=dict)
    instead: Sequence[str] = ()

    def headers_of(self, name: str) -> tuple[str, ...]:
        return (self.named[name],) if name in self.named else _aliases().get(name, (name,))

    def assign(self, headers: Sequence[str]) -> dict[str, str]:
        """Map each field that is present to its header. No header serves two fields."""
        free: dict[str, list[str]] = {}
        for header in headers:
            free.setdefault(header_key(header), []).append(header)
        free.pop("", None)
        found = {}
        for name in sorted(self.fields, key=lambda name: name not in self.named):
            for alias in self.headers_of(name):
                if candidates := free.get(header_key(alias)):
                    found[name] = alias if alias in candidates else candidates[0]
                    candidates.remove(found[name])
                    break
        return found

    def missing(self, found: Mapping[str, str]) -> list[str]:
        required = () if any(name in found for name in self.instead) else self.required
        return [name for name in (*required, *self.named) if name not in found]

    def explain(self, name: str, headers: Sequence[str]) -> str:
        """Say that the column for a field is missing, what is there instead, and what would be accepted."""
        seen = ", ".join(repr(header[:40]) for header in headers[:12] if header) or "nothing"
        if name in self.named:
            return f"no column {self.named[name]!r}, which was named as the {name} column; found {seen}"
        accepted = ", ".join(self.headers_of(name)[:4])
        return f"no {name} column; found {seen}. Give it one of these headers: {accepted}"
