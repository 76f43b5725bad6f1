"""The llm generator: paraphrases in a spread of styles, anchored on the reference."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from querylift.augment.candidates import Candidate
from querylift.augment.streams import in_turns
from querylift.augment.task import Task, unreadable
from querylift.augment.wording import best_first
from querylift.llm import Prompt, load_prompt
from querylift.llm.replies import parse_list
from querylift.llm.reply_lines import bare
from querylift.types import LLM

_STYLES = {
    "colloquial": "colloquial", "formal": "formal", "keywords": "keywords", "long-winded": "long-winded",
    "口语": "colloquial", "正式": "formal", "关键词": "keywords", "啰嗦": "long-winded",
}  # fmt: skip
_LABEL = re.compile(rf"[\[【(（*]*({'|'.join(_STYLES)})化?\**\s*[\]】)）:：][:：*\s]*", re.IGNORECASE)
_REFERENCE_CHARACTERS = 1500
_MOST_IN_A_CALL = 60


@dataclass(frozen=True, kw_only=True)
class Paraphrases:
    """One call for each question. The model reads the reference to learn what is asked, and never writes it."""

    llm: LLM
    domain: str = ""
    default_n: ClassVar[int] = 10

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]:
        asked = min(n + n // 2 + 1, _MOST_IN_A_CALL)
        reply = await task.ask(
            self.llm,
            self._prompt,
            temperature=0.8,
            max_tokens=min(4000, asked * (30 + min(len(task.query), 200))),
            n=asked,
            reference=task.question.reference[:_REFERENCE_CHARACTERS] or "-",
        )
        by_style: dict[str, list[Candidate]] = {}
        for candidate in best_first(_labelled(parse_list(reply, query=task.query), task.query), task.query):
            by_style.setdefault(candidate.kind, []).append(candidate)
        return in_turns(by_style.values()) if by_style else [unreadable(reply, "llm")]

    @cached_property
    def _prompt(self) -> Prompt:
        return load_prompt("paraphrase", domain=self.domain)


def _labelled(lines: Iterable[str], query: str) -> Iterator[Candidate]:
    for line in lines:
        label = _LABEL.match(line)
        if not label:
            yield Candidate(line, "llm")
        elif text := bare(line[label.end() :], query):
            yield Candidate(text, f"llm-{_STYLES[label[1].lower()]}")
