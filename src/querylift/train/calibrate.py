"""Fits an exported model's probabilities to turns that it was not trained on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import Manifest
from querylift.resolve.builtin.model import Clued
from querylift.resolve.builtin.ranking import weigh
from querylift.train.dialogues import Example
from querylift.train.grading import grade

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
    analyses = [model.read(example.query, example.history) for example in examples]
    labels = [example.dependent for example in examples]
    gate_clues = [{"logit": analysis.gate_logit, "bias": 1.0} for analysis in analyses]
    gate = _fit_gate(gate_clues, labels, prior and {"logit": prior.gate_scale, "bias": prior.gate_shift})
    follow_ups = [(analysis, one.rewrite) for analysis, one in zip(analyses, examples, strict=True) if one.dependent]
    beams = [(analysis.candidates(), rewrite) for analysis, rewrite in follow_ups]
    confidence = _fit_readings(beams, prior and prior.confidence)

    glance: Weights = {}
    judge: Weights = {}
    if model.manifest.glance:
        glance = _fit_gate([analysis.glance_clues() for analysis in analyses], labels, prior and prior.glance)
    if model.manifest.judge:
        judged = [
            (analysis.judge([replace(one, confidence=weigh(clues, confidence)) for one, clues in beam]), rewrite)
            for (analysis, rewrite), (beam, _) in zip(follow_ups, beams, strict=True)
        ]
        judge = _fit_readings(judged, prior and prior.judge)
    fitted = replace(prior or model.manifest, gate_scale=gate["logit"], gate_shift=gate["bias"])
    replace(fitted, confidence=confidence, glance=glance, judge=judge).write(folder)


def _fit_gate(rows: Sequence[Weights], labels: Sequence[bool], prior: Weights | None) -> Weights:
    excess = math.log((sum(labels) + 1) / (len(labels) - sum(labels) + 1) * (1 / _FOLLOW_UP_SHARE - 1))
    weights = _fit(rows, labels, prior and {**prior, "bias": prior["bias"] + excess})
    return {**weights, "bias": round(weights["bias"] - excess, 4)}


def _fit_readings(turns: Sequence[tuple[Sequence[Clued], str]], prior: Weights | None) -> Weights:
    rows = [clues for readings, _ in turns for _, clues in readings]
    return _fit(rows, [grade(one.text, rewrite) for readings, rewrite in turns for one, _ in readings], prior)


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
