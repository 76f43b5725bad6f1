"""Draft a glossary from the definitions in a user's documents.

English abbreviations are aligned with their long forms as in Schwartz and Hearst (2003), after a stricter try with
initials alone. Chinese documents announce theirs, as in （以下简称"工行"）, so the work is to find where the
name starts.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from querylift.text.glossary import term_key
from querylift.text.language import HAN, has_chinese
from querylift.text.tokens import is_function_word, tokenize
from querylift.text.wordlists import read_words

_REACH = 160
_BRACKETS = re.compile(r"[(（]([^()（）]{2,120})[)）]")
_SHORT = r"[A-Za-z0-9][A-Za-z0-9&/-]{1,9}"
_QUOTES = " \"'“”‘’「」『』《》*`"
_ANNOUNCED = re.compile(
    r"(?:以下|下文|下)?(?:[简簡统統][称稱]|(?<=[下文])[称稱]|又[称稱]|[缩縮][写寫])(?:为|為|作)?[:：]?"
)
_CALLED = re.compile(
    rf"[，,]\s*{_ANNOUNCED.pattern}([“\"「][^”\"」]{{2,20}}[”\"」]|{_SHORT}|[{HAN}]{{2,8}}(?=[，。；,]))"
)
_STANDS_FOR = re.compile(rf"\b({_SHORT})[\"”]? (?:stands|is short) for [\"“]?([^.;:()\"”]{{3,100}})")
_LEAD_IN = re.compile(r"^(?:(?:the|or|an?|hereinafter|collectively|referred to as),? )+", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.!?]\s|[;:()（）|•。；：！？]|\n\s*\n")
_NAME_END = re.compile(rf"(?:[{HAN}A-Za-z0-9·&-]|[(（][{HAN}]{{2,4}}[)）])+$")


@dataclass(frozen=True)
class Definition:
    """A short form and what it stands for, how many times the documents say so, and the first that does."""

    short: str
    full: str
    count: int
    source: str


@dataclass
class _Evidence:
    source: str
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)


def mine_definitions(documents: Iterable[tuple[str, str]]) -> list[Definition]:
    """Read (id, text) pairs. The most frequent come first, and a short form with two meanings appears twice."""
    found: dict[tuple[str, str], _Evidence] = {}
    for source, text in documents:
        for short, full in _definitions(text):
            if term_key(short) != term_key(full) and short not in read_words("mining", "roles", package=__package__):
                key = (short, re.sub(r"s\b|\band\b|\W", "", term_key(full)))
                found.setdefault(key, _Evidence(source)).spellings[short, full] += 1
    definitions = (
        Definition(*seen.spellings.most_common(1)[0][0], seen.spellings.total(), seen.source) for seen in found.values()
    )
    return sorted(definitions, key=lambda one: (-one.count, one.short, one.full))


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    for match in _BRACKETS.finditer(text):
        yield from _bracketed(_before(text, match.start()), " ".join(match[1].split()))
    for match in _CALLED.finditer(text) if has_chinese(text) else ():
        short = match[1].strip(_QUOTES)
        before = _before(text, match.start())
        if not re.search(r"[(（][^)）]*$", before) and (name := _chinese_name(before, short)):
            yield short, name
    for match in _STANDS_FOR.finditer(text) if " for " in text else ():
        words = match[2].split()
        phrases = (" ".join(words[:count]).rstrip(",") for count in range(2, len(words) + 1))
        if _is_short(match[1]) and (full := next((one for one in phrases if _has_initials(match[1], one)), None)):
            yield match[1], full


def _bracketed(before: str, inside: str) -> Iterator[tuple[str, str]]:
    lead, *announced = _ANNOUNCED.split(inside, maxsplit=1)
    parts = [part.strip(_QUOTES) for part in re.split(r"[,，;；、]|或者?| or ", announced[0] if announced else inside)]
    shorts = [_LEAD_IN.sub("", part).strip(_QUOTES) for part in parts]
    for short in [short for short in shorts if _is_short(short) or (announced and 2 <= len(short) <= 20)]:
        if short.endswith("s") and short[:-1].isupper():
            short = short[:-1]
        if name := _chinese_name(before, short) or _long_form(short, before):
            yield short, name
        if english := _long_form(short, re.sub(rf"[,，;；]\W*(?:{re.escape(short)}s?\W*)?$", "", lead)):
            yield short, english
    # The other way round: FCF (free cash flow).
    if (last := re.search(rf"(?<![A-Za-z0-9]){_SHORT}$", before)) and _is_short(last[0]):
        full = inside.strip(_QUOTES)
        if _has_initials(last[0], full) or (re.fullmatch(f"[{HAN}]{{3,12}}", full) and _is_noun_phrase(full)):
            yield last[0], full


def _before(text: str, end: int) -> str:
    return text[max(0, end - _REACH) : end].rstrip(_QUOTES + "\n\u00a0")


def _is_short(word: str) -> bool:
    return bool(re.fullmatch(_SHORT, word)) and sum(map(str.isupper, word)) >= max(2, sum(map(str.islower, word)))


def _long_form(short: str, before: str) -> str | None:
    """The fewest last words of `before` that the short form could stand for."""
    words = re.split(f"[{HAN}]", _CLAUSE_END.split(before)[-1])[-1].split()
    most = min(len(words), len(short) + 5, len(short) * 2 + 1)
    phrases = [" ".join(words[-count:]).strip(_QUOTES + ",") for count in range(1, most + 1)]
    phrases = [one for one in phrases if len(one) > len(short) + 2 and short not in re.split(r"[\W]+s?", one)]
    exact = next((phrase for phrase in phrases if _has_initials(short, phrase)), None)
    return exact or next((phrase for phrase in phrases[: len(short)] if _has_letters(short, phrase)), None)


def _has_initials(short: str, phrase: str) -> bool:
    """Whether the words' initials spell the short form, with or without those of small words like "of"."""
    words = re.findall(r"[^\W_]+(?:['’]s)?", phrase)
    letters = re.sub(r"\W", "", short.lower())
    left = {letters}
    for place, word in enumerate(words):
        may_skip = 0 < place < len(words) - 1 and is_function_word(word)
        left = {rest[1:] for rest in left if rest[:1] == word[0].lower()} | (left if may_skip else set())
    return "" in left


