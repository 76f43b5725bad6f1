"""The value of a numeral written in digits, in Chinese or in English words."""

import re
from decimal import Decimal

_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_PLACES = {"十": 10, "百": 100, "千": 1_000, "万": 10_000, "亿": 100_000_000}
_PIECE = re.compile(r"[\d.]+|\S")

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
BELOW_TWENTY = {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())}
TENS = {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}


def chinese_value(numeral: str) -> Decimal:
    """Reads 十五, 二〇二四, 三点五, 两千五 (2,500), and mixed forms such as 1.5万 and 3万5."""
    whole, _, fraction = numeral.partition("点")
    if fraction:
        digits = "".join(str(_DIGITS[character]) for character in fraction if character in _DIGITS)
        return (chinese_value(whole) + Decimal(f"0.{digits}")) * _PLACES.get(fraction[-1], 1)
    if all(character in _DIGITS for character in numeral):
        return Decimal("".join(str(_DIGITS[character]) for character in numeral))
    pieces = _PIECE.findall(numeral)
    total = section = digit = Decimal(0)
    for piece in pieces:
        place = _PLACES.get(piece)
        if place is None:
            digit = Decimal(_DIGITS.get(piece, piece))
        elif place < 10_000:
            section, digit = section + (digit or 1) * place, Decimal(0)
        else:
            group = section + digit
            total = (total + group or Decimal(1)) * place if total < place else total + group * place
            section = digit = Decimal(0)
    if digit and len(pieces[-1]) == 1 and len(pieces) > 1 and pieces[-2] in _PLACES:
        digit *= _PLACES[pieces[-2]] // 10
    return Decimal(total + section + digit)


def english_value(numeral: str) -> Decimal:
    """Reads "fifteen", "twenty-one" and "two hundred and fifty thousand"."""
    total = group = 0
    for word in re.findall("[a-z]+", numeral):
        if word not in SCALES:
            group += BELOW_TWENTY.get(word) or TENS.get(word) or ORDINALS.get(word, 0)
        elif SCALES[word] < 1_000:
            group = (group or 1) * SCALES[word]
        else:
            total, group = total + (group or 1) * SCALES[word], 0
    return Decimal(total + group)
