import numpy as np
import pytest

from querylift.train.calibrate import fit_logistic
from querylift.train.dialogues import Example
from querylift.train.grading import grade, worth
from querylift.types import Turn


@pytest.mark.parametrize(
    ("reading", "mark"),
    [
        ("gold card annual fees?", 1),
        ("annual fee of the gold card in Spain", 0.5),
        ("annual fee of the silver card", 0),
        ("the fee", 0),
    ],
)
def test_grades(reading, mark):
    assert grade(reading, "annual fee of the gold card") == mark


def test_a_spare_word_is_worth_more_than_a_missing_one_unless_it_is_stale():
    turn = Example("and gold?", (Turn("user", "annual fee of the silver card"),), "annual fee of the gold card")
    readings = ("annual fee of the gold card", "annual fee of the Acme gold card", "annual fee of the silver gold card")
    exact, spare, stale = (worth(reading, turn) for reading in readings)
    assert exact > spare > max(stale, worth("fee of the gold card", turn))


def test_logistic_fit_recovers_known_weights():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5000, 2))
    labels = rng.random(5000) < 1 / (1 + np.exp(-rows @ [2.0, -1.0]))
    assert fit_logistic(rows, labels) == pytest.approx([2.0, -1.0], abs=0.15)