def _has_letters(short: str, phrase: str) -> bool:
    """Whether the phrase starts as the short form does and holds its other letters in order, one in its last word."""
    letters, words = re.sub(r"\W", "", short.lower()), phrase.lower().split()
    rest = iter(phrase.lower())
    fits = words[0][0] == letters[0] and all(letter in rest for letter in letters)
    return fits and not is_function_word(words[0]) and any(letter in words[-1] for letter in letters[-2:])


def _chinese_name(before: str, short: str) -> str | None:
    """The name that ends `before`: back to a word that names never hold, or as far as the short form reaches."""
    run = _NAME_END.search(before[-40:])
    if not run or not has_chinese(run[0][-1]):
        return None
    name = run[0]
    stops = [token for token in tokenize(name) if _is_stop(token.text)]
    reach = _reach(short, name)
    start = max((token.end for token in stops if token.end <= reach), default=0)
    return name[start:] if 2 < len(name) - start <= 30 else None


def _reach(short: str, name: str) -> int:
    """Where the short form's characters start in the name, if they are all there in order. Else the name's end."""
    at = len(name)
    for character in reversed(short):
        if (at := name.rfind(character, 0, at)) < 0:
            return len(name)
    return at


def _is_stop(word: str) -> bool:
    listed = read_words("mining", "before_names", package=__package__)
    return word in listed or (len(word) > 1 and has_chinese(word) and is_function_word(word))


def _is_noun_phrase(text: str) -> bool:
    return not any(_is_stop(token.text) or is_function_word(token.text) for token in tokenize(text))
