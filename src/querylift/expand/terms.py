"""Glossary expansion, with no LLM."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from querylift.errors import ConfigError
from querylift.expand.periods import find_periods
from querylift.text.glossary import Glossary, Match, term_key
from querylift.types import Context, Event, Rewrite, Variant
from querylift.waiting import ms_since

_MOST_EQUIVALENTS = 10
_MOST_SENSES = 3
_OPENING = re.compile(r" ?[(（]")


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Adds the question again, with the equivalents of each glossary term and fiscal period in brackets after it.

    That variant has all the user's words and more, so by default it outweighs the plain query, whose weight is 1.

    >>> Terms(glossary=Glossary([["FCF", "free cash flow"]])).expand("What is FCF?")
    ['What is FCF (free cash flow)?']
    """

    name: ClassVar[str] = "terms"
    glossary: Glossary = field(default_factory=Glossary)
    weight: float = 2.0

    def __post_init__(self) -> None:
        if not 0 < self.weight < float("inf"):
            raise ConfigError(f"The weight of terms must be above 0, not {self.weight}.")

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        started = time.perf_counter()
        question, weight = self._subject(rewrite)
        matches = self._find(question)
        known = {variant.text for variant in rewrite.variants}
        texts = [text for text in _expansions(question, matches) if text not in known]
        variants = tuple(Variant(text, "query", self.name, weight / len(texts)) for text in texts)
        if variants:
            outcome, reason = "expanded", ", ".join(dict.fromkeys(map(_describe, matches)))
        else:
            outcome, reason = "skipped", "already spelt out" if matches else "no glossary term or fiscal period"
        event = Event(self.name, outcome, reason, ms_since(started))
        return replace(rewrite, variants=rewrite.variants + variants, trace=(*rewrite.trace, event))

    def expand(self, text: str) -> list[str]:
        """The expanded text: none if there is nothing to add, and one for each sense if a term has several."""
        return _expansions(text, self._find(text))

    def _subject(self, rewrite: Rewrite) -> tuple[str, float]:
        """A follow-up that resolve was unsure of lacks its topic, so its best reading stands in, at half weight."""
        readings = [variant for variant in rewrite.variants if variant.step == "resolve"]
        if rewrite.text == rewrite.query and sum(reading.weight for reading in readings) > 0.5:
            return readings[0].text, self.weight / 2
        return rewrite.text, self.weight

    def _find(self, text: str) -> list[Match]:
        matches: list[Match] = []
        for match in sorted([*self.glossary.find(text), *find_periods(text)], key=lambda one: (one.start, -one.end)):
            if not matches or match.start >= matches[-1].end:
                matches.append(match)
        return matches


def _describe(match: Match) -> str:
    return f"{match.text} (in {len(match.groups)} groups)" if len(match.groups) > 1 else match.text


def _expansions(text: str, matches: Sequence[Match]) -> list[str]:
    unexplained = _unexplained(text, matches)
    count = min(_MOST_SENSES, max((len(senses) for _, senses in unexplained), default=0))
    texts = dict.fromkeys(_with_brackets(text, unexplained, sense) for sense in range(count))
    return [expanded for expanded in texts if expanded != text]


def _unexplained(text: str, matches: Sequence[Match]) -> list[tuple[Match, list[tuple[str, ...]]]]:
    """Leave out a term that brackets already explain, and all that is inside them, so that nothing cascades."""
    kept = []
    explained: set[str] = set()
    closed_at = 0
    for match in matches:
        if match.start < closed_at:
            continue
        senses = [sense[:_MOST_EQUIVALENTS] for sense in match.senses]
        if opening := _OPENING.match(text, match.end):
            end = _closing(text, opening.end())
            inside = term_key(text[opening.end() : end])
            if any(inside.startswith(term_key(other)) for sense in senses for other in sense):
                closed_at = end
                explained.add(term_key(match.term))
        kept.append((match, senses))
    return [(match, senses) for match, senses in kept if not explained or term_key(match.term) not in explained]


def _closing(text: str, start: int) -> int:
    depth = 1
    for at in range(start, len(text)):
        depth += (text[at] in "(（") - (text[at] in ")）")
        if not depth:
            return at
    return start


def _with_brackets(text: str, terms: Sequence[tuple[Match, list[tuple[str, ...]]]], sense: int) -> str:
    said = {term_key(match.term) for match, _ in terms}
    pieces, copied = [], 0
    for match, senses in terms:
        new = []
        for other in senses[min(sense, len(senses) - 1)]:
            if (key := term_key(other)) not in said:
                said.add(key)
                new.append(other)
        if new:
            pieces += [text[copied : match.end], f" ({', '.join(new)})"]
            copied = match.end
    return "".join([*pieces, text[copied:]])
