"""Read glossaries: Solr synonym files, CSV, XLSX, JSON, and the ones that ship with querylift."""

import os
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from querylift.errors import ConfigError, InputError
from querylift.files import grids
from querylift.files.glossary_rules import Rule, json_rules, solr_rules
from querylift.files.glossary_tables import delimited_rules, workbook_rules
from querylift.files.records import JSON_START, json_values
from querylift.files.sources import decode, display_name, open_bytes, suffix_of
from querylift.text.glossary import MAX_TERMS, Glossary

GlossarySource: TypeAlias = "str | os.PathLike[str] | Glossary | Mapping[str, Any] | Iterable[Any]"

BUNDLED = {"finance": ("finance.txt", "tickers.txt")}


def read_glossary(*sources: GlossarySource) -> Glossary:
    """Join glossaries into one. Each is a file, the name "finance", a Glossary, or what a JSON file would hold.

    Raises ConfigError, with the file and line, for a rule that cannot be used.
    """
    if len(sources) == 1 and isinstance(sources[0], Glossary):
        return sources[0]
    groups: list[tuple[str, ...]] = []
    expansions: dict[str, list[str]] = {}
    count = 0
    try:
        for rule in (rule for source in sources for rule in _rules(source)):
            count += len(rule.terms)
            if count > MAX_TERMS:
                raise InputError(f"{rule.where}: a glossary holds at most {MAX_TERMS:,} terms. Remove some")
            if rule.expansions:
                for term in rule.terms:
                    expansions.setdefault(term, []).extend(rule.expansions)
            else:
                groups.append(rule.terms)
    except InputError as error:
        raise ConfigError(str(error)) from None
    return Glossary(groups, expansions)


def _rules(source: GlossarySource) -> Iterator[Rule]:
    if isinstance(source, Glossary):
        yield from (Rule("the glossary", group) for group in source.groups)
        yield from (Rule("the glossary", (term,), to) for term, to in source.expansions.items() if to)
    elif isinstance(source, str) and source.lower() in BUNDLED:
        for name in BUNDLED[source.lower()]:
            yield from solr_rules((files(__package__) / "data" / name).read_text(encoding="utf-8"), name)
    elif isinstance(source, str | os.PathLike):
        rules = _file_rules(Path(source))
        if (first := next(rules, None)) is None:
            raise InputError(f'{source}: the glossary is empty. Write a line such as "FCF, free cash flow"')
        yield first
        yield from rules
    else:
        yield from json_rules(source, "the glossary")


def _file_rules(path: Path) -> Iterator[Rule]:
    name, suffix = display_name(path), suffix_of(path)
    if name != "stdin" and not path.expanduser().exists():
        raise InputError(f"{name}: no such glossary. Give a file, or a bundled name: {', '.join(BUNDLED)}")
    with open_bytes(path) as stream:
        data = stream.read()
    if data.startswith(grids.WORKBOOK_MAGIC) or suffix == ".xlsx":
        return workbook_rules(data, name)
    text = decode(data, name)
    if suffix in (".csv", ".tsv", ".tab"):
        return delimited_rules(text, name)
    if suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(data[:200]):
        values = json_values(text, name)
        return json_rules(values[0] if len(values) == 1 and suffix != ".jsonl" else values, name)
    return solr_rules(text, name)
