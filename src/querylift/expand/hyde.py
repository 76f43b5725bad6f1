"""HyDE (Gao et al., 2022) and query2doc (Wang et al., 2023): search with a made-up answer."""

from dataclasses import dataclass
from typing import ClassVar

from querylift.expand.attempt import Attempt
from querylift.expand.drift import shares_topic
from querylift.expand.prompted import Prompted
from querylift.llm.replies import parse_passage
from querylift.text.language import language

_LONGEST = 4000


@dataclass(frozen=True, kw_only=True)
class HyDE(Prompted):
    """One hypothetical passage. Its facts may be false, so its kind is "passage", which is never shown as fact.

    A dense retriever embeds it. A lexical one gets a single query: the question, weighted up, and the passage.
    """

    name: ClassVar[str] = "hyde"

    async def _expand(self, run: Attempt) -> None:
        question = run.question
        sent = "\n".join(message["content"] for message in self._prompt.messages(language(question), query=question))

        def parse(reply: str) -> list[str]:
            return [passage[:_LONGEST]] if (passage := parse_passage(reply, sent)) else []

        def fault_of(passage: str) -> str | None:
            # A replaced prompt may ask for the corpus's language, in which no word need be the same.
            comparable = language(passage) == language(question) or self.prompt is None
            return "is off the topic" if comparable and not shares_topic(question, passage) else None

        for passage in await self._ask(run, parse, fault_of, max_tokens=320):
            run.keep(passage, self.weight, "passage")
