"""Words with their offsets, and the forms in which words are compared."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import Stemmer

from querylift.text.language import HAN
from querylift.text.wordlists import read_sections, read_words

_LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"
_WORD = re.compile(rf"([{HAN}]+)|{_LETTER}+(?:(?:['’](?=[A-Za-z])|(?<=\d)[.,](?=\d)){_LETTER}+)*(?:\+\+|#(?!\w))?")
_thread = threading.local()


class Token(NamedTuple):
    """A piece of a text, which is `text[start:end]` of the whole."""

    text: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """The words of a text, without spaces or punctuation. "don't", "3.5", "1,000" and "C++" are one word each."""
    tokens: list[Token] = []
    for match in _WORD.finditer(text):
        at = match.start()
        if match[1]:
            import rjieba  # Its dictionary takes 0.2 s to load, which English never needs.

            # Guessing at unknown words glues them to their neighbours: 那外/包, 查未/发货.
            for word in rjieba.cut(match[1], False):
                tokens.append(Token(word, at, at + len(word)))
                at += len(word)
        else:
            tokens.append(Token(match[0], at, match.end()))
    return tokens


def fold(text: str) -> str:
    """Text without differences of case or width. Its length may change: see `plain`."""
    return unicodedata.normalize("NFKC", text).casefold()


def plain(text: str) -> str:
    """Lower case, half-width, straight quotes and common traditional characters simplified, with the same offsets."""
    return text.lower() if text.isascii() else text.translate(_plain_forms()).lower()


def is_function_word(word: str) -> bool:
    """Whether a word serves the grammar and says nothing about the topic."""
    return plain(word) in read_words("function_words")


def content_words(text: str) -> list[str]:
    """The folded words of a text, in order, without function words."""
    words = (fold(token.text).replace("’", "'") for token in tokenize(text) if not is_function_word(token.text))
    return [word.removesuffix("'s") for word in words]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """One key for the forms of an English word, irregular ones too: pay, pays, paying and paid."""
    word = plain(word).removesuffix("'s")
    return regular_stem(_base_forms().get(word, word))


def regular_stem(word: str) -> str:
    """Snowball's stem of a word in lower case. Stored indexes depend on it."""
    # A Stemmer must not be shared between threads.
    if not hasattr(_thread, "stemmer"):
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_thread.stemmer.stemWord(word))


def stems(text: str) -> set[str]:
    """The content words of a text, in the form in which inflections agree."""
    return set(map(stem, content_words(text)))


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with spaces in place of the spans, so that offsets hold."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def any_of(entries: Iterable[str]) -> str:
    """A pattern for the longest entry that fits. Latin entries match whole words, even beside Chinese or digits."""
    ordered = sorted(entries, key=lambda entry: (-len(entry), entry))
    latin = [re.escape(entry) for entry in ordered if entry.isascii() and entry[0].isalpha()]
    other = [re.escape(entry) for entry in ordered if not (entry.isascii() and entry[0].isalpha())]
    whole_words = [f"(?<![a-z])(?:{'|'.join(latin)})(?![a-z])"] if latin else []
    return f"(?:{'|'.join(whole_words + other)})"


@cache
def _plain_forms() -> dict[int, str]:
    forms = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    # İ is the one letter whose lower case is longer.
    forms |= {ord(old): new for old, new in zip("’‘“”\u3000\u00a0İ￥µ−‑", "''\"\"  i¥μ--", strict=True)}
    return forms | {ord(pair[0]): pair[1] for pair in read_words("word_forms", "traditional")}


@cache
def _base_forms() -> dict[str, str]:
    groups = (group.split() for line in read_sections("word_forms")["irregular"] for group in line.split(","))
    return {form: base for base, *forms in groups for form in forms}
