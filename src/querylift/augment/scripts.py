"""Simplified and traditional characters, by OpenCC."""

from functools import cache
from typing import Any

from querylift.text.language import has_chinese


def simplified(text: str) -> str:
    return _converted(text, "t2s")


def traditional(text: str) -> str:
    """In the forms that are typed in Taiwan (為, 裡), with no change of vocabulary."""
    return _converted(text, "s2tw")


def _converted(text: str, direction: str) -> str:
    # OpenCC would stop at a NUL.
    return "\0".join(map(_converter(direction).convert, text.split("\0"))) if has_chinese(text) else text


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)
