"""The writer that asks a chat model for the standalone question."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from querylift.llm import Prompt, ask, load_prompt
from querylift.llm.prompts import Replacement
from querylift.llm.replies import UNCHANGED, parse_rewrite
from querylift.llm.usage import estimate_tokens
from querylift.resolve.guard import check_rewrite
from querylift.text.language import language
from querylift.types import LLM, Context, Message, Turn, Usage

_WINDOW_TURNS = 10
_NEWEST_CHARACTERS = 1500  # "The third one" may point anywhere in the last answer.
_OLDER_CHARACTERS = 400
_SPEAKERS = {"en": {"user": "User: ", "assistant": "Assistant: "}, "zh": {"user": "用户：", "assistant": "助手："}}


@dataclass(frozen=True)
class Draft:
    """What the model wrote, before the guard. No `text` and not `unchanged` is a format failure: see `raw`."""

    text: str | None
    unchanged: bool
    raw: str
    usage: Usage


@dataclass(frozen=True, kw_only=True)
class LLMWriter:
    """Rewrites a follow-up with any chat model. `prompt` replaces the shipped one, and is checked now."""

    llm: LLM
    domain: str = ""
    prompt: Replacement | None = None
    _prompt: Prompt = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_prompt", load_prompt("rewrite", domain=self.domain, replacement=self.prompt))

    async def write(self, query: str, context: Context) -> Draft:
        """Raises ModelError if the model fails, and LateError, which is a TimeoutError too, if it is late."""
        history = context.history
        answer = await ask(
            self.llm,
            self._prompt,
            query,
            lambda reply: parse_rewrite(reply, query),
            fields={"history": transcript(history, language(query))},
            max_tokens=96 + 2 * estimate_tokens(query),
            deadline=context.deadline,
            # What even the loose guard turns down is not worth caching: the next try may do better.
            usable=lambda text: text == UNCHANGED or check_rewrite(query, text, history, paraphrase=True).ok,
        )
        unchanged = answer.value == UNCHANGED
        return Draft(None if unchanged else answer.value, unchanged, answer.raw, answer.usage)


def writer_messages(query: str, history: Sequence[Turn], prompt: Prompt | None = None) -> list[Message]:
    """Exactly what LLMWriter sends. A model fine-tuned on these should reply with the rewrite, or <UNCHANGED>."""
    spoken = language(query)
    return (prompt or load_prompt("rewrite")).messages(spoken, query=query, history=transcript(history, spoken))


def transcript(history: Sequence[Turn], spoken: str) -> str:
    """The newest turns, one a line, so that no text inside a turn can pass for another turn."""
    window = history[-_WINDOW_TURNS:]
    return "\n".join(
        _SPEAKERS[spoken][turn.role] + _clipped(turn.content, _NEWEST_CHARACTERS if age <= 2 else _OLDER_CHARACTERS)
        for age, turn in zip(range(len(window), 0, -1), window, strict=True)
    )


def _clipped(text: str, limit: int) -> str:
    """A long turn names its subject at the start, and makes its offer or asks its question at the end."""
    if len(text) > limit:
        text = f"{text[: limit * 3 // 4]} … {text[-(limit // 4) :]}"
    return " ".join(text.split())
