"""The recent part of a conversation, cut to a size that can be searched in a millisecond or two."""

from collections.abc import Sequence
from typing import NamedTuple

from querylift.text.tokens import plain
from querylift.types import Turn

MAX_TURNS = 20
MAX_CHARACTERS = 12_000
_MAX_TURN_CHARACTERS = 3_000


class Passage(NamedTuple):
    """The `plain` form of `history[turn].content[offset:offset + len(text)]`."""

    text: str
    turn: int
    offset: int
    role: str


def recent_passages(history: Sequence[Turn]) -> list[Passage]:
    """The newest turns, newest first. A very long turn gives its start and its end."""
    passages = []
    room = MAX_CHARACTERS
    for index in reversed(range(max(0, len(history) - MAX_TURNS), len(history))):
        role, content = history[index].role, history[index].content
        # A short turn is always read: the user's question must not be crowded out by the answers after it.
        size = min(_MAX_TURN_CHARACTERS, max(room, 200))
        if len(content) <= size:
            spans = [(0, len(content))]
        else:
            spans = [(0, size * 2 // 3), (len(content) - size // 3, len(content))]
        passages += [Passage(plain(content[start:end]), index, start, role) for start, end in spans]
        room -= min(size, len(content))
    return passages
