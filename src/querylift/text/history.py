"""Reads a chat history as callers have it, and holds the limits on a query and a history."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

from querylift.errors import InputError
from querylift.types import Turn

MAX_QUERY_CHARACTERS = 8_000
MAX_HISTORY_MESSAGES = 2_000

_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "用户"), "user"),
    **dict.fromkeys(
        ("assistant", "ai", "bot", "chatbot", "model", "agent", "gpt", "助手", "客服", "机器人"), "assistant"
    ),
}
_SKIPPED_ROLES = frozenset(("system", "developer", "tool", "function", "系统"))
_TEXT_PARTS = (None, "text", "input_text", "output_text")
_THINKING_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXAMPLE = '{"role": "user", "content": "..."}'


def check_query(query: object) -> str:
    """The query as it came. Raises InputError if it is not text, is blank or is past the limit."""
    if not isinstance(query, str):
        raise InputError(f"The query must be text, not {type(query).__name__}.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"The query has {len(query):,} characters, and the limit is {MAX_QUERY_CHARACTERS:,}.")
    if not query.strip():
        raise InputError("The query is empty.")
    if _SURROGATE.search(query):
        raise InputError("The query is not valid Unicode. Send it as UTF-8, and do not cut it inside a character.")
    return query


def read_history(messages: Iterable[object] | None, *, newest: int | None = None) -> tuple[Turn, ...]:
    """The user's and the assistant's turns, oldest first, from OpenAI-style messages or Turns.

    A message is a mapping or an object with a role and content. System, tool and empty messages are left out,
    as are parts that are not text and an assistant's <think> text. Raises InputError on any other shape.
    With `newest`, reading stops at that many turns, counted from the end.
    """
    if messages is None:
        return ()
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"The history must be a list of messages such as {_EXAMPLE}, not {type(messages).__name__}.")
    listed = list(messages)
    if len(listed) > MAX_HISTORY_MESSAGES:
        raise InputError(
            f"The history has {len(listed):,} messages, and the limit is {MAX_HISTORY_MESSAGES:,}. "
            "Send the newest ones."
        )
    turns = (_read_message(listed[at], at + 1) for at in reversed(range(len(listed))))
    return tuple(islice(filter(None, turns), newest))[::-1]


def _read_message(message: object, number: int) -> Turn | None:
    where = f"History message {number}"
    spelling = _field(message, "role") or _field(message, "type")
    if not isinstance(spelling, str):
        raise InputError(f"{where} has no role. A message looks like {_EXAMPLE}.")
    name = spelling.strip().lower()
    if name in _SKIPPED_ROLES or name == "reasoning" or name.endswith(("_call", "_call_output")):
        return None
    if name not in _ROLES:
        raise InputError(f"{where} has the role {spelling[:40]!r}. Use user, assistant, system or tool.")
    role = _ROLES[name]
    if isinstance(message, Mapping) and "content" not in message:
        # Only a call to a tool, or a refusal, comes without content: anything else would be a turn silently lost.
        if not message.keys() & {"tool_calls", "function_call", "refusal", "audio"}:
            raise InputError(f'{where} has no "content". A message looks like {_EXAMPLE}.')
        return None
    text = _SURROGATE.sub("\ufffd", _read_content(_field(message, "content"), where))
    if role == "assistant":
        text = _without_thinking(text)
    return Turn(role, text) if text.strip() else None


def _field(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _read_content(content: object, where: str) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InputError(f"{where}: content must be text, null or a list of parts, not {type(content).__name__}.")
    texts = []
    for part in content:
        if part is None or _field(part, "type") not in _TEXT_PARTS:
            continue
        text = part if isinstance(part, str) else _field(part, "text")
        if not isinstance(text, str):
            raise InputError(f'{where}: a part must be text or look like {{"type": "text", "text": "..."}}.')
        texts.append(text)
    return "\n".join(texts)


def _without_thinking(text: str) -> str:
    """Some chat templates swallow the opening tag, and a reply that was cut short lacks the closing one."""
    pieces = _THINKING_TAG.split(text)
    if len(pieces) == 1:
        return text
    kept = "" if pieces[1] else pieces[0]
    return (kept + "".join(piece for slash, piece in zip(pieces[1::2], pieces[2::2], strict=True) if slash)).strip()
