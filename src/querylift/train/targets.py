"""Finds the shortest programme that writes a labelled rewrite from a window."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from querylift.resolve.builtin.programme import COPY, FIRST_WORD, MAX_STEPS, Action
from querylift.resolve.builtin.units import fold_unit, split_runs
from querylift.resolve.builtin.window import QUERY, Window, strip_ending

MAX_EQUAL_SPANS = 4
# A step costs about 1. Ties go to the query's own words, then to function words, so that targets are consistent.
_QUERY_SPAN, _WORD, _HISTORY_SPAN, _HISTORY_ATOM, _SKIP = 0.7, 0.9, 1.0, 0.01, 1.5


class Target(NamedTuple):
    """One step, as the equal actions that could take it. The first is the one that the decoder is told it took."""

    actions: list[Action]
    cost: float


def _atoms(text: str) -> tuple[str, ...]:
    """Chinese characters, Latin words and marks: the places where a rewrite may be cut."""
    runs = split_runs(text)
    return tuple(atom for run in runs for atom in (run[0] if run.lastgroup == "han" else [fold_unit(run[0])]))


def find_programme(window: Window, rewrite: str, words: Sequence[str]) -> list[list[Action]] | None:
    """The equal actions of each step, or None when the rewrite needs words that the window lacks."""
    wanted = _atoms(strip_ending(rewrite))
    moves = _find_spans(window, wanted)
    for number, word in enumerate(words):
        spelled = (word,) if word.isascii() else tuple(word)
        for start in (start for start, atom in enumerate(wanted) if atom == spelled[0]):
            end = start + len(spelled)
            if wanted[start:end] == spelled and (end not in moves[start] or moves[start][end].cost > _WORD):
                moves[start][end] = Target([Action(FIRST_WORD + number)], _WORD)
    best: dict[int, tuple[float, list[list[Action]]]] = {len(wanted): (0.0, [])}
    for start in reversed(range(len(wanted))):
        options = [
            (move.cost + best[end][0], [move.actions, *best[end][1]])
            for end, move in moves[start].items()
            if end in best
        ]
        if not wanted[start][-1].isalnum() and start + 1 in best:
            options.append((_SKIP + best[start + 1][0], best[start + 1][1]))
        if options:
            best[start] = min(options, key=lambda option: option[0])
    if 0 not in best or not 0 < len(best[0][1]) < MAX_STEPS:
        return None
    return _prefer_one_turn(window, best[0][1])


def _find_spans(window: Window, wanted: tuple[str, ...]) -> dict[int, dict[int, Target]]:
    """For each stretch of the rewrite, the spans of the window that spell it."""
    slots = window.slots
    spellings = [tuple(key) if "\u3400" <= key[:1] <= "\u9fff" else (key,) for key in (s.unit.key for s in slots)]
    slots_at = defaultdict(list)
    for index, spelling in enumerate(spellings):
        slots_at[spelling[0]].append(index)
    moves: dict[int, dict[int, Target]] = defaultdict(dict)
    for start, atom in enumerate(wanted):
        for first in slots_at[atom]:
            end, last = start, first
            while slots[last].segment == slots[first].segment and (
                wanted[end : end + len(spellings[last])] == spellings[last]
            ):
                end += len(spellings[last])
                cost = _QUERY_SPAN if slots[first].turn == QUERY else _HISTORY_SPAN + _HISTORY_ATOM * (end - start)
                # The query comes first in the window, so its span sets the cost.
                moves[start].setdefault(end, Target([], cost)).actions.append(Action(COPY, first, last))
                last += 1
    return moves


def _prefer_one_turn(window: Window, steps: list[list[Action]]) -> list[list[Action]]:
    """Among equal spans, puts first the query's, then that of the turn which supplies most of the rewrite."""
    supplied: Counter[int] = Counter()
    for actions in steps:
        supplied.update({window.slots[a.start].turn: a.end - a.start + 1 for a in actions if a.word == COPY})
    supplied[QUERY] = len(window.slots)
    return [
        sorted(actions, key=lambda action: -supplied[window.slots[action.start].turn])[:MAX_EQUAL_SPANS]
        for actions in steps
    ]
