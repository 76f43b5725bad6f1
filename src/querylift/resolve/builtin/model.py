"""Runs the exported model with onnxruntime."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from querylift.errors import ConfigError
from querylift.resolve.builtin import beam
from querylift.resolve.builtin.folder import DECODER, ENCODER, SHIPPED, TOKENIZER, read_manifest
from querylift.resolve.builtin.keywords import find_keywords
from querylift.resolve.builtin.programme import render
from querylift.resolve.builtin.ranking import find_clues, sigmoid, weigh
from querylift.resolve.builtin.units import Splitter
from querylift.resolve.builtin.window import Window, build_glance, build_window
from querylift.types import Source, Turn

_READINGS = 4
_SETTLED_AT_A_GLANCE = 0.1


@dataclass(frozen=True)
class Reading:
    """One way to complete a turn. `probability` is the writer's own; `confidence` is the calibrated chance."""

    text: str
    probability: float
    confidence: float
    sources: tuple[Source, ...] = ()


class BuiltinModel:
    """The shipped model, or the one in `folder`. It is safe to share between threads."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = SHIPPED if folder is None else Path(folder)
        self.manifest = read_manifest(folder)
        try:
            self._splitter = Splitter(Tokenizer.from_file(str(folder / TOKENIZER)))
            self._encoder, self._decoder = _open(folder / ENCODER), _open(folder / DECODER)
        except Exception as error:  # Neither library has an exception class of its own to catch.
            raise ConfigError(f"The model in {folder} is damaged ({error}). Copy or train it again.") from error
        # Both libraries do one-off work on their first call, which must not fall inside a user's deadline.
        self.read("它呢", [Turn("user", "预热 warm up")]).readings()

    @property
    def sure_above(self) -> float:
        """The confidence from which a reading may replace what the user typed."""
        return self.manifest.sure_above

    def read(self, query: str, history: Sequence[Turn]) -> "Analysis":
        """Runs the gate. The writer runs only if the result's readings are asked for."""
        analysis = Analysis(self, query, tuple(history))
        _ = analysis.dependence  # Worked out here, in the caller's thread and time.
        return analysis

    def _encode(self, window: Window) -> tuple[float, NDArray[np.float32]]:
        gate, memory = self._encoder.run(None, {name: value[None] for name, value in window.inputs().items()})
        return float(gate[0]), memory

    def _write(self, window: Window, memory: NDArray[np.float32]) -> list[beam.Path]:
        fixed = {"memory": memory, "segments": np.array([[slot.segment for slot in window.slots]], dtype=np.int64)}
        return beam.search(
            window,
            self.manifest.words,
            lambda taken, marks: self._decoder.run(None, {**fixed, "taken": taken, "marks": marks}),
        )


class Analysis:
    """What the model makes of one turn. Each pass runs once, when its result is first needed."""

    def __init__(self, model: BuiltinModel, query: str, history: Sequence[Turn]) -> None:
        self._model, self._query, self._history = model, query, history
        self._glance: float | None = None
        self._whole: tuple[Window, float, NDArray[np.float32]] | None = None

    @property
    def dependence(self) -> float:
        """The probability that the turn needs its history. The whole window is read only if a glance leaves doubt."""
        manifest = self._model.manifest
        if manifest.glance and (chance := weigh(self.glance_clues(), manifest.glance)) < _SETTLED_AT_A_GLANCE:
            return chance
        return sigmoid(manifest.gate_scale * self.gate_logit + manifest.gate_shift)

    @property
    def gate_logit(self) -> float:
        return self._read_whole()[1]

    def glance_clues(self) -> dict[str, float]:
        if self._glance is None:
            self._glance, _ = self._model._encode(build_glance(self._model._splitter, self._query, self._history))
        return {"logit": self._glance, "bias": 1.0}

    def readings(self) -> list[Reading]:
        """The best few, best first. There are none for a query that is too long to be read whole."""
        readings = [reading for reading, _ in self.candidates()]
        return sorted(readings, key=lambda reading: -reading.confidence)[:_READINGS]

    def keywords(self) -> list[str]:
        """The words of the history that a rewrite may need. After `readings`, this runs no model."""
        window, _, memory = self._read_whole()
        return find_keywords(window, memory[0, :, -1].tolist())

    def candidates(self) -> list[tuple[Reading, dict[str, float]]]:
        """Every reading of the beam with the clues behind its confidence, which calibration fits."""
        manifest = self._model.manifest
        window, _, memory = self._read_whole()
        paths = self._model._write(window, memory) if window.writable else []
        candidates = []
        for path, clues in find_clues(window, paths, manifest.words, memory[0, :, -1].tolist()).items():
            text, sources = render(window, path.actions, manifest.words)
            candidates.append((Reading(text, path.probability, weigh(clues, manifest.confidence), sources), clues))
        return candidates

    def _read_whole(self) -> tuple[Window, float, NDArray[np.float32]]:
        if self._whole is None:
            window = build_window(self._model._splitter, self._query, self._history)
            self._whole = (window, *self._model._encode(window))
        return self._whole


def _open(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    # A window is too small to gain from a second thread, which only takes a core from other requests.
    options.intra_op_num_threads = 1
    # The fused kernel is slower on a CPU than the two that it replaces.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)
