"""What a rewrite must keep of the user's words, and what it may leave out: fillers, pointers, values taken back."""

import re
from collections.abc import Sequence
from functools import cache

from querylift.text.codes import codes
from querylift.text.language import has_chinese
from querylift.text.names import is_chinese_noun, names
from querylift.text.numbers import Number, numbers
from querylift.text.polarity import negations
from querylift.text.provenance import is_respelled, join_neighbours
from querylift.text.tokens import Token, content_words, plain, stem, tokenize
from querylift.text.vocabulary import Vocabulary, is_light_word
from querylift.text.window import Passage
from querylift.text.wordlists import read_sections

_CHINESE_ENDINGS = "子儿掉完好上下出去来"
_Span = tuple[int, int]
_LIST_MARKER = re.compile(r"(?<![\w.])([1-9])(?:[.)] |、)")


def essence(query: str, candidate: str, passages: Sequence[Passage]) -> str:
    """The query with spaces in place of what this candidate may leave out.

    A pointer ("the second one", 这个软件, a bare 2 after a numbered list) may go only if something came in its place.
    A description ("the injection") may go only for words of the assistant's, and only if it is not all that was asked.
    """
    asked = plain(query)
    core = _blank(query, _spans(asked, "fillers") + _spans(asked, "rejected"))
    added = _stems(candidate) - _stems(query)
    if not (added and passages):
        return core
    listed = {digit for passage in passages[:4] for digit in _LIST_MARKER.findall(passage.text)}
    pointers = _spans(asked, "pointers") + [(n.start, n.end) for n in numbers(asked) if n.text in listed]
    # The noun after a Chinese pointer is part of it, and no pattern can tell where that noun ends.
    ends = {end for _, end in pointers}
    nouns = [t for t in tokenize(asked) if t.start in ends and has_chinese(t.text) and is_chinese_noun(t.text)]
    core = _blank(core, pointers + [(noun.start, noun.end) for noun in nouns])

    facts = {at for fact in (*_facts(query), *names(query)) for at in range(fact.start, fact.end)}
    described = _blank(core, [span for span in _spans(asked, "descriptions") if facts.isdisjoint(range(*span))])
    users = Vocabulary("\n".join(passage.text for passage in passages if passage.role == "user"))
    is_named = described != core and any(not users.has_word(w) and not is_light_word(w) for w in content_words(candidate) if stem(w) in added)
    return described if is_named and _stems(described) & _stems(candidate) else core


def dropped_words(core: str, candidate: str) -> list[str]:
    """The content words of a query's `essence` that the candidate lacks, but for numbers, codes and negations."""
    asked, written = plain(core), plain(candidate)
    facts = {at for fact in _facts(core) for at in range(fact.start, fact.end)}
    words = [
        token
        for token in tokenize(asked)
        if not is_light_word(token.text) and not facts.issuperset(range(token.start, token.end))
    ]
    lacking = Vocabulary(written).lacks(words, asked, written + _CHINESE_ENDINGS)
    lost = [token for token in join_neighbours(lacking, asked) if not is_respelled(token.text, written, asked)]
    if len(lacking) < len(words):
        # A verb of one character comes and goes with the wording around it: 试过了, 加了.
        lost = [token for token in lost if token.text.isascii() or len(token.text) > 1 or is_chinese_noun(token.text)]
    return [core[token.start : token.end] for token in lost]


def repeats_a_question(query: str, candidate: str, passages: Sequence[Passage]) -> bool:
    """Whether the candidate is one of the user's last questions again, with nothing of what the query adds."""
    questions = [passage.text for passage in passages if passage.role == "user"][:3]
    words = content_words(candidate)
    if not any(len(question) < 2 * len(candidate) and content_words(question) == words for question in questions):
        return False
    return not _stems(candidate).issuperset(_stems(essence(query, candidate, ())))


def _stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))


def _facts(text: str) -> list[Token | Number]:
    return [*codes(text), *numbers(text), *negations(text)]


def _blank(text: str, spans: Sequence[_Span]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _spans(text: str, heading: str) -> list[_Span]:
    return [match.span() for pattern in _patterns(heading) for match in pattern.finditer(text)]


@cache
def _patterns(heading: str) -> list[re.Pattern[str]]:
    return [re.compile(line) for line in read_sections("asides")[heading]]
