"""The words around a correction's new value: "the form says welding", 我看串行了. No list could hold them all."""

import re
from collections.abc import Sequence

from querylift.text.names import names
from querylift.text.polarity import negations
from querylift.text.provenance import fact_spans
from querylift.text.questions import is_question
from querylift.text.tokens import plain, stems
from querylift.text.window import Passage

_CLAUSE = re.compile(r"(?:[^,.;!?。—]|(?<=\d)[,.](?=\d))+")
# A clause with a speaker or a verb is a remark. A bare phrase, such as "on probation", is a further condition.
_REMARK = re.compile(r"\b(?:i|we|they|it|that|my|is|are|was|to be|wrong)\b|'s\b|[我了错是]")
_LEAD_IN = re.compile(
    r".*?(?:(?:\b(?:is|are|was|were|says?|said|shows?)|'s|'re|'m) (?:[a-z]+ing (?=from|to|on))?|[是改])"
)
_TRAILER = re.compile(r" (?:(?:that|who)(?:'s| is| are)|not) .*")


def correction_asides(query: str, candidate: str, passages: Sequence[Passage]) -> list[tuple[int, int]]:
    """What may be left out when the query only states a value, and the candidate puts it in place of an old one."""
    asked, written = plain(query), stems(candidate)
    questions = [stems(passage.text[:300]) for passage in passages if passage.role == "user"][:4]
    value = (stems(asked) & written).difference(*questions[:1])
    if is_question(asked) or not value or not _replaces_a_value(written, value, questions):
        return []
    stale = set().union(*questions, stems(passages[0].text[:300])) - written
    facts = [*fact_spans(query), *((name.start, name.end) for name in names(query))]

    def may_go(start: int, end: int) -> bool:
        part = stems(asked[start:end])
        has_new_fact = any(start <= a < end and not stems(asked[a:b]) <= stale for a, b in facts)
        return part.isdisjoint(value) and not has_new_fact

    spans = []
    for clause in _CLAUSE.finditer(asked):
        if may_go(*clause.span()):
            if _REMARK.search(clause[0]) or stems(clause[0]) & stale:
                spans.append(clause.span())
            continue
        for part in (_LEAD_IN.match(asked, *clause.span()), _TRAILER.search(asked, *clause.span())):
            # Beside the value, a negation is safe to drop only together with the old value that it denies.
            if part and may_go(*part.span()) and (stems(part[0]) & stale or not negations(part[0])):
                spans.append(part.span())
    return spans


def _replaces_a_value(written: set[str], value: set[str], questions: Sequence[set[str]]) -> bool:
    """Whether the candidate is a recent question again, less a word or two."""
    restored = written - value
    source = max(questions, key=lambda question: len(question & restored), default=set())
    return bool(source - written) and 2 * len(source & restored) >= max(len(source), 1)
