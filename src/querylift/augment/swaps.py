"""Puts other words in place of a question's own, and keeps the sentence right around them."""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from querylift.text.glossary import Glossary, term_key
from querylift.text.language import has_chinese

_ARTICLE = re.compile(r"(?:(?<![\w'-])an?|(?:^|(?<=[.?!] ))An?) $")
_VOWEL_SOUND = re.compile(
    r"(?!uni(?![mn]|de)|u[bcfklrstv][aeiou]|eu|ewe|onc?e\b)[aeiou]|h(?:our|onest|ono|eir)|x[- ]?(?:ray|box)|8|1[18]\b"
)
_LETTER_NAMES_WITH_VOWELS = "AEFHILMNORSX"
_SPOKEN_AS_A_WORD = re.compile(r"[^AEIOU]{1,2}[AEIOU]+[A-Z]{2,}|[LRS][AIO][MN]")
_OPENS_SENTENCE = re.compile(r"(?:^|[.?!]\s)\W*$")
_TRIES_PER_VARIANT = 10


class Slot(NamedTuple):
    """`text[start:end]`, and what may stand there. The words are singular, and take an s if `plural`."""

    start: int
    end: int
    words: Sequence[str]
    plural: bool = False


def combinations(text: str, slots: Sequence[Slot], n: int, random: Random) -> Iterator[str]:
    """Distinct ways to fill the slots, in random order, and enough of them to keep `n`. The product is never listed."""
    total = math.prod(len(slot.words) + 1 for slot in slots)
    drawn = {0}
    while len(drawn) < min(total, _TRIES_PER_VARIANT * n):
        if (number := random.randrange(total)) in drawn:
            continue
        drawn.add(number)
        result = text
        for slot in reversed(slots):
            number, choice = divmod(number, len(slot.words) + 1)
            if choice:
                result = _put(result, slot, slot.words[choice - 1])
        yield result


def undo_listed_swaps(query: str, text: str, glossary: Glossary) -> str:
    """The text with the query's own term back wherever the glossary allows the one that stands there."""
    ours = glossary.find(query)
    allowed = [{term_key(word) for sense in match.senses for word in sense} | {term_key(match.term)} for match in ours]
    theirs = glossary.find(text)
    swaps, free = [], list(range(len(ours)))
    for match in theirs:
        fitting = [at for at in range(len(ours)) if term_key(match.term) in allowed[at]]
        if fitting:
            place = next((at for at in fitting if at in free), fitting[0])
            free = [at for at in free if at != place]
            swaps.append((match, ours[place].text))
    for match, own in reversed(swaps):
        text = _joined(text[: match.start], own, text[match.end :])
    for own_match in (ours[at] for at in free):
        # An expansion that goes one way is no term itself, so `find` does not see it.
        for word in sorted(own_match.expansions, key=len, reverse=True):
            if word not in query and (found := re.search(re.escape(word), text, re.IGNORECASE)):
                text = _joined(text[: found.start()], own_match.text, text[found.end() :])
                break
    return text


def _put(text: str, slot: Slot, word: str) -> str:
    before, old, after = text[: slot.start], text[slot.start : slot.end], text[slot.end :]
    word = _plural(word) if slot.plural else word
    if text.isupper() and " " in text and not has_chinese(text):
        word = word.upper()
    elif word.islower() and old[0].isupper() and not has_chinese(text):
        if _OPENS_SENTENCE.search(before) and (old[1:].islower() or old.istitle() or old.isupper()):
            word = word.title() if text.istitle() and after.strip(" ?") else word[0].upper() + word[1:]
        elif text.istitle():
            word = word.title()
    if (article := _ARTICLE.search(before)) and not has_chinese(word):
        before = before[: article.start() + 1] + ("n " if _takes_an(word) else " ")
    return _joined(before, word, after)


def _joined(before: str, word: str, after: str) -> str:
    """Latin words that meet need a space, which Chinese in their place did not."""

    def gap(left: str, right: str) -> str:
        meeting = left[-1:] + right[:1]
        return " " if len(meeting) == 2 and meeting.isascii() and meeting.isalnum() else ""

    return before + gap(before, word) + word + gap(word, after) + after


def _takes_an(word: str) -> bool:
    capitals = re.match(r"[A-Z]+(?![a-z])", word)
    if capitals and not _SPOKEN_AS_A_WORD.fullmatch(capitals[0]):
        return word[0] in _LETTER_NAMES_WITH_VOWELS
    return _VOWEL_SOUND.match(word.lower()) is not None


def _plural(word: str) -> str:
    if has_chinese(word[-1]) or re.search("[^su]s$", word):
        return word
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(?:s|x|z|ch|sh)$", word) else "s")
