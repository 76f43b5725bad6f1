"""Translate: the question in the language of the corpus."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar, Literal

from querylift.errors import ConfigError
from querylift.expand.attempt import Attempt
from querylift.expand.drift import lost_code, malformed
from querylift.expand.prompted import Prompted
from querylift.llm.replies import parse_list
from querylift.llm.usage import estimate_tokens
from querylift.text.codes import codes, has_code
from querylift.text.facts import missing_numbers
from querylift.text.language import language
from querylift.text.numbers import numbers
from querylift.text.tokens import plain

Language = Literal["zh", "en"]

_NAMES = {"en": "English", "zh": "Chinese"}
_MONTHS = "january february march april may june july august september october november december"
_SAMPLED_DOCUMENTS = 5000


@dataclass(frozen=True, kw_only=True)
class Translate(Prompted):
    """The question in the language `to`, with its codes and numbers. With no `to`, in the other language than its own.

    When the corpus is known to be in `to`, the untranslated question finds little, so the translation counts double.
    """

    name: ClassVar[str] = "translate"

    to: Language | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.to not in (None, *_NAMES):
            raise ConfigError(f"translate cannot translate to {self.to!r}. Choose 'en' or 'zh'.")

    async def _expand(self, run: Attempt) -> None:
        question = run.question
        target = self.to or ("en" if language(question) == "zh" else "zh")
        if language(question) == target:
            run.note = f"the question is in {_NAMES[target]} already"
            return
        texts = await self._ask(
            run,
            partial(parse_list, limit=1, query=question),
            partial(_fault, question, target),
            max_tokens=64 + 3 * estimate_tokens(question),
            language=target,
        )
        for text in texts:
            run.keep(text, 2 * self.weight if self.to else self.weight)


def corpus_language(retriever: object) -> Language | None:
    """The language of nearly all of a local index's first documents. None if they are mixed, or out of reach."""
    documents = islice(getattr(retriever, "documents", tuple)(), _SAMPLED_DOCUMENTS)
    counts = Counter(language(document.text[:200]) for document in documents)
    return next((found for found, count in counts.items() if count >= 0.95 * counts.total()), None)


def _fault(question: str, target: Language, text: str) -> str | None:
    if language(text) != target:
        return f"is not in {_NAMES[target]}"
    for number in _untranslated_numbers(question, text):
        return f"loses the number {number!r}"
    # Words become numerals in a fair translation (Tuesday, 星期二), so only digits can be an invention.
    for number in _untranslated_numbers(text, question):
        return f"invents the number {number!r}"
    # 第四季度 may become Q4, so a new code is an invention only where the question has no number.
    for code in codes(text):
        if not has_code(question, code.text) and not numbers(question):
            return f"invents the code {code.text!r}"
    # English takes several times the characters of the Chinese.
    return lost_code(question, text) or malformed(question * 2, text)


def _untranslated_numbers(text: str, other: str) -> list[str]:
    """The numbers that `text` writes in digits and `other` lacks. 3月 is not lost in "March"."""
    months = {str(at) for at, month in enumerate(_MONTHS.split(), 1) if month[:3] in plain(other)}
    return [
        number.text
        for number in missing_numbers(text, other)
        if any(map(str.isdigit, number.text)) and not (number.value in months and "月" in text)
    ]
