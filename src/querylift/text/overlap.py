"""How much wording two texts share: BLEU and ROUGE-L, from 0 to 1. Neither measures meaning."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from querylift.text.language import HAN, has_chinese
from querylift.text.tokens import fold

# What sacreBLEU's "zh" tokenizer sets apart, in effect: Chinese, and general punctuation and symbols too.
_WIDE = (
    "\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef"
)
_SYMBOLS = re.escape('!"#$%&()*+/:;<=>?@[\\]^_`{|}~')
_APART_IN_ENGLISH = re.compile(f"([{_SYMBOLS}])")
_APART_IN_CHINESE = re.compile(f"([{_SYMBOLS}{_WIDE}])")
_STOP_AFTER_WORD = re.compile(r"([^0-9])([.,])")
_STOP_BEFORE_WORD = re.compile(r"([.,])([^0-9])")
_DASH_AFTER_DIGIT = re.compile(r"(?<=[0-9])-")
_MARKUP = (("<skipped>", ""), ("-\n", ""), ("\n", " "), ("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_ROUGE_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")


def bleu(candidate: str, reference: str) -> float:
    """Sentence BLEU (Papineni et al. 2002), equal to sacreBLEU's `sentence_bleu` divided by 100.

    That is: case kept, exponential smoothing and effective order, with the "zh" tokenizer
    if either text has Chinese in it, and "13a" otherwise.
    """
    chinese = has_chinese(candidate) or has_chinese(reference)
    ours, theirs = _bleu_units(candidate, chinese), _bleu_units(reference, chinese)
    if not ours:
        return 0.0
    orders = min(4, len(ours))
    log_precision, misses = 0.0, 0
    for order in range(1, orders + 1):
        shared = 0 if misses else _shared_ngrams(ours, theirs, order)
        if not shared:
            if order == 1:
                return 0.0
            misses += 1
        log_precision += math.log((shared or 0.5**misses) / (len(ours) - order + 1))
    return math.exp(min(0.0, 1 - len(theirs) / len(ours)) + log_precision / orders)


def rouge_l(candidate: str, reference: str) -> float:
    """ROUGE-L F1 (Lin 2004) over Chinese characters and other words, ignoring case, width and punctuation."""
    ours, theirs = _ROUGE_UNIT.findall(fold(candidate)), _ROUGE_UNIT.findall(fold(reference))
    if not ours or not theirs:
        return float(bool(candidate.strip()) and candidate.split() == reference.split())
    return 2 * _common_subsequence_length(ours, theirs) / (len(ours) + len(theirs))


def _bleu_units(text: str, chinese: bool) -> list[str]:
    if chinese:
        text = " ".join(_APART_IN_CHINESE.split(text.strip()))
    else:
        text = text.rstrip()
        for markup, meaning in _MARKUP:
            text = text.replace(markup, meaning)
        text = " ".join(_APART_IN_ENGLISH.split(f" {text} "))
    if "." in text or "," in text:
        text = _STOP_BEFORE_WORD.sub(r" \1 \2", _STOP_AFTER_WORD.sub(r"\1 \2 ", text))
    if "-" in text:
        text = _DASH_AFTER_DIGIT.sub(" - ", text)
    return text.split()


def _shared_ngrams(ours: Sequence[str], theirs: Sequence[str], order: int) -> int:
    our_grams = list(zip(*(ours[skip:] for skip in range(order)), strict=False))
    their_grams = zip(*(theirs[skip:] for skip in range(order)), strict=False)
    distinct = set(our_grams)
    if len(distinct) == len(our_grams):
        return len(distinct.intersection(their_grams))
    return (Counter(our_grams) & Counter(their_grams)).total()


def _common_subsequence_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """Bit-parallel (Hyyrö 2004): one integer holds a whole row of the usual table."""
    places: dict[str, int] = {}
    for place, unit in enumerate(theirs):
        places[unit] = places.get(unit, 0) | 1 << place
    row = full = (1 << len(theirs)) - 1
    for unit in ours:
        matched = row & places.get(unit, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(theirs) - row.bit_count()
