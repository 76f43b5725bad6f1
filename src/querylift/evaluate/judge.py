"""An LLM's yes or no, where there is no label to go by."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from querylift.errors import ModelError
from querylift.files.datasets import LabelledTurn
from querylift.llm import Prompt, ask, close, connect, load_prompt
from querylift.llm.breaker import Breaker
from querylift.llm.cache import CachedLLM, DiskStore, MemoryStore
from querylift.llm.replies import parse_object
from querylift.resolve.llm_writer import transcript
from querylift.text.language import language
from querylift.text.tokens import fold
from querylift.types import Hit

_PATIENCE_S = 120
_PASSAGE_CHARACTERS = 1500
_ANSWER = re.compile(
    r"\W*(?:(?:answer|verdict|回答|答案|答)\W+)?"
    r"(?:(yes\b|true\b|(?:是的?|能|可以)(?!\w))|(no\b|false\b|否(?!\w)|不是|不能|不可以))(?! ?(?:/|or\b))"
)


class Judge:
    """Its answers are cached on disk. None is no answer, and `problem` then tells of the first such case."""

    def __init__(self, llm: Any, *, prompts: Mapping[str, Any]) -> None:
        self._entails, self._answers = (
            load_prompt(name, replacement=prompts.get(name)) for name in ("entailment", "answered")
        )
        self._opened = connect(llm) if isinstance(llm, str) else None
        self._llm = CachedLLM(Breaker(self._opened or connect(llm)), stores=[MemoryStore(), DiskStore()])
        self.name = self._llm.name
        self.problem = ""

    def reads(self, text: str) -> bool:
        return True

    async def entails(self, premise: str, hypothesis: str) -> bool | None:
        return await self._ask(self._entails, hypothesis, premise=" ".join(premise.split()))

    async def answers(self, turn: LabelledTurn, hits: Sequence[Hit]) -> bool | None:
        """Whether the hits answer the turn. The judge sees the user's own words, never the rewrite that it scores."""
        if not hits:
            return False
        if not any(hit.text for hit in hits):
            self.problem = self.problem or "the store's hits have no text"
            return None
        texts = (" ".join(hit.text[:_PASSAGE_CHARACTERS].split()) for hit in hits)
        passages = "\n".join(f"[{rank}] {text}" for rank, text in enumerate(texts, 1))
        history = transcript(turn.history, language(turn.query)) or "-"
        return await self._ask(self._answers, turn.query, history=history, passages=passages)

    def close(self) -> None:
        close(self._opened)

    async def _ask(self, prompt: Prompt, query: str, **fields: str) -> bool | None:
        query, deadline = " ".join(query.split()), time.monotonic() + _PATIENCE_S
        try:
            answer = await ask(self._llm, prompt, query, parse_yes_no, fields=fields, max_tokens=64, deadline=deadline)
        except ModelError as error:
            self.problem = self.problem or str(error)
            return None
        # A reply that ran on is cut to its whole sentences, which a bare "Yes, because" is not.
        value = parse_yes_no(answer.raw) if answer.value is None else answer.value
        if value is None:
            self.problem = self.problem or f"it said {answer.raw[:60]!r}, which is neither yes nor no"
        return value


def parse_yes_no(reply: str) -> bool | None:
    """What a reply opens with, or the first value of its JSON. A score or a hedge is no answer."""
    if reply.lstrip("`json \n").startswith("{"):
        reply = str(next(iter((parse_object(reply) or {}).values()), ""))
    found = _ANSWER.match(fold(reply))
    return bool(found[1]) if found else None
