"""Decide whether letters that spell a glossary term really are that term, by what is around them and by their case."""

import re
import unicodedata

from querylift.text.language import HAN, has_chinese
from querylift.text.tokens import is_function_word, plain, tokenize
from querylift.text.wordlists import read_words

_WORD = rf"[^\W{HAN}]"
_LETTER = rf"[^\W\d_{HAN}]"
_REACH = 8
_IN_WORD = re.compile(_WORD)
_JOINED_BEFORE = re.compile(
    rf"""(?: {_WORD} [&@]? | {_LETTER}' | (?<![{HAN}]) \.          # logo.eps, R&D, don't
           | (?<!{_WORD}) (?: non[- ] | (?:un|anti|ex|pre|[a-z])- )  # non-GAAP, e-mail
           | (?<![除是并无莫南北东西中]) 非                           # 非GAAP, but not 除非
         )\Z""",
    re.VERBOSE,
)
# A year may follow without a space, as in AAPL2024年. Any other number makes a code.
_JOINED_AFTER = re.compile(rf"(?!-?(?:19|20)\d\d(?!{_WORD}))(?:[&@]?{_WORD}|-\d)|\.[a-z]{{2,4}}(?!{_WORD})|\+\+|#|'t")


def term_end(text: str, start: int, end: int) -> int | None:
    """Where a term at `text[start:end]` ends, with its plural s if it has one. None if it is part of something else."""
    before, typed, after = plain(text[max(0, start - _REACH) : start]), text[start:end], plain(text[end : end + _REACH])
    if _IN_WORD.match(typed) and _JOINED_BEFORE.search(before):
        return None
    if _IN_WORD.match(typed[-1]):
        if len(typed) > 2 and text[end : end + 1] == "s" and not _JOINED_AFTER.match(after[1:]):
            return end + 1
        is_longer_number = typed[-1].isdigit() and re.match(r"\.?\d", after)
        return None if is_longer_number or _JOINED_AFTER.match(after) else end
    return None if len(typed) <= 2 and has_chinese(typed) and _cuts_a_word(text, start, end) else end


def case_fits(term: str, text: str, start: int, end: int, stop: int) -> bool:
    """Case counts only where it tells a term from an ordinary word: Fed from fed, but not FCF from fcf."""
    if term == term.lower():
        return True
    typed = unicodedata.normalize("NFKC", text[start:end])
    if stop > end and term.isupper() and typed != term:  # https is no plural of HTTP.
        return False
    if not _is_ordinary_word(term):
        return True
    if has_chinese(text):
        return typed in (term, term.upper()) or (len(term) > 1 and _stands_in_chinese(text, start, stop))
    is_shouted = text.isupper() and sum(map(_is_ordinary_word, text.split()[:20])) > 2
    return typed in (term, term.upper()) and not is_shouted


def _is_ordinary_word(word: str) -> bool:
    word, known = word.lower(), read_words("ordinary_words")
    is_plural = len(word) > 3 and word.removesuffix("s") in known
    return word.isascii() and (len(word) == 1 or word in known or is_plural or is_function_word(word))


def _stands_in_chinese(text: str, start: int, end: int) -> bool:
    """A lone Latin word in a Chinese sentence is jargon, whatever its case: it部门, fed加息."""
    return not re.search("[A-Za-z]", text[max(0, start - 2) : start] + text[end : end + 2])


def _cuts_a_word(text: str, start: int, end: int) -> bool:
    """One or two characters often meet by chance, as 年假 does in 今年假期. Longer terms hardly ever do."""
    left = max(0, start - _REACH)
    for token in tokenize(text[left : end + _REACH]):
        first, last = token.start + left, token.end + left
        if first < start < last < end or start < first < end < last:
            return True
        if end - start == 1 and first <= start < last and last - first > 1:
            return True
    return False
