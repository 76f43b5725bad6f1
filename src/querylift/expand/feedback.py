"""Pseudo-relevance feedback with a relevance model (RM3; Abdul-Jaleel et al., 2004). It needs no LLM."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from querylift.errors import ConfigError
from querylift.expand.attempt import Attempt, attempt, check_range
from querylift.text.tokens import content_words, stem
from querylift.text.vocabulary import is_light_word
from querylift.types import Context, Hit, Retriever, Rewrite
from querylift.waiting import call

_READ_CHARACTERS = 4000


@dataclass(frozen=True, kw_only=True)
class Feedback:
    """One variant: the question, and the `words` that are likeliest in its first `documents` hits.

    Fusing that with the question's own ranking is RM3's interpolation, and works with any store.
    """

    name: ClassVar[str] = "feedback"

    retriever: Retriever
    documents: int = 5
    words: int = 10
    weight: float = 0.5

    def __post_init__(self) -> None:
        if self.retriever is None:
            raise ConfigError(
                "The strategy 'feedback' reads the first search's hits, so it needs something to search. "
                "Give --corpus or retriever=."
            )
        check_range(self.name, "documents", self.documents, 1, 100)
        check_range(self.name, "words", self.words, 1, 100)
        check_range(self.name, "weight", self.weight, 0.0)

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        return await attempt(self.name, self._expand, rewrite, context)

    async def _expand(self, run: Attempt) -> None:
        hits = (await self.retriever.retrieve(run.question, self.documents, run.context.filter))[: self.documents]
        if words := (await call(_likeliest_words, run.question, hits))[: self.words]:
            run.keep(" ".join([run.question, *words]), self.weight)
        else:
            run.note = "the first hits have no new word" if hits else "the first search found nothing"


def _likeliest_words(question: str, hits: Sequence[Hit]) -> list[str]:
    """Words by the sum of P(word | hit) * P(hit). The rank stands for P(hit), as stores' scores share no scale."""
    likelihood: defaultdict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for rank, hit in enumerate(hits, 1):
        words = content_words(hit.text[:_READ_CHARACTERS])
        for word, count in Counter(filter(_is_term, words)).items():
            likelihood[stem(word)] += count / len(words) / rank
            spellings.setdefault(stem(word), word)
    asked = {stem(word) for word in content_words(question)}
    return [spellings[key] for key in sorted(likelihood, key=lambda key: -likelihood[key]) if key not in asked]


def _is_term(word: str) -> bool:
    # A number or a code from one hit would narrow the question to something that the user never asked.
    return len(word) > 1 and word.isalpha() and not is_light_word(word)
