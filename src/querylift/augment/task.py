"""The work on one question, and the two kinds of part that do it."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Protocol, runtime_checkable

from querylift.augment.candidates import Candidate, Question
from querylift.llm import Prompt, ask
from querylift.types import LLM, Usage


@dataclass
class Task:
    """One question's seed and time limit, and the tally of what it cost and what went wrong."""

    question: Question
    seed: int
    timeout_s: float
    usage: Usage = field(default_factory=Usage)
    errors: list[str] = field(default_factory=list)

    @property
    def query(self) -> str:
        return self.question.query

    def random(self, purpose: str) -> Random:
        """A stream that depends on the seed and the question alone, so that adding a row changes no other."""
        return Random(f"{self.seed} {purpose} {self.query}")

    async def ask(self, llm: LLM, prompt: Prompt, *, temperature: float, max_tokens: int, **fields: object) -> str:
        """The LLM's reply about this question. Raises ModelError."""
        answer = await ask(
            llm,
            prompt,
            self.query,
            # Boxed, so that a cache keeps even a useless reply: a resumed run must not pay for it again.
            lambda reply: (reply,),
            fields=fields,
            temperature=temperature,
            max_tokens=max_tokens,
            deadline=time.monotonic() + self.timeout_s,
        )
        self.usage += answer.usage
        return answer.value[0] if answer.value else ""


def unreadable(reply: str, kind: str) -> Candidate:
    """A reply with nothing of use in it, as a dropped candidate, so that it is counted and can be looked at."""
    return Candidate(reply[:300], kind).dropped("unreadable", "the LLM's reply is not in the form that was asked for")


@runtime_checkable
class Generator(Protocol):
    """Proposes wordings, the best first. It should offer more than `n`, since some will be dropped."""

    @property
    def default_n(self) -> int: ...

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]: ...


@runtime_checkable
class Filter(Protocol):
    """Returns every candidate, the best first, with a reason on those that it drops. `n` are wanted in the end."""

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]: ...
