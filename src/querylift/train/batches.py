"""Groups lessons of similar length, so that little time goes on padding."""

import random
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from querylift.train.loss import Lesson

Batch = list[Lesson]
_BATCH_PIECES, _SORTED_TOGETHER = 780, 400


def in_batches(lessons: Iterator[Lesson], rng: random.Random) -> Generator[Batch, None, None]:
    """The next lessons are drawn in a thread while these are learnt, so that no core waits for them."""
    with ThreadPoolExecutor(1) as drawer:
        upcoming = drawer.submit(_next_batches, lessons, rng)
        while True:
            batches, upcoming = upcoming.result(), drawer.submit(_next_batches, lessons, rng)
            yield from batches


def _next_batches(lessons: Iterator[Lesson], rng: random.Random) -> list[Batch]:
    batches: list[Batch] = [[]]
    for lesson in sorted(islice(lessons, _SORTED_TOGETHER), key=lambda lesson: lesson.size):
        if batches[-1] and (len(batches[-1]) + 1) * lesson.size > _BATCH_PIECES:
            batches.append([])
        batches[-1].append(lesson)
    rng.shuffle(batches)
    return batches
