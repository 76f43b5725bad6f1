"""Beam search over programmes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from querylift.resolve.builtin.programme import COPY, FIRST_WORD, MAX_STEPS, STOP, Action, mark_progress
from querylift.resolve.builtin.window import QUERY, Window

STARTS = 5
_WIDTH = 8
# A path or a span this much less likely than the best one cannot matter.
_NEGLIGIBLE = 0.01

# Takes the actions so far and their marks. Gives the probabilities of each word, the likeliest starts, and
# the probabilities of each span from those starts.
Decode = Callable[[NDArray[np.int64], NDArray[np.int64]], Sequence[NDArray[Any]]]


class Path(NamedTuple):
    """A programme, with the summed probability of all that spell the same units. `keys` is that spelling."""

    probability: float
    actions: tuple[Action, ...]
    keys: tuple[str, ...]


def search(window: Window, words: Sequence[str], decode: Decode) -> list[Path]:
    """The likeliest programmes that take something from the history, best first."""
    live, finished = [Path(1.0, (), ())], list[Path]()
    marks: dict[tuple[Action, ...], NDArray[np.int64]] = {(): mark_progress(window, ())}
    for step in range(MAX_STEPS):
        taken = np.array([[Action(STOP), *path.actions] for path in live], dtype=np.int64)
        progress = np.array([[marks[path.actions[:length]] for length in range(step + 1)] for path in live])
        grown: list[Path] = []
        for path, word_chances, starts, span_chances in zip(live, *decode(taken, progress), strict=True):
            if any(action.word == COPY and window.slots[action.start].turn != QUERY for action in path.actions):
                finished.append(path._replace(probability=path.probability * float(word_chances[STOP])))
            grown.extend(_add_words(path, word_chances, words))
            grown.extend(_add_spans(path, starts, span_chances, window))
        # Until a path has finished, even an unlikely one may turn out to be the only one that uses the history.
        floor = _NEGLIGIBLE * max((path.probability for path in finished), default=0.0)
        live = [path for path in _merge(grown)[:_WIDTH] if path.probability > floor]
        if not live:
            break
        marks.update({path.actions: mark_progress(window, path.actions) for path in live})
    return _merge(finished)[: 2 * _WIDTH]


def _add_words(path: Path, chances: NDArray[np.float32], words: Sequence[str]) -> Iterator[Path]:
    for number in np.argsort(chances[FIRST_WORD:])[-2:].tolist():
        if path.keys[-1:] != (words[number],):
            probability = path.probability * float(chances[FIRST_WORD + number])
            yield Path(probability, (*path.actions, Action(FIRST_WORD + number)), (*path.keys, words[number]))


def _add_spans(path: Path, starts: NDArray[np.int64], chances: NDArray[np.float32], window: Window) -> Iterator[Path]:
    rows, ends = np.nonzero(chances > _NEGLIGIBLE * chances.max())
    for start, end, chance in zip(starts[rows].tolist(), ends.tolist(), chances[rows, ends].tolist(), strict=True):
        overlaps = any(done.word == COPY and done.start <= end and start <= done.end for done in path.actions)
        if not overlaps and window.slots[start].segment:
            keys = (*path.keys, *(slot.unit.key for slot in window.slots[start : end + 1]))
            yield Path(path.probability * chance, (*path.actions, Action(COPY, start, end)), keys)


def _merge(paths: list[Path]) -> list[Path]:
    merged: dict[str, Path] = {}
    for path in sorted(paths, reverse=True):
        spelling = "".join(path.keys)
        best = merged.get(spelling)
        merged[spelling] = best._replace(probability=best.probability + path.probability) if best else path
    return sorted(merged.values(), reverse=True)
