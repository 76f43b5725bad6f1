"""Codes, which mean something only when spelled exactly: ERR-4012, v2.1.0, max_retries, a file name, an address."""

import re
from functools import cache

from querylift.text.recent import remembered
from querylift.text.tokens import Token, plain
from querylift.text.wordlists import read_words

_RUN = re.compile(r"https?://[!#-'*-;=?-Z_a-z~]*[a-z0-9/]|[a-z0-9]+(?:[-_.@][a-z0-9]+)*")
_LETTERS = re.compile("(-?)([a-z]+)")
_DIGIT = re.compile("[0-9]")


@remembered
def codes(text: str) -> list[Token]:
    """The codes in a text. A number with its unit (5mg, 30-day, 2nd) is no code, nor is a plain acronym."""
    runs = _RUN.finditer(plain(text))
    return [Token(text[run.start() : run.end()], *run.span()) for run in runs if _is_code(run[0])]


def has_code(text: str, code: str) -> bool:
    """Whether a text holds the code, in any case and spacing: "err 4012" holds ERR-4012, and "ERR-40123" does not."""
    pieces = re.findall(r"[a-z]+|[0-9]+", plain(code))
    text = plain(text)
    if not pieces or not all(piece in text for piece in pieces):
        return False
    pattern = pieces[0]
    for piece in pieces[1:]:
        # Digits need their separator: v1.2 is not v12.
        pattern += "[^a-z0-9]" if pattern[-1].isdigit() and piece.isdigit() else "[^a-z0-9]{0,3}"
        pattern += piece
    return re.search(rf"(?<![a-z0-9]){pattern}(?![a-z0-9]|(?<=\d)\.\d)", text) is not None


def _is_code(run: str) -> bool:
    if run.isalpha() or run.isdigit():
        return False
    if "_" in run or "@" in run or "://" in run or run.rpartition(".")[2] in read_words("units", "file endings"):
        return "." in run or "_" in run or "://" in run
    if not _DIGIT.search(run):
        return False
    words = _LETTERS.findall(run)
    if not words:
        return run.count(".") > 1 and "-" not in run
    if not run[0].isdigit():
        return not re.fullmatch(r"(?:under|over|top|mid|pre|post|sub)-\d+s?", run)
    return not all(len(word) > 1 if hyphen else word in _number_endings() for hyphen, word in words)


@cache
def _number_endings() -> frozenset[str]:
    return read_words("units", "units", "endings")
