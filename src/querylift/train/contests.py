"""Sets a turn's label against the wrong readings that a model really writes for it."""

import random
from collections.abc import Iterator, Sequence

from querylift.resolve.builtin import Analysis, BuiltinModel
from querylift.resolve.builtin.programme import render
from querylift.resolve.builtin.short_windows import judge_window
from querylift.resolve.builtin.units import Splitter
from querylift.train.grading import grade
from querylift.train.loss import Contest, Lesson

_LIKELIEST, _WRONG = 4, 2


def hold_contest(
    lesson: Lesson, rival: BuiltinModel, splitter: Splitter, words: Sequence[str], rng: random.Random
) -> Iterator[Contest]:
    """Nothing, if the lesson has no rewrite or the rival makes no mistake."""
    if not lesson.programme:
        return
    right, sources = render(lesson.window, [step[0] for step in lesson.programme], words)
    candidates = Analysis(rival, lesson.window.query, lesson.window.history).candidates()
    likeliest = sorted((reading for reading, _ in candidates), key=lambda reading: -reading.confidence)[:_LIKELIEST]
    wrong = [judge_window(splitter, one.text, one.sources) for one in likeliest if grade(one.text, right) < 1]
    if wrong:
        yield Contest((judge_window(splitter, right, sources), *rng.sample(wrong, min(len(wrong), _WRONG))))
