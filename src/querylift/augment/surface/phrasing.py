"""Polite and colloquial frames, and other words for the same grammar. The patterns are in data/phrasing.txt."""

import re
from collections.abc import Iterator
from functools import cache
from random import Random

from querylift.augment.streams import in_turns
from querylift.augment.surface.sentence import Sentence
from querylift.text.tokens import is_function_word, tokenize
from querylift.text.wordlists import read_sections, read_words

_Rule = tuple[re.Pattern[str], list[str]]
_HOW_TO = re.compile("(如何|怎么|怎样)(?![样办回会能才不没还又])([^，,。？? ]{3,20})")
_OBJECT_TAGS = ("n", "vn", "eng", "uj", "b", "x")


def polite(sentence: Sentence, random: Random) -> Iterator[str]:
    return in_turns([_framed(sentence, "polite", sentence.body, random), _closed(sentence, "polite", random)])


def colloquial(sentence: Sentence, random: Random) -> Iterator[str]:
    loose = sentence.body
    for pattern, choices in _rules(sentence.language, "colloquial"):
        if found := _found(pattern, loose):
            loose = _replaced(found, random.choice(choices))
    if loose != sentence.body:
        yield loose + sentence.ending
    yield from _framed(sentence, "colloquial", loose, random)


def reworded(sentence: Sentence, random: Random) -> Iterator[str]:
    if turned := _object_first(sentence.body):
        yield turned + sentence.ending
    yield from _closed(sentence, "reworded", random)
    if sentence.form == "topic":
        yield from _framed(sentence, "reworded", sentence.body, random)


def _closed(sentence: Sentence, kind: str, random: Random) -> Iterator[str]:
    """The sentence with one rule applied, in every way that there is."""
    matches = ((_found(pattern, sentence.body), choices) for pattern, choices in _rules(sentence.language, kind))
    made = [_replaced(found, choice) + sentence.ending for found, choices in matches if found for choice in choices]
    yield from random.sample(made, len(made))


def _framed(sentence: Sentence, kind: str, body: str, random: Random) -> Iterator[str]:
    frames = _sections()[f"{sentence.language} {kind} {sentence.form}"]
    first = re.match("[A-Z][a-z'’]*(?![A-Za-z])", body)
    is_plain_word = first and (is_function_word(first[0]) or sentence.form == "request")
    inside = body[0].lower() + body[1:] if is_plain_word and not re.match(r"I\b", body) else body
    if sentence.form == "request":
        body = inside = re.sub("^(?:请|麻烦)", "", inside)
    for frame in random.sample(frames, len(frames)):
        before, after = frame.split("{}")
        repeats = (before[-2:].strip() and body.startswith(before[-2:])) or (
            after[:1].isalpha() and body[-1] in "吗呢啊呀吧嘛"
        )
        if not repeats:
            yield before + (body if not before or before.endswith((". ", "! ")) else inside) + after


def _found(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """A match that cuts no word in two: the 能 of 能退吗, and not that of 功能."""
    found = pattern.search(text)
    if found and not text.isascii():
        inner = {at for word in tokenize(text) for at in range(word.start + 1, word.end)}
        edges = {at for group in range(pattern.groups + 1) for at in found.span(group)}
        return found if inner.isdisjoint(edges) else None
    return found


def _replaced(found: re.Match[str], template: str) -> str:
    new, text = found.expand(template), found.string
    if found.start() == 0 and text[0].isupper() and not template.startswith("\\"):
        new = new[:1].upper() + new[1:]
    return text[: found.start()] + new + text[found.end() :]


def _object_first(body: str) -> str | None:
    """如何申请年假 as 年假怎么申请, where all that follows the verb is its object."""
    if not (found := _HOW_TO.fullmatch(body)):
        return None
    import rjieba

    (verb, tag), *rest = rjieba.tag(found[2], False)
    if not (tag.startswith("v") and len(verb) == 2 and rest) or verb in read_words(
        "phrasing", "zh auxiliaries", package="querylift.augment"
    ):
        return None
    return f"{found[2][2:]}怎么{verb}" if all(tag.startswith(_OBJECT_TAGS) for _, tag in rest) else None


def _sections() -> dict[str, tuple[str, ...]]:
    return read_sections("phrasing", "querylift.augment")


@cache
def _rules(language: str, kind: str) -> list[_Rule]:
    lines = (line.split(" => ") for line in _sections().get(f"{language} {kind}", ()))
    return [(re.compile(pattern, re.IGNORECASE), choices.split(" | ")) for pattern, choices in lines]
