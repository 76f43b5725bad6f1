"""One slip at a time: a wrong pick from a pinyin input method, or a finger on the wrong key."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from querylift.augment.streams import in_turns
from querylift.augment.surface.sentence import Sentence
from querylift.augment.surface.sounds import sound_alikes
from querylift.text.language import has_chinese
from querylift.text.tokens import Token, is_function_word

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEYS = {key: row[max(0, at - 1) : at + 2].replace(key, "") for row in _KEY_ROWS for at, key in enumerate(row)}
_MOST_WORDS = 8
_DOUBLED_SHARE = 0.3


def homophones(sentence: Sentence, random: Random) -> Iterator[str]:
    words = [word for word in sentence.open_words if has_chinese(word.text)]
    return _slipped(sentence, words, sound_alikes, random)


def typos(sentence: Sentence, random: Random) -> Iterator[str]:
    if sentence.language == "zh":
        # An input method hides slipped keys. What gets through is a character typed twice, and that seldom.
        words = [word for word in sentence.open_words if has_chinese(word.text) and len(word.text) > 1]
        chosen = [random.choice(words)] if words and random.random() < _DOUBLED_SHARE else []
        return _slipped(sentence, chosen, lambda word, _: [word + word[-1]], random)
    words = [word for word in sentence.open_words if word.text.isascii() and len(word.text) > 3]
    return _slipped(sentence, [w for w in words if not is_function_word(w.text)] or words, _mistyped, random)


def _slipped(
    sentence: Sentence, words: Sequence[Token], respell: Callable[[str, Random], Sequence[str]], random: Random
) -> Iterator[str]:
    def in_place(word: Token) -> Iterator[str]:
        for spelling in respell(word.text, random):
            yield sentence.text[: word.start] + spelling + sentence.text[word.end :]

    # A slip in a word that a search depends on tells more than one in 的.
    chosen = sorted(random.sample(words, min(_MOST_WORDS, len(words))), key=lambda word: is_function_word(word.text))
    return in_turns(map(in_place, chosen))


def _mistyped(word: str, random: Random) -> list[str]:
    """Letters swapped, lost or doubled, and the next key hit. The start stays, since it may be un- or dis-."""
    at = random.randrange(min(3, len(word) - 2), len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    near = random.choice(_NEXT_KEYS[letter.lower()])
    slips = [after[0] + letter + after[1:], letter * 2 + after, (near.upper() if letter.isupper() else near) + after]
    if len(word) > 5:
        slips.append(after)
    return [before + slip for slip in random.sample(slips, len(slips))]
