"""Chinese words that are typed with the same pinyin."""

from functools import cache, lru_cache
from random import Random

from querylift.text.tokens import is_function_word, tokenize
from querylift.text.wordlists import read_words

_MOST = 3


def sound_alikes(word: str, random: Random) -> list[str]:
    """What an input method might offer for the word: a well-known mix-up, or another word of the dictionary."""
    if known := _mix_ups().get(word):
        return [known]
    found = _dictionary_words(word) if len(word) == 2 and not is_function_word(word) else ()
    return random.sample(found, min(_MOST, len(found)))


@lru_cache(maxsize=50_000)
def _dictionary_words(word: str) -> tuple[str, ...]:
    from pypinyin import lazy_pinyin

    sounds = lazy_pinyin(word)
    first, second = (_common_characters().get(sound, "") for sound in (sounds[0], sounds[-1]))
    spellings = [one + word[1] for one in first] + [word[0] + other for other in second]
    # A spelling that the segmenter leaves whole is a word.
    return tuple(one.text for one in tokenize(" ".join(spellings)) if len(one.text) == 2 and one.text != word)


@cache
def _common_characters() -> dict[str, str]:
    """The characters of GB 2312's first level, by their usual pinyin, without numerals and negations."""
    from pypinyin import lazy_pinyin

    codes = (bytes((row, cell)) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    by_sound: dict[str, str] = {}
    for character in (code.decode("gb2312", "ignore") for code in codes):
        if character and character not in "零一二两三四五六七八九十百千万亿不没未无非别勿":
            sound = lazy_pinyin(character)[0]
            by_sound[sound] = by_sound.get(sound, "") + character
    return by_sound


@cache
def _mix_ups() -> dict[str, str]:
    return dict(pair.split(">") for pair in read_words("mix_ups", package="querylift.augment"))
