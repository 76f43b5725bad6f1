"""Clues to whether a reading is right. Many programmes say the same thing, so one's own probability says little."""

import math
from collections.abc import Mapping, Sequence

from querylift.resolve.builtin.beam import Path
from querylift.resolve.builtin.programme import COPY
from querylift.resolve.builtin.units import SHAPES
from querylift.resolve.builtin.window import QUERY, Window

_EMPTY_SHAPES = frozenset(SHAPES.index(name) for name in ("mark", "p", "c", "u", "y"))


def sigmoid(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-3), 1 - 1e-2)
    return math.log(probability / (1 - probability))


def find_clues(
    window: Window, paths: Sequence[Path], words: Sequence[str], usage: Sequence[float]
) -> dict[Path, dict[str, float]]:
    """For the likeliest path with each content, how far the others agree with it, and how it is put together.

    `usage` holds, for each slot, the encoder's logit that a rewrite uses it.
    """
    units = [slot.unit for slot in window.slots]
    empty = {*words, *(unit.key for unit in units)} - {
        unit.key for unit in units if unit.shape not in _EMPTY_SHAPES and unit.word not in words
    }
    asked = {slot.unit.key for slot in window.slots if slot.turn == QUERY and slot.segment} - empty
    contents = [set(path.keys) - empty for path in paths]
    weighted = [(path.probability, content) for path, content in zip(paths, contents, strict=True)]
    total = sum(path.probability for path in paths) or 1.0
    wanted: dict[str, float] = {}
    for slot, logit in zip(window.slots, usage, strict=True):
        if slot.segment and slot.unit.key not in empty:
            wanted[slot.unit.key] = max(wanted.get(slot.unit.key, 0.0), sigmoid(logit))
    clues = {}
    for number, (path, content) in enumerate(zip(paths, contents, strict=True)):
        if content in contents[:number]:
            continue
        spans = [action for action in path.actions if action.word == COPY]
        said = [key for key in path.keys if key not in empty]
        edges = [window.slots[index] for span in spans for index in (span.start, span.end + 1)]
        clues[path] = {
            "bias": 1.0,
            "probability": _logit(path.probability),
            "same_words": _logit(sum(chance for chance, other in weighted if other == content)),
            "covers": _logit(sum(chance for chance, other in weighted if other <= content)),
            "is_covered": _logit(sum(chance for chance, other in weighted if other >= content)),
            "overlap": sum(chance * _overlap(content - asked, other - asked) for chance, other in weighted) / total,
            "beam_mass": _logit(total),
            "steps": len(path.actions),
            "restored": math.log1p(len(content - asked)),
            "query_kept": _overlap(content & asked, asked),
            "repeats": min(len(said) - len(content), 2),
            "cuts_words": any(not slot.unit.opens_word for slot in edges),
            "left_out": sum(chance for key, chance in wanted.items() if key not in content),
            "most_left_out": max((chance for key, chance in wanted.items() if key not in content), default=0.0),
            "least_wanted": min((wanted.get(key, 1.0) for key in content), default=0.0),
        }
    return clues


def weigh(clues: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """The chance that a reading is right, given that the turn needs one."""
    return sigmoid(sum(weight * clues[name] for name, weight in weights.items()))


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0
