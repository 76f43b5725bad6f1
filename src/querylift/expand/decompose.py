"""Decompose: one search for each part of a question in several parts."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from querylift.expand.attempt import Attempt, check_range
from querylift.expand.drift import invention, malformed, shares_topic
from querylift.expand.prompted import Prompted
from querylift.llm.replies import parse_list
from querylift.llm.usage import estimate_tokens


@dataclass(frozen=True, kw_only=True)
class Decompose(Prompted):
    """Up to `n` sub-questions, each of which stands alone. A question in one part gets none."""

    name: ClassVar[str] = "decompose"

    n: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self.name, "n", self.n, 2, 20)

    async def _expand(self, run: Attempt) -> None:
        question = run.question
        parts = await self._ask(
            run,
            partial(parse_list, limit=4 * self.n, query=question),
            partial(_fault, question),
            max_tokens=32 + self.n * (24 + min(100, estimate_tokens(question))),
            n=self.n,
        )
        for part in parts[: self.n]:
            run.keep(part, self.weight)


def _fault(question: str, part: str) -> str | None:
    fault = malformed(question, part) or invention(question, part)
    return fault or (None if shares_topic(part, question) else "is off the topic")
