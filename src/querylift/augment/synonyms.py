"""The synonym generator: an LLM proposes words, and rules put them in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from querylift.augment.candidates import Candidate
from querylift.augment.fixed import Masked, open_words
from querylift.augment.swaps import Slot, combinations
from querylift.augment.task import Task, unreadable
from querylift.llm import Prompt, load_prompt
from querylift.llm.replies import parse_object
from querylift.llm.reply_lines import bare
from querylift.text.facts import changed_fact
from querylift.text.language import has_chinese
from querylift.text.tokens import Token, fold, is_function_word
from querylift.types import LLM

_MOST_SYNONYMS, _MOST_WORDS = 5, 20
_PHRASE = re.compile(r"[^\W\d_]{1,20}(?:[ '-][^\W\d_]{1,20}){0,2}")
_CHINESE_CONTENT_TAGS = ("n", "v", "a", "l", "i", "j", "b")


@dataclass(frozen=True, kw_only=True)
class Synonyms:
    """One call for each question asks for up to five synonyms of each noun, verb and adjective, in its context."""

    llm: LLM
    domain: str = ""
    default_n: ClassVar[int] = 10

    async def generate(self, task: Task, n: int) -> Iterable[Candidate]:
        masked = Masked.of(task.query)
        words = [word for word in open_words(masked.text) if _is_content(word.text)][:_MOST_WORDS]
        if not words:
            return ()
        asked = list(dict.fromkeys(word.text for word in words))
        reply = await task.ask(
            self.llm, self._prompt, temperature=0.3, max_tokens=30 + 50 * len(asked), words=", ".join(asked)
        )
        proposed = dict(_proposals(reply))
        if not proposed:
            return [unreadable(reply, "synonym")]
        slots = [_slot(masked.text, word, proposed.get(fold(word.text), ())) for word in words]
        texts = combinations(masked.text, slots, n, task.random("synonym"))
        return (Candidate(masked.restore(text), "synonym", by_rule=True) for text in texts)

    @cached_property
    def _prompt(self) -> Prompt:
        return load_prompt("synonyms", domain=self.domain)


def _is_content(word: str) -> bool:
    if is_function_word(word) or len(word) < 2:
        return False
    if not has_chinese(word):
        return True
    import rjieba

    return all(tag.startswith(_CHINESE_CONTENT_TAGS) for _, tag in rjieba.tag(word))


def _proposals(reply: str) -> Iterator[tuple[str, list[str]]]:
    """Each word with its synonyms, from lines of `word = one, another` or from a JSON object."""
    lines = (re.split("[=:：＝]", bare(line), maxsplit=1) for line in reply.splitlines())
    pairs = (parse_object(reply) or dict(line for line in lines if len(line) == 2)).items()
    for word, listed in pairs:
        items = listed if isinstance(listed, list) else re.split("[,，、;；/|]", str(listed or ""))
        yield fold(bare(word)), [bare(item).rstrip(".。") for item in items if isinstance(item, str)]


def _slot(text: str, word: Token, proposed: Sequence[str]) -> Slot:
    """Each synonym is tried alone first, or one bad word would spoil every combination that has it."""
    fitting = [
        other
        for other in dict.fromkeys(proposed)
        if _PHRASE.fullmatch(other)
        and fold(other) not in (fold(word.text), "none", "无")
        and has_chinese(other) == has_chinese(word.text)
        and not changed_fact(text, text[: word.start] + other + text[word.end :])
    ]
    return Slot(word.start, word.end, fitting[:_MOST_SYNONYMS])
