"""Put one question to an LLM: fill in the prompt, wait until the deadline, read the reply, and cache it if usable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from querylift.llm.cache import CachedLLM, Request
from querylift.llm.failures import in_time
from querylift.llm.prompts import Prompt
from querylift.llm.replies import answer_in
from querylift.text.language import language as language_of
from querylift.types import LLM, Reply, Usage

T = TypeVar("T")


@dataclass(frozen=True)
class Answer(Generic[T]):
    """What the parser made of a reply, or None if nothing, with the reply as it came and what it cost."""

    value: T | None
    raw: str
    usage: Usage
    truncated: bool = False


async def ask(
    llm: LLM,
    prompt: Prompt,
    query: str,
    parse: Callable[[str], T | None],
    *,
    fields: Mapping[str, object] | None = None,
    language: str | None = None,
    temperature: float = 0.0,
    max_tokens: int = 256,
    deadline: float | None = None,
    usable: Callable[[T], bool] = lambda value: True,
    similar: bool = False,
) -> Answer[T]:
    """Ask about `query`, in its own language unless another is given. Raises ModelError, or LateError if late.

    Of a reply that ran into `max_tokens`, only the whole lines or sentences are parsed. A CachedLLM keeps a reply
    only if it parses to something that `usable` accepts. With `similar`, its semantic cache may answer with the
    reply to a query of the same meaning.
    """
    language, fields = language or language_of(query), fields or {}
    messages = prompt.messages(language, query=query, **fields)

    def read(reply: Reply) -> T | None:
        text = answer_in(reply.text, llm.name)
        value = parse(_whole_part(text) if reply.truncated else text)
        return None if isinstance(value, str | list | tuple) and not value else value

    if isinstance(llm, CachedLLM):
        request = Request(
            messages=messages,
            temperature=temperature,
            max_tokens=max_tokens,
            query=query,
            frame=(f"{prompt.name} {prompt.version}", prompt.messages(language, query="", **fields)),
            usable=lambda reply: (value := read(reply)) is not None and usable(value),
            similar=similar,
        )
        work = llm.answer(request, deadline)
    else:
        work = llm.complete(messages, temperature=temperature, max_tokens=max_tokens, deadline=deadline)
    reply = await in_time(llm.name, deadline, work)
    return Answer(read(reply), reply.text, reply.usage, reply.truncated)


def _whole_part(text: str) -> str:
    """A reply that was cut off, up to its last line break or full stop. JSON is left to its own reader."""
    if text.lstrip("`json \n").startswith(("[", "{")):
        return text
    return text[: max(text.rfind(end) + 1 for end in ("\n", ". ", "? ", "。", "？"))]
