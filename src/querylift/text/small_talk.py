"""Small talk that is the whole message, which needs no model and no expansion."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from querylift.text.language import HAN
from querylift.text.tokens import plain
from querylift.text.wordlists import read_sections, read_words
from querylift.types import Turn

_LONGEST = 80
_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_DRAWN_OUT = re.compile(r"([a-z])\1+")
_EMOTICONS = re.compile(r"(?:\s*(?:[:;=]-?[()dp]+|\^_*\^|<3))+\s*")
_ASKS = re.compile(
    r"[?？]|吗|还是|请(?:问|确认|告诉)|需要的话|如需|let me know|would you|if you(?:'d| would)? (?:like|want)", re.I
)
_Phrase = tuple[str, ...]


def is_small_talk(query: str, history: Sequence[Turn] = ()) -> bool:
    """Whether the whole message is thanks, a greeting, a farewell or an acknowledgement, and so asks for nothing.

    "yes", "no" and 要 may answer the assistant, so they count only when the history shows that it asked nothing.
    """
    if len(query) > _LONGEST:
        return False
    text = plain(query)
    units = _units(text)
    if not units or _EMOTICONS.fullmatch(text):
        return "?" not in text and (bool(_EMOTICONS.fullmatch(text)) or "So" in map(unicodedata.category, text))
    # "ok?" and "it works?" ask something, and "how are you?" does not.
    needed = {"social"} if "?" in text else {"social", "closing"}
    if history and "?" not in text and not _assistant_asked(history):
        needed.add("replies")
    return _is_made_of_phrases(units, needed)


def _assistant_asked(history: Sequence[Turn]) -> bool:
    return history[-1].role != "assistant" or _ASKS.search(history[-1].content[-300:]) is not None


def _units(text: str) -> _Phrase:
    """Chinese characters and words, with "thanksss" spelled as "thanks" is."""
    return tuple(_UNIT.findall(_DRAWN_OUT.sub(lambda run: run[1], text.replace("'", ""))))


def _is_made_of_phrases(units: _Phrase, needed: set[str]) -> bool:
    """Whether phrases of the needed kinds, at least one, and padding cover all the units."""
    kinds = _phrase_kinds()
    has_needed = {0: False}
    for start in range(len(units)):
        if start not in has_needed:
            continue
        for end in range(start + 1, len(units) + 1):
            kind = kinds.get(units[start:end])
            if kind is None:
                break
            if kind in needed or kind in ("padding", "closing"):
                has_needed[end] = has_needed.get(end, False) or has_needed[start] or kind in needed
    return has_needed.get(len(units), False)


@cache
def _phrase_kinds() -> dict[_Phrase, str]:
    """Each phrase with its heading. The start of a longer phrase is there too, with no heading."""
    kinds: dict[_Phrase, str] = {}
    for kind in read_sections("small_talk"):
        for phrase in map(_units, read_words("small_talk", kind)):
            kinds[phrase] = kind
            for end in range(1, len(phrase)):
                kinds.setdefault(phrase[:end], "")
    return kinds
