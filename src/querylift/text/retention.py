"""What a rewrite must keep of the user's words, and what it may leave out: fillers, pointers, values taken back."""

import re
from collections.abc import Sequence
from functools import cache

from querylift.text.corrections import correction_asides
from querylift.text.language import has_chinese
from querylift.text.names import is_chinese_modifier, is_chinese_noun, names
from querylift.text.numbers import numbers
from querylift.text.polarity import negations
from querylift.text.provenance import fact_spans, is_respelled, join_neighbours
from querylift.text.tokens import blank, content_words, plain, stem, stems, tokenize
from querylift.text.vocabulary import Vocabulary, is_light_word
from querylift.text.window import Passage
from querylift.text.wordlists import read_sections

_ROOT_AND_ENDING = re.compile("(.)[子儿掉完好上下进出过去来]{1,2}")
_WORD = re.compile(r"\w+")
_Span = tuple[int, int]
_LIST_MARKER = re.compile(r"(?<![\w.])([1-9])(?:[.)] |、)")


def essence(query: str, candidate: str, passages: Sequence[Passage]) -> str:
    """The query with spaces in place of what this candidate may leave out.

    A pointer ("the second one", 这个软件, a bare 2 after a numbered list) may go only if something came in its place.
    A description ("the injection") may go only for words of the assistant's, and only if it is not all that was asked.
    """
    asked = plain(query)
    written = stems(candidate)

    def gone(heading: str) -> list[_Span]:
        # "not contractors" corrects only if the contractors are gone. While they stay, so must the "not".
        spans = _spans(asked, heading)
        return [(a, b) for a, b in spans if not (negations(asked[a:b]) and set() < stems(asked[a:b]) <= written)]

    core = blank(query, _spans(asked, "fillers") + gone("rejected"))
    added = written - stems(query)
    if not (added and passages):
        return core
    listed = {digit for passage in passages[:4] for digit in _LIST_MARKER.findall(passage.text)}
    pointers = gone("pointers") + [(n.start, n.end) for n in numbers(asked) if n.text in listed]
    # The noun after a Chinese pointer is part of it, and no pattern can tell where that noun ends.
    ends = {end for _, end in pointers}
    nouns = [t for t in tokenize(asked) if t.start in ends and has_chinese(t.text) and is_chinese_noun(t.text)]
    core = blank(core, pointers + [(noun.start, noun.end) for noun in nouns])
    core = blank(core, correction_asides(query, candidate, passages))

    kept = [*fact_spans(query), *((name.start, name.end) for name in names(query))]
    descriptions = [
        (a, b) for a, b in _spans(asked, "descriptions") if not any(a < end and start < b for start, end in kept)
    ]
    if not descriptions or written.isdisjoint(stems(blank(core, descriptions))):
        return core
    users = Vocabulary("\n".join(passage.text for passage in passages if passage.role == "user"))
    new_words = (word for word in content_words(candidate) if stem(word) in added and not is_light_word(word))
    return core if all(map(users.has_word, new_words)) else blank(core, descriptions)


def dropped_words(core: str, candidate: str) -> list[str]:
    """The content words of a query's `essence` that the candidate lacks, but for numbers, codes and negations."""
    asked, written = blank(plain(core), fact_spans(core)), plain(candidate)
    words = [token for token in tokenize(asked) if not is_light_word(token.text)]
    lacking = [t for t in Vocabulary(written).lacks(words, asked) if not _has_root(written, t.text)]
    lost = [token for token in join_neighbours(lacking, asked) if not is_respelled(token.text, written, asked)]
    if len(lacking) < len(words):
        starts = {word.start for word in words if word not in lacking}
        lost = [token for token in lost if _matters(token.text, written, before_a_word=token.end in starts)]
    return [core[token.start : token.end] for token in lost]


def repeats_a_turn(query: str, candidate: str, passages: Sequence[Passage]) -> bool:
    """Whether the candidate is a recent turn again, word for word, and not the query in other words."""
    words = _WORD.findall(plain(candidate))
    for passage in passages[:6]:
        if len(passage.text) < 2 * len(candidate) and _WORD.findall(passage.text) == words:
            own = stems(essence(query, candidate, ()))
            return passage.role != "user" or not own or not own <= stems(candidate)
    return False


def _matters(word: str, written: str, *, before_a_word: bool) -> bool:
    """Whether the loss of a word changes the question, when the query's other words are kept."""
    if word.isascii() or is_chinese_noun(word):
        return True
    if len(word) == 1:
        # A verb comes and goes with the wording around it (试过了, 加了), but the 女 of 女员工 narrows the next word.
        return before_a_word and is_chinese_modifier(word)
    # A verb may open up around what is restored: 签合同 as 签劳动合同, 转给 as 转让给.
    return re.search(f"{re.escape(word[0])}\\w{{1,3}}{re.escape(word[1:])}", written) is None


def _has_root(text: str, word: str) -> bool:
    """柜子 survives in 储物柜, and 清掉 in 清除."""
    parts = _ROOT_AND_ENDING.fullmatch(word)
    return parts is not None and parts[1] in text


def _spans(text: str, heading: str) -> list[_Span]:
    return [match.span() for pattern in _patterns(heading) for match in pattern.finditer(text)]


@cache
def _patterns(heading: str) -> list[re.Pattern[str]]:
    return [re.compile(line) for line in read_sections("asides")[heading]]
