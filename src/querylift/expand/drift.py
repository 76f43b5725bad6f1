"""Whether a text that an LLM wrote still asks what the question asks."""

from collections.abc import Sequence

from querylift.expand.queries import acronyms
from querylift.text.codes import codes, has_code
from querylift.text.facts import changed_unit, missing_numbers
from querylift.text.formatting import format_failure
from querylift.text.language import has_chinese, language
from querylift.text.names import has_name, names
from querylift.text.polarity import implied_negations, negations, opposites
from querylift.text.tokens import content_words, plain
from querylift.text.vocabulary import Vocabulary, is_light_word

_ALWAYS_SHORT_ENOUGH = 200


def malformed(question: str, text: str) -> str | None:
    """Why a text is no search query at all, or None."""
    if len(text) > max(_ALWAYS_SHORT_ENOUGH, 4 * len(question)):
        return "is too long for a query"
    return format_failure(text, question)


def invention(question: str, text: str) -> str | None:
    """A number or code that the user never gave, or a unit that was changed."""
    for number in missing_numbers(text, question):
        if not number.loose:
            return f"invents the number {number.text!r}"
    for code in codes(text):
        if not has_code(question, code.text):
            return f"invents the code {code.text!r}"
    return changed_unit(question, text)


def lost_code(question: str, text: str) -> str | None:
    return next((f"loses the code {code.text!r}" for code in codes(question) if not has_code(text, code.text)), None)


def reversal(question: str, text: str) -> str | None:
    """An opposite, another name in a name's place, or the same words with a negation added or taken away."""
    for old, new in opposites(question, text):
        return f"changes {old!r} to {new!r}"
    # An acronym may give way to its name in full, and a lower-case English word amid Chinese to a synonym.
    gone = [name for name in _names_lacking(question, text) if not (name.isupper() or name.islower())]
    came = [name for name in _names_lacking(text, question) if not name.islower()]
    if gone and came:
        return f"changes {gone[0]!r} to {came[0]!r}"
    if (negations(question) and not _negates(text)) or (negations(text) and not _negates(question)):
        asked = Vocabulary(plain(question))
        if all(asked.has_word(word) for word in _topic_words(text) if not _negates(word)):
            return "changes a negation"
    return None


def shares_topic(text: str, other: str) -> bool:
    """Whether two texts have a content word in common, in any inflection or spelled out, or two Chinese characters."""
    known = Vocabulary(plain(other))
    words = _topic_words(text)
    if any(known.has_word(word) for word in words if len(word) > 1 and not word.isdigit()):
        return True
    if any(has_name(one, acronym) for one, two in ((text, other), (other, text)) for acronym in acronyms(two)):
        return True
    return len(_shared_characters(text, other)) >= min(2, len(_characters(other)) or 2)


def off_topic(question: str, text: str, accepted: Sequence[str] = ()) -> bool:
    """Whether a text has nothing in common with the question, or with the variants `accepted` for it.

    One or two words may all be synonyms, so they get the benefit of the doubt, unless the question has a name or
    another language. Longer rewordings nearly always keep a word. A question of acronyms alone has none to keep.
    """
    if any(shares_topic(text, other) for other in (question, *accepted)):
        return False
    words, jargon = _topic_words(text), {acronym.lower() for acronym in acronyms(question)}
    if not words or language(text) != language(question):
        return True
    if all(word in jargon for word in _topic_words(question) if not word.isdigit()):
        return False
    if any(name.text.lower() not in jargon for name in names(question)):
        return True
    return len(words) > 2 or (len(_characters(text)) > 2 and not _shared_characters(text, question))


def _topic_words(text: str) -> list[str]:
    words = content_words(text)
    return [word for word in words if not is_light_word(word)] or words


def _characters(text: str) -> set[str]:
    return {character for word in _topic_words(text) for character in plain(word) if has_chinese(character)}


def _shared_characters(text: str, other: str) -> set[str]:
    return _characters(text) & _characters(other)


def _names_lacking(text: str, other: str) -> list[str]:
    return [name.text for name in names(text) if not has_name(other, name.text)]


def _negates(text: str) -> bool:
    return bool(negations(text) or implied_negations(text))
