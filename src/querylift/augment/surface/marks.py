"""The same words typed another way: punctuation, case, spacing, width and script."""

import re
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from querylift.augment.fixed import STAND_INS
from querylift.augment.scripts import traditional
from querylift.augment.surface.sentence import Sentence
from querylift.text.language import HAN

_WIDE_MARKS = str.maketrans("?,!:;()", "？，！：；（）")
_NARROW_MARKS = str.maketrans("？，！：；（）", "?,!:;()")
_WIDE_LETTERS = {code: code + 0xFEE0 for code in range(0x41, 0x7B) if chr(code).isalpha()}
_FOREIGN = f"[A-Za-z{STAND_INS}]"
_MEETING = re.compile(f"(?<=[{HAN}]) ?(?={_FOREIGN})|(?<={_FOREIGN}) ?(?=[{HAN}])")


def punctuation(sentence: Sentence, random: Random) -> Iterator[str]:
    unclosed = sentence.text.rstrip("?？!！.。 ")
    yield re.sub(r"[，、。？！；]\s*|[,?!;.]\s+", " ", re.sub(r"(?<=n)['’](?=t\b)|(?<=hat)['’](?=s\b)", "", unclosed))
    mark = "？" if sentence.language == "zh" else "?"
    if sentence.form in ("question", "topic"):
        others = [unclosed + mark, unclosed + mark * 2, sentence.text.translate(_NARROW_MARKS)]
        yield from random.sample(others, len(others))


def case(sentence: Sentence, random: Random) -> Iterator[str]:
    # In lower case, these would be other words.
    yield re.sub(
        r"(?<![A-Za-z])(IT|US|WHO)(?![A-Za-z])|[A-Z]", lambda found: found[1] or found[0].lower(), sentence.text
    )
    if sentence.text.islower() and sentence.language == "en":
        yield sentence.text[0].upper() + sentence.text[1:]


def spacing(sentence: Sentence, random: Random) -> Iterator[str]:
    text = sentence.text
    if sentence.language == "zh":
        yield _MEETING.sub(" ", text)
        yield _MEETING.sub("", re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", text))
        return
    yield re.sub(r"(?<=\S)[?!]$", r" \g<0>", text)
    words = sentence.open_words
    gaps = [one.end for one, other in pairwise(words) if len(one.text) > 3 and text[one.end : other.start] == " "]
    for gap in random.sample(gaps, min(1, len(gaps))):
        yield text[:gap] + text[gap + 1 :]


def full_width(sentence: Sentence, random: Random) -> Iterator[str]:
    """What a Chinese input method does when it is left on."""
    yield re.sub("(?<=[，：；？！]) ", "", sentence.text.translate(_WIDE_MARKS))
    if sentence.language == "zh" or sentence.form == "topic":
        yield sentence.text.translate(_WIDE_LETTERS)


def traditional_script(sentence: Sentence, random: Random) -> Iterator[str]:
    if not sentence.is_traditional:
        yield traditional(sentence.text)


def simplified_script(sentence: Sentence, random: Random) -> Iterator[str]:
    if sentence.is_traditional:
        yield sentence.text
