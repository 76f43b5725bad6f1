"""Rewrites that keep every word and still turn the question round: a moved negation, or two things swapped."""

import re
from collections.abc import Sequence
from itertools import islice

from querylift.text.language import has_chinese
from querylift.text.polarity import negations
from querylift.text.recent import remembered
from querylift.text.tokens import Token, is_function_word, plain, stems, tokenize
from querylift.text.window import Passage

_ONLY_A_NEW_VALUE = re.compile(
    r"(?:(?:and )?(?:what|how) about|and(?! (?:wh|how|is|do|can|if)))\b.{1,30}|[^,]{1,10}呢\W*"
)
_DIRECTED = frozenset(
    ("to", "into", "than", "before", "after", "到", "至", "比", "转", "换", "飞", "换成", "改成", "转成", "转到")
)
_LEFT = re.compile(r"(?:[a-z]+ |\w)$")
_RIGHT = re.compile(r" ?([a-z]+|\w)")
_CLAUSE_END = re.compile("[,.;!?。]")


def added_negation(query: str, candidate: str, passages: Sequence[Passage]) -> str | None:
    """A negation that the candidate puts where nobody said one."""
    asked, written = plain(query), plain(candidate)
    its_negations = negations(written)
    only_moved = len(its_negations) <= len(negations(asked))
    for negation in its_negations[:20]:
        target = _negated(written, negation)
        if only_moved:
            supported = target not in asked or _negates(asked, target, 2) or _has_phrase(asked, written, negation)
        elif target in asked and target in written[negation.start : negation.end + len(target) + 1]:
            supported = _negates(asked, target, 2)
        else:
            said = (asked, *(passage.text for passage in passages))
            supported = _was_refused(passages) or any(
                _has_phrase(text, written, negation) or _negates(text, target, 5) for text in said
            )
        if target and not supported:
            return f"added the negation {candidate[negation.start : negation.end]!r}"
    return None


def lost_negation(query: str, candidate: str, passages: Sequence[Passage]) -> str | None:
    """A negation cut from between its neighbours, or from the question that the query gives a new value."""
    asked, written = plain(query), plain(candidate)
    for negation in negations(asked)[:20]:
        cut = negation.end if negation.text.isascii() else negation.start + 1
        left, right = _LEFT.search(asked[max(0, negation.start - 20) : negation.start]), _RIGHT.match(asked, cut)
        if (
            left
            and right
            and left[0] + right[1] in written
            and left[0] + right[1] not in asked
            and not _negates(written, right[1], 2)
        ):
            return f"lost the negation {negation.text!r}"
    if negations(written) or not _ONLY_A_NEW_VALUE.fullmatch(asked):
        return None
    question = next((passage.text for passage in passages if passage.role == "user"), "")
    for negation in negations(question[:300]):
        rest = stems(_CLAUSE_END.split(question[negation.end : negation.end + 60])[0])
        if rest and rest <= stems(written) and rest.isdisjoint(stems(asked)):
            return f"lost the negation {negation.text!r} of the question before"
    return None


def swapped_roles(before: str, after: str) -> str | None:
    """Two things that changed places around a word of direction: "PDF to Word" and "Word to PDF", 北京到上海."""
    old = _directions(before)
    new = _directions(after) if old else []
    for first, second in old:
        if (second, first) in new and (first, second) not in new:
            return f"swapped {first!r} and {second!r}"
    return None


@remembered
def _directions(text: str) -> list[tuple[str, str]]:
    words = [t.text for t in tokenize(plain(text)) if t.text in _DIRECTED or not is_function_word(t.text)]
    return [(left, right) for left, link, right in zip(words, words[1:], words[2:], strict=False) if link in _DIRECTED]


def _negated(text: str, negation: Token) -> str:
    """How the words under a negation begin: two Chinese characters, or the first letters of a content word."""
    after = _CLAUSE_END.split(text[negation.end : negation.end + 40])[0]
    if has_chinese(negation.text):
        return (negation.text[1:].removeprefix("有") + after).strip()[:2]
    return next((token.text[:4] for token in tokenize(after) if not is_function_word(token.text)), "")


def _was_refused(passages: Sequence[Passage]) -> bool:
    """After a plain no from the assistant, "why?" rightly becomes "why not"."""
    return any(passage.role == "assistant" and negations(passage.text[:4] + " …") for passage in passages[:1])


def _has_phrase(text: str, written: str, negation: Token) -> bool:
    """Whether a text has the negation beside the same neighbour, on either side."""
    reach = 1 if has_chinese(negation.text) else 4
    start, end = negation.start, negation.end
    return written[start : end + reach] in text or (start > reach and written[start - 2 * reach : end] in text)


def _negates(text: str, target: str, words: int) -> bool:
    """Whether a negation stands within about so many words before the target."""
    reach = words if has_chinese(target) else 10 * words
    places = (match.start() for match in islice(re.finditer(re.escape(target), text), 5))
    return any(
        negation.start <= min(at, reach)
        for at in places
        for negation in negations(text[max(0, at - reach) : at + reach])
    )
