"""Negations and opposites: the small words that turn a question into another one."""

import re
from collections import defaultdict
from functools import cache

from querylift.text.language import HAN
from querylift.text.recent import remembered
from querylift.text.tokens import Token, any_of, plain, stem, tokenize
from querylift.text.wordlists import read_sections, read_words

_NEGATIVE_PREFIXES = ("un", "dis", "de", "non", "in", "im", "ir", "il")
_Side = tuple[int, int]


@remembered
def negations(text: str) -> list[Token]:
    """The words that negate. 能不能, 无线, 非常 and "or not" negate nothing."""
    matches = _negation_pattern().finditer(plain(text))
    harmless = read_words("polarity", "not negations")
    spans = (match.span() for match in matches if match["word"] and match["word"] not in harmless)
    return [Token(text[start:end], start, end) for start, end in spans]


def implied_negations(text: str) -> list[Token]:
    """Words that a paraphrase may use in place of a negation: "fails" for "does not work", 失败 for 不了."""
    return [Token(match[0], *match.span()) for match in _implied_pattern().finditer(plain(text))]


def opposites(before: str, after: str) -> list[tuple[str, str]]:
    """Each word of `before` that is gone from `after`, paired with its opposite or rival that came instead.

    Opposites are 申请 and 取消, or "lock" and "unlock". Rivals are 今年 and 去年, or Monday and Friday.
    """
    old_words, new_words = _stems(before), _stems(after)
    old = dict(_sides(before))
    new = dict(_sides(after)) if old else {}
    pairs = [
        (old[lost], new[came])
        for lost in sorted(old.keys() - new.keys())
        for came in sorted(new.keys() - old.keys())
        if lost[0] == came[0]
    ]
    lost_words = {key: word for key, word in old_words.items() if key not in new_words}
    came_words = {key: word for key, word in new_words.items() if key not in old_words}
    pairs += [(word, came_words[key]) for word in lost_words.values() for key in _roots(word) if key in came_words]
    pairs += [(lost_words[key], word) for word in came_words.values() for key in _roots(word) if key in lost_words]
    return list(dict.fromkeys(pairs))


def _roots(word: str) -> list[str]:
    if word in read_words("polarity", "false prefixes"):
        return []
    return [stem(word[len(p) :]) for p in _NEGATIVE_PREFIXES if word.startswith(p) and len(word) > len(p) + 2]


def _stems(text: str) -> dict[str, str]:
    return {stem(word): word for word in re.findall("[a-z]+", plain(text))}


@remembered
def _sides(text: str) -> list[tuple[_Side, str]]:
    sides, pattern = _opposite_index()
    flat = plain(text)
    words = _stems(text)
    words |= {match[0]: match[0] for match in pattern.finditer(flat)}
    # One character counts only as a word of its own: the 买 of 买票, but not the 上 of 上海.
    words |= {token.text: token.text for token in tokenize(flat) if len(token.text) == 1}
    return [(side, word) for key, word in words.items() for side in sides.get(key, ())]


@cache
def _opposite_index() -> tuple[dict[str, list[_Side]], re.Pattern[str]]:
    sides: dict[str, list[_Side]] = defaultdict(list)
    for group, line in enumerate(read_sections("opposites")["groups"]):
        for side, words in enumerate(line.split("|")):
            for word in words.split():
                sides[stem(word) if re.fullmatch("[a-z]+", word) else word.replace("_", " ")].append((group, side))
    phrases = (key for key in sides if len(key) > 1 and not re.fullmatch("[a-z]+", key))
    return dict(sides), re.compile(any_of(phrases))


@cache
def _negation_pattern() -> re.Pattern[str]:
    either_way = rf"([{HAN}]{{1,2}})[不没]\1|(?<![有还也都并])[不没]有?(?=[啊呀呢]?(?:[?!。]|$))(?<=..)"
    words = any_of(read_words("polarity", "negations", "not negations"))
    return re.compile(rf"{either_way}|(?P<word>(?<![a-z])[a-z]+n't|{words})")


@cache
def _implied_pattern() -> re.Pattern[str]:
    return re.compile(any_of(read_words("polarity", "implied")) + r"|\bun(?!der|i[tqovf]|til|less)[a-z]{4,}")
