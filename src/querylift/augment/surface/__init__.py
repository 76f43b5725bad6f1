"""The surface generator: what real typing does to a question. It needs no model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from querylift.augment.candidates import Candidate
from querylift.augment.streams import in_turns
from querylift.augment.surface import keywords, marks, phrasing, slips
from querylift.augment.surface.sentence import Sentence
from querylift.augment.task import Task

_Maker = Callable[[Sentence, Random], Iterable[str]]

# The families take turns, so that even a few variants differ in kind.
_FAMILIES: tuple[dict[str, _Maker], ...] = (
    {"polite": phrasing.polite},
    {"colloquial": phrasing.colloquial},
    {"reworded": phrasing.reworded},
    {"keywords": keywords.keywords},
    {"homophone": slips.homophones, "typo": slips.typos},
    {"punctuation": marks.punctuation, "case": marks.case, "spacing": marks.spacing},
    {"full-width": marks.full_width, "traditional": marks.traditional_script, "simplified": marks.simplified_script},
)


@dataclass(frozen=True)
class Surface:
    """Frames, rewordings, slips and other ways to type. Digits, codes and quotations stay byte for byte."""

    default_n: ClassVar[int] = 10

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]:
        return _variants(task.query, task.random("surface"))


def _variants(query: str, random: Random) -> Iterator[Candidate]:
    sentence = Sentence(query)
    seen = {" ".join(query.split())}

    def of_kind(kind: str, make: _Maker) -> Iterator[Candidate]:
        for made in make(sentence, random):
            text = sentence.finished(made, same_script=kind != "simplified").strip()
            if text and (key := " ".join(text.split())) not in seen:
                seen.add(key)
                yield Candidate(text, kind, by_rule=True)

    def of_family(family: dict[str, _Maker]) -> Iterator[Candidate]:
        return in_turns(of_kind(kind, family[kind]) for kind in random.sample(list(family), len(family)))

    yield from in_turns(map(of_family, random.sample(_FAMILIES, len(_FAMILIES))))
