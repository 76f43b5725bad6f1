"""The glossary generator: the question with other members of the user's synonym groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from querylift.augment.candidates import Candidate
from querylift.augment.swaps import Slot, combinations
from querylift.augment.task import Task
from querylift.errors import ConfigError
from querylift.text.glossary import Glossary, Match
from querylift.text.tokens import content_words


@dataclass(frozen=True, kw_only=True)
class GlossarySwaps:
    """A term that is in several groups takes the sense that the rest of the question points to, or else stays."""

    glossary: Glossary
    default_n: ClassVar[int] = 100

    def __post_init__(self) -> None:
        if not isinstance(self.glossary, Glossary):
            raise ConfigError("GlossarySwaps needs a Glossary. querylift.files.glossaries.read_glossary makes one.")

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]:
        matches = self.glossary.find(task.query)
        slots = [Slot(m.start, m.end, words, m.plural) for m in matches if (words := _sense(m, task.query))]
        texts = combinations(task.query, slots, n, task.random("glossary"))
        return (Candidate(text, "glossary", by_rule=True) for text in texts)


def _sense(match: Match, query: str) -> tuple[str, ...]:
    senses = match.senses
    if len(senses) > 1:
        around = set(content_words(f"{query[: match.start]} {query[match.end :]}"))
        senses = [sense for sense in senses if not around.isdisjoint(content_words(" ".join(sense)))]
    return senses[0] if len(senses) == 1 else match.expansions
