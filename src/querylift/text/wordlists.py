"""Reads the word lists that ship as data files."""

from functools import cache
from importlib.resources import files


@cache
def read_sections(name: str, package: str = "querylift.text") -> dict[str, tuple[str, ...]]:
    """The lines of `data/NAME.txt` under each `[heading]`, without comments. The result is shared: do not edit it."""
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in (files(package) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            lines = sections.setdefault(line[1:-1], [])
        elif line.strip() and not line.startswith("#"):
            lines.append(line.strip())
    return {heading: tuple(found) for heading, found in sections.items()}


@cache
def read_words(name: str, *headings: str, package: str = "querylift.text") -> frozenset[str]:
    """The entries under some headings, or under all. Spaces part entries, and `_` is a space inside one."""
    sections = read_sections(name, package)
    lines = (line for heading in headings or sections for line in sections[heading])
    return frozenset(word.replace("_", " ") for line in lines for word in line.split())
