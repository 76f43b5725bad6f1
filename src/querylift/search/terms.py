"""What BM25 matches on.

Words are folded and stemmed, and a code such as ERR-4012 is also a term as a whole. Chinese is indexed as single
characters and pairs, so a word matches inside any compound, however a segmenter would have cut the document. Only the
query is segmented, to tell its real words from the pairs that straddle two of them.
"""

import re
from collections import defaultdict
from hashlib import blake2b

from querylift.text.tokens import fold, regular_stem, tokenize
from querylift.text.wordlists import read_words

_CJK = "\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(r"[^\W_]+")
_JOINED = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[-_][a-z0-9]++)++")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[a-z]")
_CAPITALS = re.compile(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])")
_SEPARATORS = {code: " " for code in range(128) if not chr(code).isalnum()}
_STRADDLING_WEIGHT = 0.5
CHARACTER_BITS = 21


def term_key(term: str) -> int:
    """A term as 64 bits. A character or a pair is its code points, so that the indexer can make those in bulk."""
    if _RUN.fullmatch(term):
        return ord(term) if len(term) == 1 else ord(term[0]) << CHARACTER_BITS | ord(term[1])
    return int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=8).digest()) | 1 << 63


def split_document(text: str) -> tuple[list[str], list[str]]:
    """A document's words, not yet stemmed, and its runs of Chinese characters."""
    text = fold(text)
    if text.isascii():
        return text.translate(_SEPARATORS).split() + _whole_codes(text), []
    return _words(text), _RUN.findall(text)


def query_terms(query: str) -> dict[str, float]:
    """The terms of a query with their weights. A word counts once for each time that it is written."""
    capitals = set() if query.isupper() and " " in query else {word.lower() for word in _CAPITALS.findall(query)}
    text = fold(query)
    return _weigh(text, read_words("stopwords", package="querylift.search") - capitals) or _weigh(text, frozenset())


def codes(text: str) -> set[str]:
    """The words that mix letters and digits, spelt so that ERR-4012, err_4012 and ERR4012 are equal."""
    words = _words(fold(text))
    return {word for word in words if not word.isalpha() and _DIGIT.search(word) and _LETTER.search(word)}


def _weigh(text: str, stopwords: frozenset[str]) -> dict[str, float]:
    weights: defaultdict[str, float] = defaultdict(float)
    for word in _words(text):
        if word not in stopwords:
            weights[regular_stem(word)] += 1
    for run in _RUN.findall(text):
        inside: set[int] = set()
        ignored: set[int] = set()
        for token in tokenize(run):
            if token.text in stopwords:
                ignored.update(range(token.start, token.end))
            elif len(token.text) == 1:
                weights[token.text] += 1
            else:
                inside.update(range(token.start, token.end - 1))
        for at in range(len(run) - 1):
            if at in inside:
                weights[run[at : at + 2]] += 1
            elif not (at in ignored and at + 1 in ignored):
                weights[run[at : at + 2]] += _STRADDLING_WEIGHT
    return weights


def _words(text: str) -> list[str]:
    return _WORD.findall(_RUN.sub(" ", text)) + _whole_codes(text)


def _whole_codes(text: str) -> list[str]:
    if "-" not in text and "_" not in text:
        return []
    return [word.replace("-", "").replace("_", "") for word in _JOINED.findall(text) if _DIGIT.search(word)]
