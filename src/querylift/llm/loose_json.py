"""JSON as models write it: inside other text, with trailing commas or single quotes, or cut short."""

import json
import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""\s*(?:(?P<mark>[\[\]{}])|(?P<gap>[,:，：]|//[^\n]*)"""
    r"""|(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^”]*+”)|(?P<word>[\w.+-]++))""",
    re.DOTALL,
)
_JSON_OPENS = re.compile(r"""\{\s*(?:["'“}]|\w+\s*:)|\[\s*(?:["'“{\[]|null\b|\]|$)""")
_TEXT_KEY = re.compile(r"rewrit|standalone|variant|paraphrase|translat|passage|改写", re.I)
_QUERY_KEY = re.compile(r"quer|question|text|问题|查询", re.I)
_ASIDE_KEY = re.compile(r"reason|explan|thought|original|note|error|理由|原", re.I)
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


def json_strings(text: str, query: str) -> list[str] | None:
    """The strings of a JSON reply, or None if it is plain text, in which brackets may still occur."""
    found: list[str] | None = None
    end = 0
    for opening in _JSON_OPENS.finditer(text):
        start = opening.start()
        if start < end or (len(opening[0]) > 1 and text[start : start + 6] in query):
            continue
        before = text[max(end, text.rfind("\n", 0, start) + 1) : start].strip(" ,")
        if not before or before.endswith((":", "：")):
            value, end = read_json(text, start)
            found = [*(found or []), *_strings(value)]
    return found


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        fields = {k: v for k, v in value.items() if isinstance(v, str | list | dict) and not _ASIDE_KEY.search(k)}
        lists = [v for v in fields.values() if isinstance(v, list)]
        best = [v for k, v in fields.items() if _TEXT_KEY.search(k)]
        named = [v for k, v in fields.items() if _QUERY_KEY.search(k)]
        yield from _strings(best or [v for v in named if v in lists] or named or lists or list(fields.values()))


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
