"""A rewrite as a short programme: each step copies a span of the window or adds a function word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from querylift.resolve.builtin.window import QUERY, Window, strip_ending
from querylift.types import Source

MAX_STEPS = 9
# The values of `Action.word` below FIRST_WORD; function word i is FIRST_WORD + i.
STOP, COPY, FIRST_WORD = 0, 1, 2
MARKS = 16
_DISTANCE_MARKS = (1, 3, 4, 5, 6, 6, 7)
_ENDS_LATIN = re.compile(r"[A-Za-z0-9À-ɏ%,.:;)\]\"'+#?!]$")
_STARTS_LATIN = re.compile(r"[A-Za-z0-9À-ɏ$£€(\[\"#&+.-]")


class Action(NamedTuple):
    """`start` and `end` are slots of the window, both included, and are 0 unless `word` is COPY."""

    word: int
    start: int = 0
    end: int = 0


def mark_progress(window: Window, actions: Sequence[Action]) -> NDArray[np.int64]:
    """Tells the decoder, for each slot, how far it lies past what was copied from its turn, and if it was said."""
    copied = {index for action in actions if action.word == COPY for index in range(action.start, action.end + 1)}
    said = {window.slots[index].unit.key for index in copied}
    touched = {window.slots[index].turn for index in copied}
    latest: dict[int, int] = {}
    marks = []
    for index, slot in enumerate(window.slots):
        if index in copied:
            latest[slot.turn] = index
        if slot.turn in latest:
            mark = _DISTANCE_MARKS[min(index - latest[slot.turn], len(_DISTANCE_MARKS) - 1)]
        else:
            mark = 2 if slot.turn in touched else 0
        marks.append(mark + MARKS // 2 * (slot.unit.key in said))
    return np.array(marks, dtype=np.int64)


def render(window: Window, actions: Sequence[Action], words: Sequence[str]) -> tuple[str, tuple[Source, ...]]:
    """The programme's text, ending as the query does, and where each span from the history came from."""
    text, sources = "", []
    for action in actions:
        first, last = window.slots[action.start], window.slots[action.end]
        if action.word == COPY:
            part = window.text_of(first.turn)[first.unit.start : last.unit.end]
        else:
            part = words[action.word - FIRST_WORD]
        if part == "," and not text[-1:].isascii():
            part = "，"
        if _ENDS_LATIN.search(text) and _STARTS_LATIN.match(part):
            text += " "
        if action.word == COPY and first.turn != QUERY:
            sources.append(Source(part, len(text), len(text) + len(part), first.turn, first.unit.start, last.unit.end))
        text += "I" if part == "i" and action.word != COPY else part
    ending = window.query[len(strip_ending(window.query)) :].strip()[:1]
    return text + ending, tuple(sources)
