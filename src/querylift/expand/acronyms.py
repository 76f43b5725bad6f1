"""Acronyms: an LLM spells out those that the glossary lacks."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from querylift.expand.attempt import Attempt
from querylift.expand.prompted import Prompted
from querylift.expand.queries import acronyms
from querylift.llm.replies import parse_list, parse_object, sameness
from querylift.text.facts import missing_numbers

_MOST = 10
_LONGEST_MEANING = 100
_DEFINITION = re.compile(r"\W*([A-Za-z&]+)[*`\"']*\s*(?:[=:：＝–—→-]+>?|stands for|是|即)\s*(.+)")


@dataclass(frozen=True, kw_only=True)
class Acronyms(Prompted):
    """One variant: the question as it is, followed by what its acronyms stand for.

    A meaning whose letters do not spell the acronym is dropped. With nothing to spell out, the LLM is not asked.
    """

    name: ClassVar[str] = "acronyms"

    glossary: Container[str] = ()

    async def _expand(self, run: Attempt) -> None:
        unknown = [acronym for acronym in acronyms(run.question) if acronym not in self.glossary][:_MOST]
        if not unknown:
            run.note = "there is no acronym that the glossary lacks"
            return
        lines = await self._ask(
            run, _definitions, partial(_fault, unknown), max_tokens=32 + 32 * len(unknown), acronyms=", ".join(unknown)
        )
        meanings: dict[str, str] = {}
        for acronym, meaning in map(_split, lines):
            meanings.setdefault(acronym, meaning)
        if new := [meaning for meaning in meanings.values() if sameness(meaning) not in sameness(run.question)]:
            run.keep(f"{run.question} ({'; '.join(new)})", self.weight)


def _definitions(reply: str) -> list[str]:
    if fields := parse_object(reply):
        return [f"{key} = {value}" for key, value in fields.items() if isinstance(value, str)]
    return [line for line in parse_list(reply) if _DEFINITION.match(line)]


def _split(line: str) -> tuple[str, str]:
    match = _DEFINITION.match(line)
    return (match[1].upper(), " ".join(match[2].split()).strip("*`\"'.。 ")) if match else ("", "")


def _fault(asked: Sequence[str], line: str) -> str | None:
    acronym, meaning = _split(line)
    if acronym not in map(str.upper, asked):
        return "was not asked for"
    if len(meaning) > _LONGEST_MEANING or any(not number.loose for number in missing_numbers(meaning, "")):
        return "is more than a name in full"
    return None if _spells(acronym, meaning) else f"does not spell {acronym}"


def _spells(acronym: str, meaning: str) -> bool:
    """Whether the acronym's letters come in order, and open at least two words, or the only one (TV, ID)."""
    letters, words = acronym.replace("&", "").lower(), re.findall("[a-z]+", meaning.lower())
    rest = iter("".join(words))
    in_order = all(letter in rest for letter in letters) and letters not in words
    return in_order and sum(word[0] in letters for word in words) >= min(2, len(words)) and words[0][0] == letters[0]
