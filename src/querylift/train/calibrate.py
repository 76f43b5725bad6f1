"""Fits an exported model's probabilities to turns that it was not trained on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import Manifest
from querylift.text.tokens import content_words, stem
from querylift.train.dialogues import Example

# A reading that differs from the label in this share of its content is often as good, and gets half marks.
_NEAR = 0.25
# A prior counts for about as much as the thousand turns that the shipped one was fitted to.
_PRIOR_PENALTY = 300.0
# Labelled sets are rich in follow-ups, but most real turns stand alone. The gate is calibrated for this share.
_FOLLOW_UP_SHARE = 0.4


def grade(reading: str, rewrite: str) -> float:
    """1 for the label's content in any order, 0.5 for a little more or a little less of it, and 0 otherwise."""
    found, wanted = _content(reading), _content(rewrite)
    if found == wanted:
        return 1.0
    is_near = (found < wanted or found > wanted) and len(found ^ wanted) <= _NEAR * len(found | wanted)
    return 0.5 * is_near


def _content(text: str) -> set[str]:
    """Chinese goes by characters, since the same words are cut differently in another sentence."""
    return {atom for word in content_words(text) for atom in ([stem(word)] if word.isascii() else word)}


def calibrate(folder: Path, examples: Sequence[Example], prior: Manifest | None = None) -> None:
    """Rewrites the folder's manifest with a scale for the gate and weights for the confidence.

    With the `prior` of the model that training started from, few examples move the result only a little from it.
    """
    model = BuiltinModel(folder)
    follow_ups = sum(example.dependent for example in examples)
    excess = math.log((follow_ups + 1) / (len(examples) - follow_ups + 1) * (1 / _FOLLOW_UP_SHARE - 1))
    gate_rows, clue_rows, grades = [], [], []
    for example in examples:
        analysis = model.read(example.query, example.history)
        gate_rows.append([analysis.gate_logit, 1.0])
        for reading, clues in analysis.candidates() if example.dependent else ():
            clue_rows.append(clues)
            grades.append(grade(reading.text, example.rewrite))
    gate_prior = [prior.gate_scale, prior.gate_shift + excess] if prior else None
    clue_prior = [prior.confidence.get(name, 0.0) for name in clue_rows[0]] if prior else None
    scale, shift = fit_logistic(gate_rows, [example.dependent for example in examples], gate_prior)
    weights = fit_logistic([list(clues.values()) for clues in clue_rows], grades, clue_prior)
    confidence = dict(zip(clue_rows[0], weights, strict=True))
    shift = round(shift - excess, 4)
    replace(prior or model.manifest, gate_scale=scale, gate_shift=shift, confidence=confidence).write(folder)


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
