"""Read a value the same way whether it came as JSON or as the text of a cell. A bad value raises ValueError."""

import ast
import json
import re
from typing import Any

_SPEAKER = re.compile(
    r"^[ \t]*(?:(user|human|customer|q|用户|用戶|客户|问|問)|assistant|ai|bot|agent|a|助手|客服|机器人|答)[ \t]*[:：]",
    re.IGNORECASE | re.MULTILINE,
)
_JSON_START = re.compile(r"""\s*(\[\s*[\[\]{"'“]|\{\s*[}"'“]|\[[\d\s,]+(\]\s*$|,\s*["']))""")
# numpy writes ['a' 'b'] with no commas, which Python would read as ['ab'].
_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\})(\s+(?=['"{]))?""")
_PAIR_ROLES = ("user", "human", "assistant", "ai", "system", "developer", "tool", "function")


def is_blank(value: object) -> bool:
    # NaN is how pandas writes an empty cell to JSON.
    return value is None or (isinstance(value, str) and not value.strip()) or value != value


def as_text(value: object) -> str:
    """Text as it is, and a number as it was typed: Excel holds the id 7 as 7.0."""
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    if isinstance(value, list | dict):
        raise ValueError(f"must be text, not {'a list' if isinstance(value, list) else 'an object'}")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_structure(value: Any) -> Any:
    """Parse a cell that holds a JSON list or object, or the Python spelling that pandas writes. Leave the rest."""
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if hasattr(value, "tolist"):  # numpy's array, in which pandas holds a list.
        return value.tolist()
    if not isinstance(value, str) or not _JSON_START.match(value):
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError) as error:
        try:
            return ast.literal_eval(_ITEM.sub(lambda item: item[1] + "," * bool(item[2]), value.strip()))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError(f"is not valid JSON ({error})") from None


def as_list(value: object, *, digit_commas: bool = True) -> tuple[str, ...]:
    """A JSON list, or items between line breaks, | or ; or else commas. `digit_commas` keeps "1,000" whole."""
    items = as_structure(value)
    if not isinstance(items, list):
        text = as_text(items)
        comma = r"[，、]|(?<!\d),|,(?!\d{3}(?!\d))" if digit_commas else "[,，、]"
        items = re.split(r"[\r\n|;；]" if re.search(r"[\r\n|;；]", text.strip()) else comma, text)
    try:
        return tuple(text for item in items if (text := as_text(item).strip()))
    except ValueError:
        raise ValueError("must be a list of texts") from None


def as_messages(value: object) -> list[Any]:
    """Chat messages from a list of them, of [question, answer] pairs or of texts, or from "User: ..." lines."""
    items = as_structure(value)
    if is_blank(items):
        return []
    if isinstance(items, dict) and "role" in items:
        return [items]
    if isinstance(items, str):
        items = [items]
    if not isinstance(items, list):
        raise ValueError('must be a list of messages, such as [{"role": "user", "content": "..."}]')
    messages: list[Any] = []
    for item in items:
        if isinstance(item, str):
            messages += _transcript(item)
        elif isinstance(item, list | tuple) and len(item) == 2:
            messages += pair_messages(*item)
        else:
            messages.append(item)
    return messages


def pair_messages(first: Any, second: Any) -> list[dict[str, Any]]:
    """A pair is a role and its content, as LangChain writes a message, or else a question and its answer."""
    if isinstance(first, str) and first.lower() in _PAIR_ROLES:
        return [{"role": first, "content": second}]
    return [{"role": "user", "content": first}, {"role": "assistant", "content": second}]


def _transcript(text: str) -> list[dict[str, str]]:
    opening, *rest = _SPEAKER.split(text)
    turns = [("user", opening)]
    turns += [("user" if user else "assistant", said) for user, said in zip(rest[::2], rest[1::2], strict=True)]
    return [{"role": role, "content": said.strip()} for role, said in turns if said.strip()]
