"""Several rankings into one.

Hits are the same when their ids are equal as text. A list counts each id once, at its best rank, and the copy that is
returned is the best-ranked one. Ties go to the earlier list.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from querylift.errors import InputError
from querylift.types import Hit

Ranking = Sequence[Hit]
# What each hit of a list earns, and what a hit that the list lacks earns.
Points = Callable[[Ranking], tuple[list[float], float]]


def fuse_by_rank(rankings: Sequence[Ranking], weights: Sequence[float] | None = None, *, k: int = 60) -> list[Hit]:
    """Weighted reciprocal rank fusion (Cormack et al., 2009): a hit scores the sum of weight / (k + rank)."""
    return _fuse(rankings, weights, lambda hits: ([1 / (k + rank) for rank in range(1, len(hits) + 1)], 0.0))


def fuse_by_score(rankings: Sequence[Ranking], weights: Sequence[float] | None = None) -> list[Hit]:
    """The weighted sum of scores, once each list's are scaled to run from 0 to 1."""

    def points(hits: Ranking) -> tuple[list[float], float]:
        low, high = min(hit.score for hit in hits), max(hit.score for hit in hits)
        return [(hit.score - low) / (high - low) if high > low else 1.0 for hit in hits], 0.0

    return _fuse(rankings, weights, points)


def sum_scores(rankings: Sequence[Ranking], weights: Sequence[float], *, depth: int) -> list[Hit]:
    """The weighted sum of one store's own scores, unscaled, so that a query that matches weakly counts for little.

    A list that was cut off at `depth` gives the hits that it lacks its lowest score: the most that they could have.
    """

    def points(hits: Ranking) -> tuple[list[float], float]:
        scores = [hit.score for hit in hits]
        return scores, min(scores) if len(hits) >= depth else min(0.0, *scores)

    return _fuse(rankings, weights, points)


def distinct(ranking: Ranking) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in ranking:
        first.setdefault(str(hit.id), hit if isinstance(hit.id, str) else replace(hit, id=str(hit.id)))
    return list(first.values())


def _fuse(rankings: Sequence[Ranking], weights: Sequence[float] | None, points: Points) -> list[Hit]:
    weights = [1.0] * len(rankings) if weights is None else weights
    if len(weights) != len(rankings) or not all(0 <= weight < math.inf for weight in weights):
        raise InputError(f"Fusing {len(rankings)} rankings takes as many weights of 0 or more, not {list(weights)}.")
    gains: dict[str, list[float]] = {}
    copies: dict[str, list[tuple[int, Hit]]] = {}
    base = 0.0
    for hits, weight in zip(map(distinct, rankings), weights, strict=True):
        if not hits or not weight:
            continue
        earned, absent = points(hits)
        base += weight * absent
        for rank, (hit, value) in enumerate(zip(hits, earned, strict=True)):
            gains.setdefault(hit.id, []).append(weight * (value - absent))
            copies.setdefault(hit.id, []).append((rank, hit))
    fused = [_merge(copies[id], base + math.fsum(gains[id])) for id in gains]
    return sorted(fused, key=lambda hit: -hit.score)


def _merge(copies: list[tuple[int, Hit]], score: float) -> Hit:
    _, best = min(copies, key=lambda copy: (copy[0], -copy[1].score, copy[1].text))
    found_by = tuple(dict.fromkeys(text for _, hit in copies for text in hit.found_by))
    return Hit(best.id, score, best.text, best.metadata, found_by)
