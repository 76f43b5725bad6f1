"""Finds numbers with their units, so that 十五天, 15天 and "fifteen days" are one thing."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from querylift.text.codes import codes
from querylift.text.language import HAN
from querylift.text.numerals import BELOW_TWENTY, ORDINALS, SCALES, TENS, chinese_value, english_value
from querylift.text.recent import remembered
from querylift.text.tokens import any_of, plain
from querylift.text.wordlists import read_sections, read_words

_SHORT_SCALES = {"k": 10**3, "w": 10**4, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
_ZH_DIGIT = "[零〇一二两三四五六七八九]"
_ZH_PLACE = "(?:[十万亿]|百(?!分)|千(?![克米瓦卡]))"
_ENDS_A_PHRASE = re.compile(f"[^{HAN}]|$|[呢吗的和或到至]")


class Number(NamedTuple):
    """A number in a text, which with its unit is `text[start:end]`. `value` and `unit` have one spelling each.

    A `loose` one may be mere grammar, which a paraphrase is free to add or drop: "one", "first", 一个, 两者.
    """

    text: str
    start: int
    end: int
    value: str
    unit: str = ""
    loose: bool = False


@remembered
def numbers(text: str) -> list[Number]:
    """The numbers in a text. Digits inside a code, and numerals inside a word (一般, 三星), are not numbers."""
    flat = plain(text)
    for code in codes(text):
        flat = flat[: code.start] + "\0" * len(code.text) + flat[code.end :]
    found = []
    for match in _number_pattern().finditer(flat):
        if match["idiom"] or (reading := _read(match)) is None:
            continue
        value, loose = reading
        unit = "%" if match["percent"] else _unit_names().get(match["unit"] or match["currency"], "")
        found.append(Number(text[match.start() : match.end()], *match.span(), value, unit, loose))
    return found


def has_unit(text: str, unit: str) -> bool:
    """Whether a text has the unit in any spelling, beside a number or not."""
    return _unit_pattern(unit).search(plain(text)) is not None


def _read(match: re.Match[str]) -> tuple[str, bool] | None:
    if match["digits"]:
        return _read_digits(match), False
    if words := match["english"]:
        return _spell(english_value(words)), words in ("one", "zero") or words in ORDINALS
    if word := match["vague"]:
        value = {"half": "0.5", "半": "0.5", "twice": "2", "俩": "2"}.get(word, "1")
        return (value, True) if match["unit"] or word not in ("a", "an", "半") else None
    numeral = match["chinese"]
    value = _spell(chinese_value(numeral.replace(",", "")))
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    if before == "第" or match["percent"] or numeral[0].isdigit():
        return value, False
    if (
        len(numeral) > 1
        and numeral[0] not in "百千万亿"
        and (len(numeral) > 2 or not set(numeral).isdisjoint("十百千万亿"))
    ):
        return value, False
    if match["unit"] or after in read_words("units", "classifiers"):
        return value, numeral in "一百千万亿" or (numeral == "两" and (after == "者" or before in ("这", "那")))
    return (value, True) if numeral not in "一百千万亿" and _ENDS_A_PHRASE.match(after) else None


def _read_digits(match: re.Match[str]) -> str:
    digits = match["digits"].replace(",", "")
    scale = SCALES.get(match["scale"]) or _SHORT_SCALES.get(match["short"] or match["money_scale"], 1)
    sign = "-" if match["minus"] else ""
    # With no unit, the zeros of Python 3.10 and of room 007 are part of the name.
    if scale == 1 and not (match["unit"] or match["currency"]) and re.fullmatch(r"0\d\d+|\d+\.[1-9]0", digits):
        return sign + digits
    return sign + (digits if len(digits) > 20 else _spell(Decimal(digits) * scale))


def _spell(value: Decimal) -> str:
    return f"{value.normalize():f}"


@cache
def _unit_names() -> dict[str, str]:
    groups = [group.split() for line in read_sections("units")["units"] for group in line.split(" | ")]
    return {spelling.replace("_", " "): group[0].replace("_", " ") for group in groups for spelling in group}


@cache
def _unit_pattern(unit: str) -> re.Pattern[str]:
    return re.compile(any_of(spelling for spelling, name in _unit_names().items() if name == unit))


@cache
def _number_pattern() -> re.Pattern[str]:
    small = (
        rf"(?:{any_of(TENS)}(?:[ -]{any_of([*list(BELOW_TWENTY)[1:10], *list(ORDINALS)[:9]])})?|{any_of(BELOW_TWENTY)})"
    )
    scale = any_of(SCALES)
    return re.compile(
        rf"(?P<idiom>{'|'.join(sorted(read_words('units', 'idioms'), key=len, reverse=True))})"
        rf"|(?:(?P<currency>[$¥€£]) ?|(?P<percent>百分之)|(?<![^\s(到至是为])(?P<minus>-)(?=[0-9]))?(?:"
        rf"(?P<chinese>(?:{_DIGITS} ?{_ZH_PLACE}+){{1,4}}(?:[0-9]{{1,4}}(?![0-9.])|{_ZH_DIGIT}(?![{HAN}]))?"
        rf"|(?:{_ZH_DIGIT}|{_ZH_PLACE}){{1,20}}(?:点{_ZH_DIGIT}{{1,9}}(?![十刻])[万亿]?)?)"
        rf"|(?P<digits>{_DIGITS})(?::00|st|nd|rd|th| ?(?P<scale>{scale})"
        r"|(?P<short>k|w|mn|bn)(?![a-z])|(?(currency)(?P<money_scale>[mb])(?![a-z])|(?!)))?"
        rf"|(?P<english>(?:{small}|{scale})(?:[ -]{scale}(?:(?: and)? {small})?){{0,6}}|{any_of(ORDINALS)})"
        rf"|(?P<vague>{any_of(['a', 'an', 'half', 'once', 'twice', 'single', '半', '俩'])})"
        rf")(?:[ -]?[多余]?(?P<unit>{any_of(_unit_names())}))?"
    )
