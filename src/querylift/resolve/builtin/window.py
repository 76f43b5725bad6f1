"""Chooses what the model sees of a conversation, and describes each unit of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from querylift.resolve.builtin.outline import Placed, find_ordinals, outline
from querylift.resolve.builtin.units import SHAPES, Splitter, Unit
from querylift.types import Turn

QUERY = -1
MAX_TURNS = 12
# Budgets are in the encoder's pieces. Markers between turns and lines come on top.
_WINDOW, _GLANCE, _QUERY, _QUESTION, _LAST_ANSWER, _OLDER_ANSWER = 168, 36, 64, 40, 100, 32
_CHARACTERS_PER_PIECE = 20

# How many values each column of `Window.features` takes.
FEATURE_SIZES = (14, 4, 4, 2, len(SHAPES), 2, 15, 2, 3)
_NAME_SHAPES = frozenset(SHAPES.index(name) for name in ("title", "upper", "code", "nr", "ns", "nt", "nz"))


class Slot(NamedTuple):
    """A unit in the window. A span stays inside one `segment`; markers are in segment 0 and cannot be copied."""

    unit: Unit
    turn: int
    segment: int


@dataclass(frozen=True)
class Window:
    """The query, then the turns from newest to oldest. `writable` needs the whole query, and some history."""

    query: str
    history: Sequence[Turn]
    slots: list[Slot]
    features: NDArray[np.int64]
    writable: bool

    def text_of(self, turn: int) -> str:
        return self.query if turn == QUERY else self.history[turn].content

    def inputs(self) -> dict[str, NDArray[np.int64]]:
        """The encoder's inputs, without a batch axis."""
        lengths = np.array([len(slot.unit.pieces) for slot in self.slots], dtype=np.int64)
        ends = np.cumsum(lengths)
        return {
            "pieces": np.array([piece for slot in self.slots for piece in slot.unit.pieces], dtype=np.int64),
            "features": np.repeat(self.features, lengths, axis=0),
            "first": ends - lengths,
            "last": ends - 1,
        }


def strip_ending(text: str) -> str:
    """Final punctuation is never shown to the model, so it cannot change a decision."""
    return text.rstrip(" \t\r\n\u3000?？!！.。~～…")


def build_glance(splitter: Splitter, query: str, history: Sequence[Turn]) -> Window:
    """The query and a little of the last exchange: a cheap way to see that most turns stand alone."""
    return build_window(splitter, query, history, _GLANCE)


def build_window(splitter: Splitter, query: str, history: Sequence[Turn], budget: int = _WINDOW) -> Window:
    stripped = strip_ending(query)
    asked = [Placed(unit, 0) for unit in splitter.split(stripped[: _QUERY * _CHARACTERS_PER_PIECE])]
    kept = _fit([[placed] for placed in asked], _QUERY, [0.0] * len(asked))
    complete = len(kept) == len(asked) and len(stripped) <= _QUERY * _CHARACTERS_PER_PIECE
    ordinals = find_ordinals(stripped)
    turns = {QUERY: kept, **_choose_history(splitter, history, kept, ordinals, budget - _size(kept))}
    slots, features = _lay_out(splitter, query, history, turns, ordinals)
    return Window(query, history, slots, np.array(features, dtype=np.int64), complete and bool(kept) and len(turns) > 1)


def _size(units: list[Placed]) -> int:
    return sum(len(placed.unit.pieces) for placed in units)


