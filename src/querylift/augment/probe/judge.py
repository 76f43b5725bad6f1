"""An LLM that says whether an answer agrees with a reference."""

import asyncio
import re
import time

from querylift.errors import ModelError
from querylift.llm import ask, load_prompt
from querylift.llm.replies import parse_object
from querylift.types import LLM, Usage, Verdict

_SECONDS = 120
_LONGEST = 8_000
_VERDICT = re.compile(
    r"[\W_]*(?:(?:verdict|结论|判定)[\W_]*)?"
    r"(?:(?P<right>(?:correct|yes|true)(?![a-z])|正确)|(?:incorrect|not correct|wrong|no|false)(?![a-z])|不正确|错误)"
    r"[*_\"']*[ \t]*(?:[.,:;!\n。，：；！–—-]|$)(?P<why>.*)",
    re.IGNORECASE | re.DOTALL,
)


def parse_verdict(text: str) -> Verdict | None:
    """A reply that opens with its verdict. Prose that merely starts with such a word ("No doubt it is...") is none."""
    if text.lstrip("`json \n").startswith("{") and (fields := parse_object(text)):
        named = (value for key, value in fields.items() if key.lower() in ("verdict", "correct"))
        text = f"{next(named, '')}. {fields.get('reason', '')}"
    match = _VERDICT.match(text)
    return Verdict(bool(match["right"]), " ".join(match["why"].split())) if match else None


class Judge:
    """The judge of one run. An answer that it has seen costs nothing again, and gets the same verdict."""

    def __init__(self, llm: LLM) -> None:
        self.usage = Usage()
        self._llm, self._prompt = llm, load_prompt("probe-judge")
        self._asked: dict[tuple[str, str, str], asyncio.Task[Verdict]] = {}

    async def fault(self, query: str, reference: str, answer: str) -> str | None:
        """What is wrong with the answer, or None. Raises ModelError if the LLM fails or gives no verdict."""
        key = (query, reference[:_LONGEST], answer[:_LONGEST])
        if key not in self._asked:
            self._asked[key] = asyncio.create_task(self._ask(*key))
        verdict = await self._asked[key]
        return None if verdict.ok else f"judged wrong: {verdict.reason}".removesuffix(": ")

    async def _ask(self, query: str, reference: str, answer: str) -> Verdict:
        fields, deadline = {"reference": reference, "answer": answer}, time.monotonic() + _SECONDS
        said = await ask(self._llm, self._prompt, query, parse_verdict, fields=fields, max_tokens=64, deadline=deadline)
        self.usage += said.usage
        if said.value is None:
            raise ModelError(f"{self._llm.name} said neither CORRECT nor INCORRECT, but {said.raw[:80]!r}.")
        return said.value
