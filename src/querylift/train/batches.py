"""Groups lessons of similar length, so that little time goes on padding."""

import random
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from querylift.train.loss import Contest, Lesson

Batch = list[Lesson | Contest]
_BATCH_PIECES, _SORTED_TOGETHER = 780, 400


def in_batches(lessons: Iterator[Lesson | Contest], rng: random.Random) -> Generator[Batch, None, None]:
    """The next lessons are drawn in a thread while these are learnt, so that no core waits for them."""
    with ThreadPoolExecutor(1) as drawer:
        upcoming = drawer.submit(_next_batches, lessons, rng)
        while True:
            batches, upcoming = upcoming.result(), drawer.submit(_next_batches, lessons, rng)
            yield from batches


def _next_batches(lessons: Iterator[Lesson | Contest], rng: random.Random) -> list[Batch]:
    batches: list[Batch] = [[]]
    rows = 0
    for lesson in sorted(islice(lessons, _SORTED_TOGETHER), key=_length):
        rows += len(lesson.windows)
        if batches[-1] and rows * _length(lesson) > _BATCH_PIECES:
            batches.append([])
            rows = len(lesson.windows)
        batches[-1].append(lesson)
    rng.shuffle(batches)
    return batches


def _length(lesson: Lesson | Contest) -> int:
    return max(window.size for window in lesson.windows)
