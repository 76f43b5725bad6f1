"""Whether a difference between two pipelines on the same turns is more than chance."""

from dataclasses import dataclass

import numpy as np

from querylift.evaluate.scores import Column

LEAST_GAIN = 0.03
_RESAMPLES = 4000
_FEW_TURNS = 30
# With fewer changed turns than this, even a clean sweep is no surprise to a sign test.
_LEAST_CHANGED = 6


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The mean change over `n` turns, with its 95% paired bootstrap interval.

    It is `significant` if that leaves out 0, and `too_small` if the turns could not show a change of 3 points.
    """

    change: float
    interval: tuple[float, float]
    better: int
    worse: int
    n: int
    significant: bool
    too_small: bool


def compare(before: Column, after: Column, *, lower_is_better: bool = False) -> Comparison | None:
    """None if no turn has both scores. The interval is seeded, so the same scores always give the same one."""
    changes = np.round(after - before, 6)
    changes = changes[~np.isnan(changes)]
    if not (n := len(changes)):
        return None
    # Drawing how often each distinct change recurs is the same as drawing turns, and stays quick on a large set.
    values, counts = np.unique(np.round(changes, 3), return_counts=True)
    means = np.random.default_rng(0).multinomial(n, counts / n, size=_RESAMPLES) @ values / n
    low, high = (round(float(end), 6) for end in np.percentile(means, [2.5, 97.5]))
    rose, fell = int((changes > 0).sum()), int((changes < 0).sum())
    significant = (low > 0 or high < 0) and rose + fell >= _LEAST_CHANGED
    return Comparison(
        change=round(float(changes.mean()), 10),
        interval=(low, high),
        better=fell if lower_is_better else rose,
        worse=rose if lower_is_better else fell,
        n=n,
        significant=significant,
        too_small=n < _FEW_TURNS or (not significant and (high - low) / 2 > LEAST_GAIN),
    )
