"""Where the words of a rewrite came from: the query, the history, or nowhere."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from querylift.text.codes import codes, has_code
from querylift.text.names import has_name, likely_chinese_names, names
from querylift.text.numbers import Number, numbers
from querylift.text.polarity import negations
from querylift.text.tokens import Token, blank, is_function_word, plain, tokenize
from querylift.text.vocabulary import Vocabulary, is_light_word
from querylift.text.window import Passage, recent_passages
from querylift.types import Turn

_LATIN_WORD = re.compile("[a-z]+")
_PLURAL_NAME = re.compile("[A-Z][a-z]+s")


class Invention(NamedTuple):
    """Something in a rewrite that nobody said."""

    kind: Literal["code", "number", "name", "word"]
    text: str


def unsupported_content(query: str, candidate: str, history: Sequence[Turn] = ()) -> list[str]:
    """The codes, numbers, names and content words of a candidate that are in neither the query nor the recent history.

    Another inflection, case or spelling of a number is not new, nor are function words and light words ("get", 具体).
    """
    return [invention.text for invention in inventions(query, candidate, recent_passages(history))]


def inventions(query: str, candidate: str, passages: Sequence[Passage]) -> list[Invention]:
    """`unsupported_content`, with the kind of each piece: codes first, then numbers, then names and words."""
    asked = plain(query)
    said = Vocabulary("\n".join([asked, *(passage.text for passage in passages)]))
    found = [Invention("code", code.text) for code in codes(candidate) if not has_code(said.text, code.text)]
    found += [Invention("number", number.text) for number in numbers(candidate) if not _has_number(said, number)]

    rest = blank(plain(candidate), fact_spans(candidate))
    named = {at for name in names(candidate) for at in range(name.start, name.end)}
    words = [t for t in tokenize(rest) if not (is_function_word if t.start in named else is_light_word)(t.text)]
    new = [token for token in said.lacks(words, plain(candidate), asked) if not is_respelled(token.text, asked, rest)]
    for token in join_neighbours(new, candidate):
        if token.start in named and has_name(asked, token.text):
            continue
        is_name = token.start in named or likely_chinese_names(token.text)
        found.append(Invention("name" if is_name else "word", token.text))
    # A name has no other inflection: Teams is not the "team" that somebody mentioned.
    plurals = (
        t for t in words if t.start in named and t not in new and _PLURAL_NAME.fullmatch(candidate, t.start, t.end)
    )
    return found + [Invention("name", candidate[t.start : t.end]) for t in plurals if t.text not in said.text]


def fact_spans(text: str) -> list[tuple[int, int]]:
    """Where the codes, numbers and negations are. They are compared by their meaning, not as words."""
    facts: list[Token | Number] = [*codes(text), *numbers(text), *negations(text)]
    return [(fact.start, fact.end) for fact in facts]


def is_respelled(word: str, source: str, target: str) -> bool:
    """Whether a word of `target` stands for one of `source` but for two letters swapped, or a letter doubled.

    Any other slip may well be another word: contact and contract, internet and intranet.
    """
    if not (3 < len(word) < 30 and word.isascii() and word.isalpha()):
        return False
    slips = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1)}
    slips |= {word[:at] + word[at] + word[at:] for at in range(1, len(word))}
    slips |= {word[:at] + word[at + 1 :] for at in range(1, len(word)) if word[at] == word[at - 1]}
    return not slips.isdisjoint(set(_LATIN_WORD.findall(source)) - set(_LATIN_WORD.findall(target)))


def join_neighbours(tokens: Sequence[Token], text: str) -> list[Token]:
    """Tokens that touch as one, spelled as in `text`: the dictionary cuts a Chinese word that it lacks to pieces."""
    spans: list[tuple[int, int]] = []
    for token in tokens:
        start = spans.pop()[0] if spans and spans[-1][1] == token.start else token.start
        spans.append((start, token.end))
    return [Token(text[start:end], start, end) for start, end in spans]


def _has_number(said: Vocabulary, number: Number) -> bool:
    if number.loose and not number.unit:
        return True
    same = said.numbers_like(number)
    if same:
        return not number.unit or any(other.unit in ("", number.unit) for other in same)
    # "iPhone 15" may come from iPhone15, and "a day" from "daily".
    in_code = rf"{re.escape(number.value)}(?<=[a-z]{re.escape(number.value)})(?![0-9])"
    return (number.loose and number.value == "1") or re.search(in_code, said.text) is not None
