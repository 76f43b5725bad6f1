"""Whether a text has a word or a number, in any of its forms."""

import re
from functools import cache, cached_property
from itertools import islice

from querylift.text.language import has_chinese
from querylift.text.numbers import Number, numbers
from querylift.text.numerals import BELOW_TWENTY, ORDINALS, SCALES, TENS
from querylift.text.tokens import Token, is_function_word, plain, stem, tokenize
from querylift.text.wordlists import read_sections, read_words

_LATIN_WORD = re.compile(r"[a-z]+")
_CHINESE_DIGITS = ("零〇", "一十百千万", "二两俩", "三", "四", "五半", "六", "七", "八", "九")
_MAX_PLACES = 30


def is_light_word(word: str) -> bool:
    """Whether a word is a function word, or one that fluent wording adds without narrowing the topic: "get", 具体."""
    return is_function_word(word) or (stem(word) if word.isascii() else plain(word)) in _light_words()


class Vocabulary:
    """The words and numbers of one text, which must be in `plain` form."""

    def __init__(self, text: str) -> None:
        self.text = text

    def has_word(self, word: str) -> bool:
        """True for any inflection or hyphenation of the word, and for another way to ask the same: price, how much."""
        word = plain(word).removesuffix("'s")
        if not (word.isascii() and word.isalpha()):
            # 螺纹钢 adds nothing to a text that has 螺纹 and 钢.
            found = word in self.text or (len(word) > 2 and word[:-1] in self.text and word[-1] in self.text)
        else:
            found = self._has_spelling(word) or stem(word) in self._stems(word[0]) or self._has_in_parts(word)
        return found or any(pattern.search(self.text) for pattern in _equivalents().get(stem(word), ()))

    def lacks(self, tokens: list[Token], whole: str, loose_characters: str = "") -> list[Token]:
        """The tokens of the plain text `whole` that are not here, wherever the two texts put their word breaks.

        A Chinese character also counts as here if it is among `loose_characters`.
        """
        return [
            token
            for token in tokens
            if not self.has_word(token.text) and not self._has_across_breaks(token, whole, loose_characters)
        ]

    def numbers_like(self, number: Number) -> list[Number]:
        """The numbers here with the same value. Only the likely places are parsed, which keeps a long text cheap."""
        found: list[Number] = []
        digits = re.search(r"[0-9][0-9,.]*", plain(number.text))
        lead = int(number.value.lstrip("-0.")[:1] or 0)
        for hint in (re.escape(plain(number.text)), re.escape(digits[0] if digits else number.value), _spellings(lead)):
            read_up_to = 0
            for place in islice(re.finditer(hint, self.text), _MAX_PLACES):
                if place.end() > read_up_to:
                    start, read_up_to = max(0, place.start() - 12), place.end() + 6
                    around = numbers(self.text[start : place.end() + 24])
                    found += [n for n in around if n.value == number.value and n.end > place.start() - start]
                    if any(not number.unit or other.unit == number.unit for other in found):
                        return found
        return found

    def _has_spelling(self, word: str) -> bool:
        return word in self._latin_words

    def _has_in_parts(self, word: str) -> bool:
        """Whether "login" is here as "log in", or "wifi" as "wi-fi"."""
        cuts = (cut for cut in range(1, len(word) - 1) if word[:cut] in self._latin_words)
        return any(f"{word[:cut]}{gap}{word[cut:]}" in self.text for cut in cuts for gap in " -")

    def _has_across_breaks(self, token: Token, whole: str, loose_characters: str) -> bool:
        if not has_chinese(token.text):
            before = re.search(r"([a-z]+)[ -]$", whole[max(0, token.start - 20) : token.start])
            after = re.match(r"[ -]([a-z]+)", whole[token.end : token.end + 20])
            word = whole[token.start : token.end]
            return bool(
                (before and self._has_spelling(before[1] + word)) or (after and self._has_spelling(word + after[1]))
            )
        return all(
            whole[at] in loose_characters
            or is_function_word(whole[at])
            or any(
                len(pair) == 2 and pair.isalnum() and pair in self.text
                for pair in (whole[at - 1 : at + 1], whole[at : at + 2])
            )
            or self._has_alone(whole[at])
            for at in range(token.start, token.end)
        )

    def _has_alone(self, character: str) -> bool:
        """Whether a character is a word of its own here, so that joining 书法 and 课 invents nothing."""
        places = (match.start() for match in islice(re.finditer(character, self.text), 5))
        return any(word.text == character for at in places for word in tokenize(self.text[max(0, at - 4) : at + 5]))

    def _stems(self, initial: str) -> set[str]:
        return {stem(word) for word in self._latin_words if word[0] == initial}

    @cached_property
    def _latin_words(self) -> frozenset[str]:
        return frozenset(_LATIN_WORD.findall(self.text))


@cache
def _spellings(digit: int) -> str:
    """A pattern for the start of any numeral whose first significant digit is this one."""
    words = [
        word for table in (BELOW_TWENTY, TENS, ORDINALS, SCALES) for word, v in table.items() if str(v)[0] == str(digit)
    ]
    words += {1: ["an? (?:day|week|month|year|hour)", "once"], 2: ["twice"], 5: ["half"]}.get(digit, [])
    return "|".join([f"{digit}(?<![1-9]{digit})", *_CHINESE_DIGITS[digit], *words])


@cache
def _light_words() -> frozenset[str]:
    return frozenset(stem(word) if word.isascii() else word for word in read_words("light_words", "en", "zh"))


@cache
def _equivalents() -> dict[str, list[re.Pattern[str]]]:
    patterns: dict[str, list[re.Pattern[str]]] = {}
    for line in read_sections("light_words")["equivalents"]:
        entries = [entry.replace("_", " ") for entry in line.split()]
        pattern = re.compile(
            "|".join(rf"{re.escape(e)}(?<![a-z]{re.escape(e)})s?(?![a-z])" if e.isascii() else e for e in entries)
        )
        for entry in entries:
            patterns.setdefault(stem(entry.split()[-1]), []).append(pattern)
    return patterns
