import numpy as np
import pytest

from querylift.train.calibrate import fit_logistic
from querylift.train.fine_tune import GENERAL, OWN, find_losses
from querylift.train.run import changes


def measured(resolved, bypassed):
    """Of 100 follow-ups and then 100 standalone turns."""
    none = np.full(100, np.nan)
    return {"resolution": np.r_[np.arange(100) < resolved, none], "bypass": np.r_[none, np.arange(100) < bypassed]}


@pytest.mark.parametrize(
    ("turns", "resolved", "bypassed", "warned"),
    [
        (OWN, 70, 89, []),
        (OWN, 49, 90, ["in all fell from 70.0% to 69.5% of 200"]),
        (OWN, 90, 70, ["for bypass fell from 90.0% to 70.0% of 100"]),
        (GENERAL, 48, 88, []),
        (GENERAL, 47, 87, ["in all fell from 70.0% to 67.0% of 200"]),
    ],
)
def test_a_worse_model_is_warned_of(turns, resolved, bypassed, warned):
    warnings = find_losses({turns: changes(measured(50, 90), measured(resolved, bypassed))})
    assert len(warnings) == len(warned)
    assert all(part in warning and turns in warning for part, warning in zip(warned, warnings, strict=True))


def test_calibration_leaves_its_prior_only_as_the_turns_add_up():
    rows, labels = [[3, 1], [-3, 1]], [0, 1]
    assert fit_logistic([[3, 1]], [1], prior=[1.2, 0.5]) == pytest.approx([1.2, 0.5], abs=0.01)
    assert fit_logistic(rows, labels, prior=[1.2, 0.5])[0] > 0.5
    assert fit_logistic(rows * 6000, labels * 6000, prior=[1.2, 0.5])[0] < -1
