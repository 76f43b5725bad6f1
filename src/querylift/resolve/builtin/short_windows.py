"""Two small inputs for the same encoder and gate head. Time goes by length, so each costs a fraction of a window."""

from collections.abc import Sequence

from querylift.resolve.builtin.units import Splitter
from querylift.resolve.builtin.window import BOLD_COLUMN, MAX_TURNS, SHARED_COLUMN, Window, build_window
from querylift.types import Source, Turn

_GLANCE = 26


def glance_window(splitter: Splitter, query: str, history: Sequence[Turn]) -> Window:
    """The query and the latest questions, which is enough to see that most turns stand alone."""
    return build_window(splitter, query, [turn for turn in history[-MAX_TURNS:] if turn.role == "user"], _GLANCE)


def judge_window(splitter: Splitter, reading: str, sources: Sequence[Source]) -> Window:
    """A reading as one sentence, which the writer never sees. Here the gate's head scores how wrong it sounds.

    A real query is never bold, nor shared with itself, so those two features mark the task and the restored words.
    """
    window = build_window(splitter, reading, ())
    window.features[:, BOLD_COLUMN] = 1
    window.features[:, SHARED_COLUMN] = [
        slot.segment > 0 and any(source.start <= slot.unit.start < source.end for source in sources)
        for slot in window.slots
    ]
    return window
