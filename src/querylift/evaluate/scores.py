"""Every turn's scores as columns: one array for each measure, with NaN where it does not apply."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from querylift.evaluate.outputs import Output
from querylift.evaluate.retrieval_scores import retrieval_scores
from querylift.evaluate.text_scores import decision_scores, depends_on_history, text_scores
from querylift.expand import query_type
from querylift.files.datasets import LabelledTurn
from querylift.text.language import language

Column = NDArray[np.float64]
Columns = dict[str, Column]
Mask = NDArray[np.bool_]

ANSWERED = "answered"


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """Scores outputs for these turns. If `judged`, a judge's "answered" stands in for a hit at `k`."""

    turns: Sequence[LabelledTurn]
    k: int
    judged: bool = False

    @property
    def goal(self) -> str:
        """The measure of a search by which gain and degradation are counted."""
        return ANSWERED if self.judged else f"Hit@{self.k}"

    @cached_property
    def depends(self) -> list[bool | None]:
        return [depends_on_history(turn) for turn in self.turns]

    @cached_property
    def groups(self) -> dict[str, dict[str, Mask]]:
        """The turns of each language, kind and type of query."""
        labels = {
            "language": [turn.lang or language(turn.query) for turn in self.turns],
            "kind": [turn.kind for turn in self.turns],
            "type": [str(query_type(turn.query)) for turn in self.turns],
        }
        arrays = {facet: np.array(values, dtype=object) for facet, values in labels.items()}
        return {facet: {one: arrays[facet] == one for one in sorted(set(labels[facet]) - {""})} for facet in labels}

    def text(self, outputs: Sequence[Output]) -> Columns:
        return self.columns(text_scores(*row) for row in zip(self.turns, self.depends, outputs, strict=True))

    def decisions(self, outputs: Sequence[Output]) -> Columns:
        rows = zip(self.turns, self.depends, outputs, strict=True)
        return self.columns(decision_scores(turn, depends, output.text) for turn, depends, output in rows)

    def retrieval(self, outputs: Sequence[Output]) -> Columns:
        """Nothing if there was no search. Otherwise a turn that failed, or has no hits, is a miss."""
        if all(output.hits is None for output in outputs):
            return {}
        return self.columns(map(self._retrieval, self.turns, outputs))

    def columns(self, rows: Iterable[Mapping[str, float]]) -> Columns:
        columns: Columns = {}
        for at, row in enumerate(rows):
            for name, score in row.items():
                if name not in columns:
                    columns[name] = np.full(len(self.turns), np.nan)
                columns[name][at] = score
        return columns

    def _retrieval(self, turn: LabelledTurn, output: Output) -> dict[str, float]:
        if self.judged:
            return {ANSWERED: bool(output.answered)} if output.error or output.answered is not None else {}
        grades = {judgement.id: judgement.grade for judgement in turn.judgements}
        return retrieval_scores(output.hits or (), grades, self.k) if grades else {}


def mean(column: Column | None) -> float | None:
    known = () if column is None else column[~np.isnan(column)]
    return round(float(np.mean(known)), 10) if len(known) else None


def count(column: Column) -> int:
    return int(np.count_nonzero(~np.isnan(column)))


def lost(before: Column, after: Column) -> Column:
    """1 where a hit became a miss."""
    return np.maximum(before - after, 0.0)
