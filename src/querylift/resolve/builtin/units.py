"""Cuts text into the units that the model reads and copies: Latin words, pieces of Chinese words, and marks."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import rjieba
from tokenizers import Tokenizer

_HAN = r"\u3400-\u9fff"
_LETTER = rf"[^\W{_HAN}]"
_RUN = re.compile(
    rf"(?P<han>[{_HAN}]+)"
    rf"|(?P<clitic>(?<={_LETTER})['’]s(?!{_LETTER}))"
    rf"|(?P<word>{_LETTER}+(?:(?:[-.]|(?<=\d)[,:](?=\d)|['’](?!s(?!{_LETTER}))){_LETTER}+)*%?)"
    r"|\S"
)
_MAX_PIECES = 6

# First the shapes of Latin words and marks, then jieba's parts of speech.
SHAPES: tuple[str, ...] = ("other", "mark", "lower", "title", "upper", "number", "code")
SHAPES += ("n", "nr", "ns", "nt", "nz", "v", "vn", "a", "d", "m", "q", "r", "p", "c", "u", "y", "t", "f")


class Unit(NamedTuple):
    """The smallest thing that can be copied. `key` is its folded text, and `word` that of the word it is part of."""

    start: int
    end: int
    key: str
    word: str
    pieces: tuple[int, ...]
    shape: int
    opens_word: bool


def fold_unit(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def split_runs(text: str) -> Iterator[re.Match[str]]:
    """Latin words, runs of Chinese and single marks. The group `han` is set for Chinese."""
    return _RUN.finditer(text)


def _latin_shape(word: str) -> str:
    if any(char.isdigit() for char in word):
        return "code" if any(char.isalpha() for char in word) else "number"
    if word.islower():
        return "lower"
    return "upper" if word.isupper() and len(word) > 1 else "title"


def _shape_index(name: str) -> int:
    return next((SHAPES.index(known) for known in (name[:2], name[:1]) if known in SHAPES), 0)


class Splitter:
    """Chinese is cut into words and then into the encoder's own pieces, which it knows far better than characters."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._pieces = lru_cache(maxsize=30_000)(self._encode)

    def marker(self, token: str) -> int:
        return int(self._tokenizer.token_to_id(token) or 0)

    def split(self, text: str) -> list[Unit]:
        units: list[Unit] = []
        for run in split_runs(text):
            if run.lastgroup == "han":
                units.extend(self._split_chinese(run[0], run.start()))
                continue
            is_word = run.lastgroup == "word"
            spelling = ("▁" if is_word else "") + run[0][:40].replace("’", "'")
            pieces = tuple(piece for piece, _, _ in self._pieces(spelling)[:_MAX_PIECES])
            shape = SHAPES.index(_latin_shape(run[0]) if is_word else "mark")
            key = fold_unit(run[0])
            units.append(Unit(run.start(), run.end(), key, key, pieces or (self.marker("<unk>"),), shape, True))
        return units

    def _split_chinese(self, run: str, offset: int) -> Iterator[Unit]:
        for word, part_of_speech in rjieba.tag(run):
            shape = _shape_index(part_of_speech)
            for piece, start, end in self._pieces(word):
                yield Unit(offset + start, offset + end, word[start:end], word, (piece,), shape, start == 0)
            offset += len(word)

    def _encode(self, word: str) -> tuple[tuple[int, int, int], ...]:
        encoding = self._tokenizer.encode(word, add_special_tokens=False)
        return tuple((piece, start, end) for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True))
