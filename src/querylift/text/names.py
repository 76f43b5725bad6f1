"""Names of people, places, products and firms, as far as capitals and a dictionary can tell."""

import re
from functools import cache

from querylift.text.language import has_chinese, language
from querylift.text.recent import remembered
from querylift.text.tokens import Token, any_of, is_function_word, plain, stem
from querylift.text.wordlists import read_words

_LATIN_WORD = re.compile(r"(?<![A-Za-z0-9_'’])[A-Za-z]{2,}(?![A-Za-z0-9_]|['’]t)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n。！？：])[\s\"'“‘(*#-]*$")
_NAME_TAGS = frozenset(("nr", "ns", "nt", "nz", "nrt", "nrfg"))


@remembered
def names(text: str) -> list[Token]:
    """Well-known places, acronyms, words that a capital marks, and Latin words inside a Chinese sentence.

    A capital says nothing at the start of a sentence, or in a text that is all in capitals or in title case.
    """
    found = [Token(text[m.start() : m.end()], *m.span()) for m in _place_pattern().finditer(plain(text))]
    taken = {at for place in found for at in range(place.start, place.end)}
    words = list(_LATIN_WORD.finditer(text))
    chinese = language(text) == "zh"
    headline = len(words) > 2 and all(word[0][0].isupper() for word in words)
    shouted = len(words) > 2 and text.isupper()
    for word in words:
        spelling = word[0]
        if word.start() in taken or (is_function_word(spelling) and spelling not in ("IT", "US", "WHO")):
            continue
        opens_sentence = _SENTENCE_START.search(text, max(0, word.start() - 8), word.start())
        capitalised = spelling[0].isupper() and not headline and not opens_sentence
        if chinese or capitalised or (not spelling[1:].islower() and not shouted):
            found.append(Token(spelling, *word.span()))
    return sorted(found, key=lambda name: name.start)


@remembered
def likely_chinese_names(text: str) -> list[str]:
    """Words that the dictionary tags as names. It also tags many plain words so, which makes this only a hint."""
    if not has_chinese(text):
        return []
    import rjieba

    return [word for word, tag in rjieba.tag(plain(text)) if tag in _NAME_TAGS and len(word) > 1]


def is_chinese_noun(word: str) -> bool:
    import rjieba

    return any(tag.startswith(("n", "vn", "an", "t", "s")) for _, tag in rjieba.tag(word))


def is_chinese_modifier(word: str) -> bool:
    """Whether the dictionary has it as an adjective (新), a distinguisher (女, 副) or a direction (外)."""
    import rjieba

    return any(tag in ("a", "b", "f") for _, tag in rjieba.tag(word))


def has_name(text: str, name: str) -> bool:
    """Whether a text holds the name, in any case or inflection, hyphenated or not, or an acronym's words in full."""
    text, key = plain(text), plain(name)
    if not key.isascii() or " " in key:
        return key in text
    words = re.findall("[a-z]+", text)
    if stem(key) in map(stem, words) or key in map(str.__add__, words, words[1:]):
        return True
    initials = "".join(word[0] for word in words if word not in ("of", "and", "the", "for"))
    return name.isupper() and len(key) > 2 and (key in initials or key in "".join(word[0] for word in words))


@cache
def _place_pattern() -> re.Pattern[str]:
    return re.compile(any_of(read_words("places")))
