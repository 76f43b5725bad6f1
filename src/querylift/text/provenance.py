"""Where the words of a rewrite came from: the query, the history, or nowhere."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from querylift.text.codes import codes, has_code
from querylift.text.names import has_name, likely_chinese_names, names
from querylift.text.numbers import Number, numbers
from querylift.text.tokens import Token, is_function_word, plain, tokenize
from querylift.text.vocabulary import Vocabulary, is_light_word
from querylift.text.window import Passage, recent_passages
from querylift.types import Turn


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
    asked, flat = plain(query), plain(candidate)
    said = Vocabulary("\n".join([asked, *(passage.text for passage in passages)]))
    its_codes, its_numbers = codes(candidate), numbers(candidate)
    found = [Invention("code", code.text) for code in its_codes if not has_code(said.text, code.text)]
    found += [Invention("number", number.text) for number in its_numbers if not _has_number(said, number)]

    judged = {at for fact in (*its_codes, *its_numbers) for at in range(fact.start, fact.end)}
    named = {at for name in names(candidate) for at in range(name.start, name.end)}
    words = [
        token
        for token in tokenize(flat)
        if not judged.issuperset(range(token.start, token.end))
        and not (is_function_word(token.text) if token.start in named else is_light_word(token.text))
    ]
    new = [token for token in said.lacks(words, flat, asked) if not is_respelled(token.text, asked, flat)]
    for token in join_neighbours(new, candidate):
        if token.start in named and has_name(said.text, token.text):
            continue
        is_name = token.start in named or likely_chinese_names(token.text)
        found.append(Invention("name" if is_name else "word", token.text))
    return found


def is_respelled(word: str, source: str, target: str) -> bool:
    """Whether a word of `target` stands for a word of `source` that is one slip of the keyboard away from it."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return False
    shortened = {word[:at] + word[at + 1 :] for at in range(len(word))}
    for other in re.findall("[a-z]{4,}", source):
        if other[0] != word[0] or max(len(other), len(word)) < 5 or abs(len(other) - len(word)) > 1:
            continue
        other_shortened = {other[:at] + other[at + 1 :] for at in range(len(other))}
        swapped = sorted(other) == sorted(word) and bool(shortened & other_shortened)
        # One wrong letter in a short word often makes another word: lease and leave.
        mistyped = len(word) > 7 and bool(shortened & other_shortened)
        if (other in shortened or word in other_shortened or swapped or mistyped) and other not in target.split():
            return True
    return False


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
