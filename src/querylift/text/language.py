"""Tells Chinese from English."""

import re
from typing import Literal

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_HAN = re.compile(f"[{HAN}]")
_ENGLISH_GRAMMAR = re.compile(
    r"\b(?:the|is|are|was|were|do|does|did|what|how|why|when|where|which|who|can|of|for|to|in|my|about|and|with)\b",
    re.IGNORECASE | re.ASCII,
)
_CHINESE_GRAMMAR = re.compile("[的了吗嗎呢吧是么麼啥哪怎咋有在能请請和与與]|如何|多少")
_LATIN_WORD = re.compile("[A-Za-z]{2,}")


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def language(text: str) -> Literal["zh", "en"]:
    """The language of the sentence's frame: "free cash flow是什么" is Chinese, and "What is 年假?" is English.

    Text with no Chinese in it counts as English.
    """
    characters = len(_HAN.findall(text))
    if not characters:
        return "en"
    if len(_ENGLISH_GRAMMAR.findall(text)) <= 2 * len(_CHINESE_GRAMMAR.findall(text)):
        return "zh"
    return "zh" if characters > 3 * len(_LATIN_WORD.findall(text)) else "en"
