"""A saved report as the baseline: its scores for each turn, out and back in."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from querylift.errors import InputError
from querylift.evaluate.scores import Columns
from querylift.files.datasets import LabelledTurn
from querylift.files.records import check_format
from querylift.files.sources import display_name, read_text

FORMAT = 1


def per_turn(turns: Sequence[LabelledTurn], columns: Columns, names: Sequence[str]) -> dict[str, Any]:
    """The scores that a later run is compared with: for each id, one for each of `measures`."""
    kept = [name for name in names if name in columns]
    rows = np.round([columns[name] for name in kept], 8).T.tolist() if kept else [[] for _ in turns]
    scores = {turn.id: [None if one != one else one for one in row] for turn, row in zip(turns, rows, strict=True)}
    return {"measures": kept, "scores": scores}


class SavedReport:
    """The JSON of an earlier run, lined up with the turns of this one by their ids."""

    def __init__(self, path: str | Path, turns: Sequence[LabelledTurn]) -> None:
        self.name = display_name(path)
        try:
            report = json.loads(read_text(path))
            check_format(self.name, report["format"], FORMAT)
            self.digest = str(report["data"]["digest"])
            self._columns = {name: _lined_up(one["per_turn"], turns) for name, one in report["pipelines"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self.name} is not a saved report. Write one with: querylift eval --report FILE.json"
            ) from None
        if not any(np.isfinite(column).any() for columns in self._columns.values() for column in columns.values()):
            raise InputError(f"{self.name} has none of these turns, such as {turns[0].id!r}. Is it of the same data?")

    def columns_for(self, pipeline: str) -> Columns:
        """Those of the pipeline with this name, or else of the report's first."""
        return self._columns.get(pipeline) or next(iter(self._columns.values()))


def _lined_up(saved: dict[str, Any], turns: Sequence[LabelledTurn]) -> Columns:
    absent = [None] * len(saved["measures"])
    rows = np.array([saved["scores"].get(turn.id, absent) for turn in turns], dtype=float)
    return {name: rows[:, at] for at, name in enumerate(saved["measures"])}
