"""The filters that ask a model whether the meaning is the same: judge and embedding."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from querylift.augment.candidates import Candidate
from querylift.augment.task import Task
from querylift.augment.wording import check_shares
from querylift.llm import Prompt, load_prompt
from querylift.llm.failures import in_time
from querylift.llm.replies import parse_score
from querylift.types import LLM, Embedder


@dataclass(frozen=True, kw_only=True)
class Judge:
    """An LLM scores each candidate from 0 to 1, in a call of its own. Ties go to the lower BLEU."""

    llm: LLM
    min_similarity: float = 0.8
    domain: str = ""

    def __post_init__(self) -> None:
        check_shares(min_similarity=self.min_similarity)

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]:
        scored, unscored = [], []
        for one in candidates:
            reply = await task.ask(self.llm, self._prompt, temperature=0, max_tokens=16, candidate=_in_full(one))
            if (score := parse_score(reply)) is None:
                unscored.append(one.dropped("unscored", f"the judge gave no score from 0 to 1: {reply[:40]!r}"))
            else:
                scored.append(one.scored(judge=score))
        return _ranked(scored, "judge", self.min_similarity) + unscored

    @cached_property
    def _prompt(self) -> Prompt:
        return load_prompt("similarity", domain=self.domain)


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """Scores each candidate by its cosine with the question. What counts as similar depends on the model."""

    embedder: Embedder
    min_similarity: float = 0.8

    def __post_init__(self) -> None:
        check_shares(min_similarity=self.min_similarity)

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]:
        from querylift.search.embedders import embed, unit_length

        deadline = time.monotonic() + task.timeout_s
        texts = [task.query, *map(_in_full, candidates)]
        vectors = unit_length(await in_time(self.embedder.name, deadline, embed(self.embedder, texts)))
        cosines = (vectors[1:] @ vectors[0]).tolist()
        scored = (one.scored(embedding=cosine) for one, cosine in zip(candidates, cosines, strict=True))
        return _ranked(scored, "embedding", self.min_similarity)


def _in_full(candidate: Candidate) -> str:
    """A follow-up means nothing without what was said before it."""
    return " ".join([*(turn.content for turn in candidate.history if turn.role == "user"), candidate.text])


def _ranked(candidates: Iterable[Candidate], score: str, least: float) -> list[Candidate]:
    return [
        one if one.scores[score] >= least else one.dropped(score, f"the similarity is below {least:g}")
        for one in sorted(candidates, key=lambda one: (-one.scores[score], one.scores["bleu"]))
    ]
