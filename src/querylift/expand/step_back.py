"""Step-back (Zheng et al., 2023): one broader question."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from querylift.expand.attempt import Attempt
from querylift.expand.drift import invention, malformed, reversal, shares_topic
from querylift.expand.prompted import Prompted
from querylift.llm.replies import parse_list
from querylift.text.language import language


@dataclass(frozen=True, kw_only=True)
class StepBack(Prompted):
    """The question about the topic or rule behind a comparison or a narrow fact.

    It may name a class where the question named its members, so sharing no word only halves its weight.
    """

    name: ClassVar[str] = "step-back"

    weight: float = 0.5

    async def _expand(self, run: Attempt) -> None:
        parse = partial(parse_list, limit=1, query=run.question)
        for text in await self._ask(run, parse, partial(_fault, run.question), max_tokens=96):
            run.keep(text, self.weight if shares_topic(text, run.question) else self.weight / 2)


def _fault(question: str, text: str) -> str | None:
    if language(text) != language(question) and not shares_topic(text, question):
        return "is off the topic"
    return malformed(question, text) or invention(question, text) or reversal(question, text)
