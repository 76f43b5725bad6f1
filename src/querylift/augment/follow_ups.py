"""The follow-up generator: a short conversation whose last turn means the question, and cannot stand alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from querylift.augment.candidates import Candidate
from querylift.augment.task import Task, unreadable
from querylift.augment.topics import lead_ins
from querylift.llm import Prompt, load_prompt
from querylift.types import LLM, Turn

_SPOKEN = re.compile(r"[\s\d.)*#-]*(?:(user|u|用户)|assistant|a|助手|客服)\**\s*[:：][\s*]*(\S.*)", re.IGNORECASE)
_MOST_IN_A_CALL = 10


@dataclass(frozen=True, kw_only=True)
class FollowUps:
    """An LLM writes the conversations in one call. Without one, rules move the question's topic to an earlier turn."""

    llm: LLM | None = None
    domain: str = ""
    default_n: ClassVar[int] = 3

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]:
        if self.llm is None:
            made = lead_ins(task.query, task.random("follow-up"))
            return (Candidate(turn, "follow-up", history, by_rule=True) for history, turn in made)
        asked = min(n + 1, _MOST_IN_A_CALL)
        reply = await task.ask(
            self.llm, self._prompt, temperature=0.8, max_tokens=asked * (80 + min(len(task.query), 200)), n=asked
        )
        written = [Candidate(last.content, "follow-up", tuple(before)) for *before, last in _conversations(reply)]
        return written or [unreadable(reply, "follow-up")]

    @cached_property
    def _prompt(self) -> Prompt:
        return load_prompt("follow-up", domain=self.domain)


def _conversations(reply: str) -> Iterator[list[Turn]]:
    """Each run of user, assistant, user. Models part them with blank lines, headings or nothing."""
    spoken = filter(None, map(_SPOKEN.fullmatch, map(str.strip, reply.splitlines())))
    turns = [Turn("user" if line[1] else "assistant", line[2]) for line in spoken]
    for found in re.finditer("uau", "".join(turn.role[0] for turn in turns)):
        yield turns[found.start() : found.end()]
