"""Find fiscal years, quarters and halves in either language, and spell each in the ways that documents do."""

import re

from querylift.text.glossary import Match
from querylift.text.tokens import plain

_ORDINALS = ("first", "second", "third", "fourth")
_DIGITS = "〇一二三四五六七八九"

_FULL_YEAR = r"(?:19|20)\d\d"
_FISCAL = rf"(?:fye?|(?:fiscal|financial)[ -]year(?: of)?|fiscal|[财財]年)[ -]?'?(?:{_FULL_YEAR}|\d\d)"
_CHINESE_YEAR = rf"(?:{_FULL_YEAR}|\d\d|[一二][〇零{_DIGITS}]{{3}}) ?"
_FISCAL_YEAR = (
    rf"(?:{_FISCAL}|{_CHINESE_YEAR}(?:[财財](?:政|务|務)?|[会會][计計])年度?|{_FULL_YEAR} ?(?:fy|fiscal year))"
)
_YEAR = rf"(?:{_FISCAL_YEAR}|{_CHINESE_YEAR}年度?|{_FULL_YEAR}|'\d\d)"
_PART = (
    rf"(?:q[1-4]|[1-4]q|h[12]|[12]h|(?:{'|'.join(_ORDINALS)}|1st|2nd|3rd|4th)[ -](?:fiscal )?quarter"
    r"|(?:first|second|1st|2nd)[ -]half|第? ?[一二三四1-4] ?(?:个?季度|[财財]季|季)|[上下]半年)"
)
_PERIODS = [
    re.compile(rf"(?:(?<![a-z0-9_])|(?={_FULL_YEAR} ?[财財年])(?<!\d)){pattern}(?:(?<![a-z0-9])|(?![a-z0-9_%]|\.\d))")
    for pattern in (
        rf"(?P<part>{_PART})(?: of| in|,)?[ /-]?(?P<year>{_YEAR})",
        rf"(?P<year>{_YEAR})(?:'s|的)?[ /-]?(?P<part>{_PART})",
        r"(?P<part>[1-4]q|[12]h)(?P<year>\d\d)",
        r"(?P<year>\d\d)(?P<part>q[1-4])",
        rf"(?P<year>{_FISCAL_YEAR})(?:[/–-](?P<until>{_FULL_YEAR}|\d\d))?",
    )
]
# Most queries have no period, and this says so sooner.
_HINT = re.compile(r"f[yi]|q[1-4u]|[1-4][qh]|h[12a]|[财財计計]|季|半年")


def find_periods(text: str) -> list[Match]:
    """Each period with its other spellings, in order. A quarter or half needs its year: Q3 alone may be a car."""
    lowered = plain(text)
    if not _HINT.search(lowered):
        return []
    found = [match for pattern in _PERIODS for match in pattern.finditer(lowered)]
    periods: list[Match] = []
    for match in sorted(found, key=lambda match: (match.start(), -match.end())):
        start, end = match.span()
        if not periods or start >= periods[-1].end:
            periods.append(Match(text[start:end], start, end, text[start:end], (_spellings(**match.groupdict()),)))
    return periods


def _spellings(year: str, part: str = "", until: str | None = None) -> tuple[str, ...]:
    number = _full_year(year) + (f"-{_full_year(until)}" if until else "")
    if not part:
        return f"fiscal year {number}", f"FY{number}", f"{number}财年"
    place = _place(part)
    is_fiscal = re.fullmatch(_FISCAL_YEAR, year) or re.search("fiscal|[财財]", part)
    words, short, chinese = ("fiscal ", "FY", "财年") if is_fiscal else ("", "", "年")
    if re.search(r"^h|\dh|half|半", part):
        letter, unit, chinese_part = "H", "half", "上下"[place - 1] + "半年"
    else:
        letter, unit, chinese_part = "Q", "quarter", f"第{_DIGITS[place]}季度"
    return (
        f"{letter}{place} {short}{number}",
        f"{_ORDINALS[place - 1]} {unit} {words}{number}",
        f"{short}{number}{letter}{place}",
        f"{place}{letter}{number[2:]}",
        f"{number}{chinese}{chinese_part}",
    )


def _full_year(year: str) -> str:
    digits = "".join(str(_DIGITS.index(c)) if c in _DIGITS else c for c in year.replace("零", "〇"))
    digits = re.sub(r"\D", "", digits)
    # The POSIX pivot: 68 is 2068, and 69 is 1969.
    return digits if len(digits) == 4 else ("20" if int(digits) < 69 else "19") + digits


def _place(part: str) -> int:
    signs = ("1|一|上|first", "2|二|下|second", "3|三|third", "4|四|fourth")
    return next(place for place, sign in enumerate(signs, 1) if re.search(sign, part))
