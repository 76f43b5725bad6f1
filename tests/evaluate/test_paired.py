import numpy as np
import pytest

from querylift.evaluate.paired import compare


def test_the_interval_is_that_of_resampling_the_turns():
    rng = np.random.default_rng(1)
    before = rng.random(400)
    after = before + rng.normal(0.05, 0.2, 400)
    means = rng.choice(after - before, (2000, 400)).mean(axis=1)
    found = compare(before, after)
    assert found.interval == pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.003)
    assert (found.better, found.worse) == ((after > before).sum(), (after < before).sum())
    assert found.significant and not found.too_small


@pytest.mark.parametrize(
    ("up", "down", "same", "significant", "too_small"),
    [(3, 0, 0, False, True), (12, 10, 78, False, True), (20, 1, 79, True, False), (20, 20, 5000, False, False)],
)
def test_a_small_set_is_told_from_no_difference(up, down, same, significant, too_small):
    found = compare(np.repeat([0.0, 1, 1], [up, down, same]), np.repeat([1.0, 0, 1], [up, down, same]))
    assert (found.significant, found.too_small) == (significant, too_small)


def test_only_turns_with_both_scores_count():
    found = compare(np.array([0, np.nan, 1]), np.array([1, 1, np.nan]), lower_is_better=True)
    assert (found.n, found.better, found.worse) == (1, 0, 1)
    assert compare(np.array([np.nan]), np.array([1.0])) is None
