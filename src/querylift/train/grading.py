"""How close a reading comes to its label."""

from querylift.text.tokens import content_words, stem

# A reading that differs from the label in this share of its content is often as good, and gets half marks.
_NEAR = 0.25


def grade(reading: str, rewrite: str) -> float:
    """1 for the label's content in any order, 0.5 for a little more or a little less of it, and 0 otherwise."""
    found, wanted = _content(reading), _content(rewrite)
    if found == wanted:
        return 1.0
    is_near = (found < wanted or found > wanted) and len(found ^ wanted) <= _NEAR * len(found | wanted)
    return 0.5 * is_near


def _content(text: str) -> set[str]:
    """Chinese goes by characters, since the same words are cut differently in another sentence."""
    return {atom for word in content_words(text) for atom in ([stem(word)] if word.isascii() else word)}
