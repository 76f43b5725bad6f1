"""JSON as models write it: inside other text, with trailing commas or single quotes, or cut short."""

import json
import re
from typing import Any

_TOKEN = re.compile(
    r"""\s*(?:(?P<mark>[\[\]{}])|(?P<gap>[,:，：]|//[^\n]*)"""
    r"""|(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^”]*+”)|(?P<word>[\w.+-]++))""",
    re.DOTALL,
)
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_DEEPEST = 20


def read_json(text: str, start: int) -> tuple[Any, int]:
    """The list or object that opens at `text[start]`, and where it ends.

    Reading stops at the first thing that is not JSON, and keeps every value that was complete by then.
    """
    stack: list[tuple[str, list[Any]]] = []
    position = start
    while (token := _TOKEN.match(text, position)) and len(stack) <= _DEEPEST:
        if token["mark"] in ("[", "{"):
            stack.append((token["mark"], []))
        elif token["mark"]:
            value = _close(*stack.pop())
            if not stack:
                return value, token.end()
            stack[-1][1].append(value)
        elif token["string"]:
            stack[-1][1].append(_string(token["string"]))
        elif word := token["word"]:
            if token.end() == len(text):
                break  # It may have been cut in the middle.
            is_key = stack[-1][0] == "{" and len(stack[-1][1]) % 2 == 0
            try:
                stack[-1][1].append(word if is_key else _scalar(word))
            except ValueError:
                break
        position = token.end()
    while len(stack) > 1:
        value = _close(*stack.pop())
        stack[-1][1].append(value)
    return _close(*stack[0]), position


def _close(mark: str, items: list[Any]) -> Any:
    return items if mark == "[" else {str(key): value for key, value in zip(items[::2], items[1::2], strict=False)}


def _scalar(word: str) -> Any:
    return _WORDS[word.lower()] if word.lower() in _WORDS else json.loads(word)


def _string(quoted: str) -> str:
    try:
        # Encoding drops half of a surrogate pair, which could be neither printed nor stored.
        return str(json.loads(f'"{quoted[1:-1]}"', strict=False)).encode(errors="ignore").decode()
    except ValueError:
        return quoted[1:-1].replace("\\'", "'")
