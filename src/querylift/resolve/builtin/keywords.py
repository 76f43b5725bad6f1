"""The words of the history that a rewrite may need, whether or not a reading found a place for them."""

from collections.abc import Sequence

from querylift.resolve.builtin.ranking import sigmoid
from querylift.resolve.builtin.window import QUERY, Window
from querylift.text.tokens import content_words

# Low, because a lexical search loses more by a missing word than by a spare one.
_WANTED_ABOVE = 0.15
_MOST = 12


def find_keywords(window: Window, usage: Sequence[float]) -> list[str]:
    """Folded, likeliest first, and none that the query has. `usage` is each slot's logit that a rewrite uses it."""
    asked = {slot.unit.word for slot in window.slots if slot.turn == QUERY}
    ranked = sorted(zip(usage, window.slots, strict=True), key=lambda pair: -pair[0])
    wanted = dict.fromkeys(slot.unit.word for logit, slot in ranked if slot.segment and sigmoid(logit) > _WANTED_ABOVE)
    return [word for word in wanted if word not in asked and content_words(word)][:_MOST]
