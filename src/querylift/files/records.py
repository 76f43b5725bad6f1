"""JSON and JSON Lines: read as numbered records, and written a line at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from querylift.errors import InputError
from querylift.files.sources import decode

# A record's line in JSON Lines or place in a JSON list, and its value, or a ValueError that says what is wrong.
Record = tuple[int, Any]

JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*("|\}|$)|\[\s*([\[\]{"]|$))')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SPACE = re.compile(r"\s*")


def json_records(stream: io.BufferedReader, name: str, *, lines: bool) -> Iterator[Record]:
    """Yield the records of a file. With `lines` it streams, unless its first line opens a longer document."""
    numbered = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    if not lines:
        yield from _document(decode(stream.read(), name), name)
    elif first := next(numbered, None):
        start = first[1].removeprefix(b"\xef\xbb\xbf").strip()
        if start.startswith(b"[") or start == b"{" or re.fullmatch(rb'\{\s*"[^"]*"\s*:\s*\[\s*\{?', start):
            yield from _document(decode(b"\n" * (first[0] - 1) + first[1] + stream.read(), name), name)
        else:
            yield from _json_lines(chain([first], numbered))


def _json_lines(lines: Iterable[tuple[int, bytes]]) -> Iterator[Record]:
    for number, line in lines:
        try:
            text = line.decode().removeprefix("\ufeff").strip()
            if not text:
                continue
            value = _whole_characters(json.loads(text), text)
        except UnicodeDecodeError:
            value = ValueError("not UTF-8, which JSON Lines must be. Save the file as UTF-8")
        except json.JSONDecodeError as error:
            value = ValueError(f"not valid JSON ({error.msg}: column {error.colno}). Write one object on each line")
        except (ValueError, RecursionError) as error:
            value = ValueError(f"not usable JSON ({error})")
        yield number, value


def _document(text: str, name: str) -> Iterator[Record]:
    values = json_values(text, name)
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    suspect = "".join(_SURROGATE.findall(text)[:1])
    return ((number, _whole_characters(item, suspect)) for number, item in enumerate(items, 1))


def json_values(text: str, name: str) -> list[Any]:
    """Parse one JSON value, or several in a row, as jq prints them."""
    decoder, values = json.JSONDecoder(), []
    position = len(text) - len(text.lstrip())
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            position = space.end() if (space := _SPACE.match(text, position)) else position
    except json.JSONDecodeError as error:
        hint = ". Remove the comma before it" if text[: error.pos].rstrip().endswith(",") else ""
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}: column {error.colno}){hint}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not usable JSON ({error})") from None
    return values


def _whole_characters(value: Any, source: str) -> Any:
    """Refuse half of a surrogate pair, which JSON can spell but nothing downstream can encode."""
    if _SURROGATE.search(source):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            return ValueError("holds half of a character (a lone \\ud800 to \\udfff), as when an emoji is cut in two")
    return value


def check_format(name: str, found: int, known: int) -> None:
    """Refuse a stored file that a newer querylift wrote."""
    if found > known:
        raise InputError(f"{name} is in format {found}, and this querylift reads up to {known}. Upgrade querylift.")


def json_line(value: object) -> str:
    """JSON has no NaN, which is how pandas leaves an empty cell in a passage's metadata, so that becomes null."""
    try:
        return json.dumps(value, ensure_ascii=False, default=_plain, allow_nan=False)
    except ValueError:
        return json_line(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else getattr(value, "__dict__", None) or str(value)
