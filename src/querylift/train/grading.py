"""How close a reading comes to its label."""

from querylift.text.tokens import content_words, stem
from querylift.train.dialogues import Example

# A reading that differs from the label in this share of its content is often as good, and gets half marks.
_NEAR = 0.25
_MOST_EXTRA = 0.4


def grade(reading: str, rewrite: str) -> float:
    """1 for the label's content in any order, 0.5 for a little more or a little less of it, and 0 otherwise."""
    found, wanted = _content(reading), _content(rewrite)
    if found == wanted:
        return 1.0
    is_near = (found < wanted or found > wanted) and len(found ^ wanted) <= _NEAR * len(found | wanted)
    return 0.5 * is_near


def worth(reading: str, example: Example) -> float:
    """What confidence is fitted to. In a search a missing word costs more than a spare one, unless that is stale."""
    found, wanted = _content(reading), _content(example.rewrite)
    questions = [turn.content for turn in example.resolved_history or example.history if turn.role == "user"]
    before = _content(questions[-1]) if questions else set()
    is_asked_again = 2 * len(before & wanted) >= len(before)
    stale = (before | _content(example.query)) - wanted if is_asked_again else set()
    if found > wanted and found.isdisjoint(stale) and len(found - wanted) <= _MOST_EXTRA * len(found):
        return 0.8
    return grade(reading, example.rewrite) ** 2


def _content(text: str) -> set[str]:
    """Chinese goes by characters, since the same words are cut differently in another sentence."""
    return {atom for word in content_words(text) for atom in ([stem(word)] if word.isascii() else word)}
