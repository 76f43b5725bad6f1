"""The checks that need no model. Each gives what is wrong with a reply, or None."""

import re
from collections.abc import Sequence

from querylift.llm.replies import sameness
from querylift.text.facts import lost_fact, missing_numbers
from querylift.text.numbers import numbers
from querylift.text.overlap import rouge_l
from querylift.text.polarity import negations
from querylift.text.tokens import blank, plain, stems

_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SHORT_ANSWER = 200
_LONGEST_COMPARED = 4_000
_LEAST_SHARED = 0.6


def missing_ids(expected: Sequence[str], found: Sequence[str]) -> str | None:
    """One of the expected ids is enough, as in hit rate."""
    if set(expected) & set(found):
        return None
    return f"expected {' or '.join(expected)}, got {', '.join(found[:10]) or 'no ids'}"


def missing_keywords(keywords: Sequence[str], text: str) -> str | None:
    """Every keyword is needed. Case, width and spacing do not count, but 15 is not in 150, nor "cat" in "category"."""
    flat = _flat(text)
    missing = [keyword for keyword in keywords if not re.search(_keyword_pattern(keyword), flat)]
    return f"lacks {', '.join(map(repr, missing))}" if missing else None


def disagreement(original: str, answer: str) -> str | None:
    """How an answer differs from the original's: in a fact, or in most of its words."""
    if sameness(original) == sameness(answer):
        return None
    original, answer = original[:_LONGEST_COMPARED], answer[:_LONGEST_COMPARED]
    theirs, ours = _terms(original), _terms(answer)
    shared = len(theirs & ours) / min(len(theirs), len(ours)) if theirs and ours else rouge_l(answer, original)
    if shared < _LEAST_SHARED:
        return f"shares {shared:.0%} of its words with the original's answer"
    fact = _changed_fact(original, answer)
    return fact and f"{fact}, against the original's answer"


def _terms(text: str) -> set[str]:
    """Content words, with numbers by their value, so that 十五天 is 15天."""
    found = numbers(text)
    return stems(blank(text, ((number.start, number.end) for number in found))) | {number.value for number in found}


def _changed_fact(original: str, answer: str) -> str | None:
    if max(len(original), len(answer)) <= _SHORT_ANSWER:
        added = [] if negations(original) else negations(answer)
        return lost_fact(original, answer) or (f"added the negation {added[0].text!r}" if added else None)
    # Two long answers that agree still differ in their asides, so only a number put in another's place counts.
    lost = [number for number in missing_numbers(original, answer) if number.unit and not number.loose]
    came = {number.unit: number for number in missing_numbers(answer, original) if not number.loose}
    return next((f"changed {old.text!r} to {came[old.unit].text!r}" for old in lost if old.unit in came), None)


def _flat(text: str) -> str:
    return _THOUSANDS_COMMA.sub("", plain(text)).replace("**", "")


def _keyword_pattern(keyword: str) -> str:
    letters = "".join(_flat(keyword).split())
    before = r"(?<!\d)(?<!\d\.)" if letters[:1].isdigit() else "(?<![a-z])" if re.match("[a-z]", letters) else ""
    after = r"(?!\.?\d)" if letters[-1:].isdigit() else ""
    after = "(?:e?s|e?d|ing)?(?![a-z])" if re.search("[a-z]$", letters) else after
    return before + r"\s*".join(map(re.escape, letters)) + after
