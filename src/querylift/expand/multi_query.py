"""Multi-query: the same question from several angles."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from querylift.expand.attempt import Attempt, check_range
from querylift.expand.drift import invention, lost_code, malformed, off_topic, reversal, shares_topic
from querylift.expand.prompted import Prompted
from querylift.expand.queries import exact_code
from querylift.llm.replies import parse_list
from querylift.llm.usage import estimate_tokens
from querylift.types import Embedder
from querylift.waiting import describe, until

_DUPLICATE_ABOVE = 0.95
# Models differ in how close they put unrelated texts, so this only ever judges a variant that shares no word.
_UNRELATED_BELOW = 0.3
_EMBED_S = 2.0


@dataclass(frozen=True, kw_only=True)
class MultiQuery(Prompted):
    """Up to `n` rewordings, without drift or duplicates. One that shares no word with the question counts for half.

    With an `embedder`, a similarity above 0.95 to the question or to an earlier variant is a duplicate too.
    """

    name: ClassVar[str] = "multi-query"

    n: int = 5
    weight: float = 0.5
    temperature: float = 0.8
    embedder: Embedder | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self.name, "n", self.n, 1, 20)

    async def _expand(self, run: Attempt) -> None:
        question = run.question
        texts = await self._ask(
            run,
            partial(parse_list, limit=4 * self.n, query=question),
            partial(_fault, question),
            max_tokens=32 + self.n * (24 + min(100, estimate_tokens(question))),
            n=self.n,
        )
        close = [text for text in texts if shares_topic(text, question)]
        texts = run.sift(texts, lambda text: "is off the topic" if off_topic(question, text, close) else None)
        if self.embedder and texts:
            texts = await _sift_by_meaning(self.embedder, run, texts, close)
        for text in texts[: self.n]:
            run.keep(text, self.weight if text in close else self.weight / 2)


def _fault(question: str, text: str) -> str | None:
    fault = malformed(question, text) or invention(question, text) or reversal(question, text)
    return fault or (lost_code(code, text) if (code := exact_code(question)) else None)


async def _sift_by_meaning(embedder: Embedder, run: Attempt, texts: list[str], close: list[str]) -> list[str]:
    left = run.context.seconds_left()
    patience = _EMBED_S if left is None else min(_EMBED_S, left / 2)
    try:
        asked, *vectors = await until(time.monotonic() + patience, embedder.embed([run.question, *texts]))
        vector_of = dict(zip(texts, vectors, strict=True))
    except Exception as error:
        run.note = f"compared by words alone, without the embedder: {describe(error)}"
        return texts
    seen = [asked]

    def fault_of(text: str) -> str | None:
        vector = vector_of[text]
        if (nearest := max(_cosine(vector, other) for other in seen)) > _DUPLICATE_ABOVE:
            return f"is a duplicate (similarity {nearest:.2f})"
        if text not in close and _cosine(vector, asked) < _UNRELATED_BELOW:
            return "is off the topic"
        seen.append(vector)
        return None

    return run.sift(texts, fault_of)


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True)) / (math.hypot(*one) * math.hypot(*other) or 1.0)
