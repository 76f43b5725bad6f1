"""Fits an exported model's probabilities to turns that it was not trained on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import Manifest
from querylift.train.dialogues import Example
from querylift.train.grading import worth

# A prior counts for about as much as the thousand turns that the shipped one was fitted to.
_PRIOR_PENALTY = 300.0
# Labelled sets are rich in follow-ups, but most real turns stand alone. The gate is calibrated for this share.
_FOLLOW_UP_SHARE = 0.4

Weights = Mapping[str, float]


def calibrate(folder: Path, examples: Sequence[Example], prior: Manifest | None = None) -> None:
    """Rewrites the folder's manifest with scales for the gate and the glance, and weights for the confidence.

    With the `prior` of the model that training started from, few examples move the result only a little from it.
    """
    model = BuiltinModel(folder)
    gates, glances, readings, grades = [], [], [], []
    for example in examples:
        analysis = model.read(example.query, example.history)
        gates.append({"logit": analysis.gate_logit, "bias": 1.0})
        glances.append(analysis.glance_clues())
        for reading, clues in analysis.candidates() if example.dependent else ():
            readings.append(clues)
            grades.append(worth(reading.text, example))
    labels = [example.dependent for example in examples]
    gate = _fit_gate(gates, labels, {"logit": prior.gate_scale, "bias": prior.gate_shift} if prior else None)
    replace(
        prior or model.manifest,
        gate_scale=gate["logit"],
        gate_shift=gate["bias"],
        glance=_fit_gate(glances, labels, prior.glance if prior else None),
        confidence=_fit(readings, grades, prior.confidence if prior else None),
    ).write(folder)


def _fit_gate(rows: Sequence[Weights], labels: Sequence[bool], prior: Weights | None) -> Weights:
    excess = math.log((sum(labels) + 1) / (len(labels) - sum(labels) + 1) * (1 / _FOLLOW_UP_SHARE - 1))
    weights = _fit(rows, labels, {**prior, "bias": prior["bias"] + excess} if prior else None)
    return {**weights, "bias": round(weights["bias"] - excess, 4)}


def _fit(rows: Sequence[Weights], labels: Sequence[float], prior: Weights | None) -> Weights:
    centre = [prior.get(name, 0.0) for name in rows[0]] if prior else None
    return dict(zip(rows[0], fit_logistic([list(row.values()) for row in rows], labels, centre), strict=True))


def fit_logistic(rows: ArrayLike, labels: ArrayLike, prior: ArrayLike | None = None) -> list[float]:
    """Logistic regression by Newton's method. A penalty pulls it towards `prior`, or else lightly towards zero."""
    inputs, targets = np.asarray(rows, dtype=float), np.asarray(labels, dtype=float)
    weights = np.zeros(inputs.shape[1])
    centre, penalty = (0.0, 1.0) if prior is None else (np.asarray(prior, dtype=float), _PRIOR_PENALTY)
    for _ in range(25):
        chances = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        curvature = inputs.T * (chances * (1 - chances)) @ inputs + penalty * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (chances - targets) + penalty * (weights - centre))
    return [round(weight, 4) for weight in weights.tolist()]
