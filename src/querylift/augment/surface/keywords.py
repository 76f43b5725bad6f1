"""A question as it is typed into a search box."""

import re
from collections.abc import Iterator
from random import Random

from querylift.augment.surface.sentence import Sentence
from querylift.text.language import HAN
from querylift.text.tokens import tokenize

# Only words that ask nothing go. "when", 多久, 吗, prepositions and negations decide the answer, and stay.
_ENGLISH_OPENING = re.compile(
    r"^(?:how (?:(?:do|can) (?:I|we|you)|to)|what(?: is| are|['’]s)(?= the\b)|(?:is|are) there|tell me about) ", re.I
)
_ENGLISH_FILLER = re.compile(
    r"(?<!\S)(?:(?<!ce )(?<!times )(?<![^\x00-\x7f] )an?"
    r"|[Tt]he|[Mm]y|our|[Ii]s|[Aa]re|am|[Dd]oes|[Dd]o (?:I|we|you)|[Dd]id|I)(?: |$)(?!not\b)"
)
_CHINESE_FILLER = frozenset(("的", "呢", "啊", "呀", "我", "一下"))
_CHINESE_OPENING = re.compile("^(?:如何|怎样|什么是|请?帮我)|(?<!的)是(?:什么|多少)$|有哪些$")
_CHINESE_BREAK = frozenset(
    ("怎么", "如何", "怎么办", "多久", "多少", "为什么", "哪些", "可以", "能", "支持", "需要", "是否", "什么")
)
_LONGEST = 120


def keywords(sentence: Sentence, random: Random) -> Iterator[str]:
    if len(sentence.body) > _LONGEST:
        return
    bare = (_chinese if sentence.language == "zh" else _english)(sentence.body)
    bare = " ".join(re.sub("[，,。？?！!、；;]|[.] ", " ", bare).split())
    if len(bare) > 1 and bare.casefold() != sentence.body.casefold():
        yield bare


def _english(body: str) -> str:
    bare = _ENGLISH_FILLER.sub("", _ENGLISH_OPENING.sub("", body))
    return re.sub(r"^(?:Wh(?:at|en|ere|o|y|ich)|How|Can)\b", lambda word: word[0].lower(), bare)


def _chinese(body: str) -> str:
    body = _CHINESE_OPENING.sub("", body)
    for word in reversed(tokenize(body)):
        before, after = body[: word.start], body[word.end :]
        if word.text in _CHINESE_FILLER and not after.startswith("不"):
            body = f"{before} {after}"
        elif (
            word.text in _CHINESE_BREAK
            and re.search(f"[{HAN}A-Za-z]{{2}}$", before)
            and before[-1] not in "不没有要在能为"
        ):
            body = f"{before} {word.text}{after}"
    return body