def _choose_history(
    splitter: Splitter, history: Sequence[Turn], asked: list[Placed], ordinals: frozenset[int], room: int
) -> dict[int, list[Placed]]:
    """Room goes to the last exchange, then to older questions, which name the topics, then to older answers."""
    recent = range(len(history) - 1, max(len(history) - MAX_TURNS, 0) - 1, -1)
    questions = [index for index in recent if history[index].role == "user"]
    answers = [index for index in recent if history[index].role != "user"]
    words = {placed.unit.word for placed in asked if len(placed.unit.word.encode()) > 3}
    chosen = {}
    for index in questions[:1] + answers[:1] + questions[1:] + answers[1:]:
        is_question = index in questions
        budget = min(room, _QUESTION if is_question else _LAST_ANSWER if index == answers[0] else _OLDER_ANSWER)
        if budget < 4:
            break
        text = strip_ending(history[index].content) if is_question else history[index].content
        text = text[: budget * _CHARACTERS_PER_PIECE]
        clauses = outline(text, splitter.split(text))
        chosen[index] = _fit(clauses, budget, _rate_clauses(clauses, words, ordinals))
        room -= _size(chosen[index])
    return {index: chosen[index] for index in recent if chosen.get(index)}


def _rate_clauses(clauses: list[list[Placed]], words: set[str], ordinals: frozenset[int]) -> list[float]:
    """How likely a follow-up is to need each clause."""
    ratings = []
    for number, clause in enumerate(clauses):
        head = clause[0]
        opens_line = number == 0 or clauses[number - 1][0].line != head.line
        ratings.append(
            2.5 * (head.bulleted and opens_line)
            + 2.5 * head.bold
            + 1.5 * head.picked_by(ordinals)
            + 1.5 * (number == 0)
            + 1.5 * (clause[-1].unit.key == "?")
            + 2.0 * any(placed.unit.word in words for placed in clause)
            + 1.0 * any(placed.unit.shape in _NAME_SHAPES for placed in clause[opens_line:])
        )
    return ratings


def _fit(clauses: list[list[Placed]], budget: int, ratings: list[float]) -> list[Placed]:
    kept = []
    for number in sorted(range(len(clauses)), key=lambda number: -ratings[number]):
        if (size := _size(clauses[number])) <= budget:
            kept.append(number)
            budget -= size
    return [placed for number in sorted(kept) for placed in clauses[number]]


def _lay_out(
    splitter: Splitter, query: str, history: Sequence[Turn], turns: dict[int, list[Placed]], ordinals: frozenset[int]
) -> tuple[list[Slot], list[tuple[int, ...]]]:
    keys = {turn: {placed.unit.key for placed in units} for turn, units in turns.items()}
    turns_with = Counter(key for turn, found in keys.items() if turn != QUERY for key in found)
    questions = [turn for turn in turns if turn != QUERY and history[turn].role == "user"]
    last_question = keys[questions[0]] if questions else set()
    slots: list[Slot] = []
    features: list[tuple[int, ...]] = []

    def mark(token: str, turn: int, speaker: int) -> None:
        slots.append(Slot(Unit(0, 0, "", "", (splitter.marker(token),), 0, True), turn, 0))
        features.append((speaker,) + (0,) * (len(FEATURE_SIZES) - 1))

    mark("<s>", QUERY, 1)
    segment = 0
    for turn, units in turns.items():
        text = query if turn == QUERY else history[turn].content
        age = min(sum(question > turn for question in questions), 5)
        speaker = 1 if turn == QUERY else 2 + 2 * age + (turn not in questions)
        for previous, placed in zip([None, *units], units, strict=False):
            unit = placed.unit
            gap = text[previous.unit.end : unit.start] if previous else "start"
            segment += bool(gap.strip(" \u3000"))
            if previous and gap.strip(" \u3000*`"):
                mark(";" if previous.line != placed.line else "|", turn, speaker)
            slots.append(Slot(unit, turn, segment))
            features.append(
                (
                    speaker,
                    (turn != QUERY and unit.key in keys[QUERY])
                    + 2 * (turn not in questions[:1] and unit.key in last_question),
                    min(turns_with[unit.key] - (turn != QUERY), 3),
                    unit.opens_word,
                    unit.shape,
                    placed.bold,
                    min(placed.item, 7) + 7 * placed.bulleted,
                    placed.last_item,
                    placed.picked_by(ordinals) * (1 + placed.bulleted),
                )
            )
        mark("</s>", turn, speaker)
    return slots, features
