"""From every turn's scores to one pipeline's part of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from querylift.evaluate import system
from querylift.evaluate.cases import worst_cases
from querylift.evaluate.measures import Definition, Measure
from querylift.evaluate.outputs import Output
from querylift.evaluate.paired import Comparison, compare
from querylift.evaluate.pipelines import Pipeline
from querylift.evaluate.saved import per_turn
from querylift.evaluate.scores import ANSWERED, Columns, Mask, Scorer, count, lost, mean

INTENT = "intent_preservation"


@dataclass(frozen=True)
class Scored:
    outputs: Sequence[Output]
    columns: Columns


@dataclass(frozen=True, kw_only=True)
class Result:
    """How one pipeline did. `comparisons` are with the baseline, and `by` breaks the main measures down."""

    settings: Mapping[str, Any]
    measures: Mapping[str, Measure]
    comparisons: Mapping[str, Comparison]
    by: Mapping[str, Mapping[str, Mapping[str, Measure]]]
    funnel: Mapping[str, float]
    statuses: Mapping[str, float]
    stages: Mapping[str, Mapping[str, float]]
    failed: Sequence[Mapping[str, str]]
    worst: Sequence[Mapping[str, Any]]
    per_turn: Mapping[str, Any] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "measures": _dicts(self.measures),
            "comparisons": {name: asdict(one) for name, one in self.comparisons.items()},
            "by": {facet: {name: _dicts(one) for name, one in groups.items()} for facet, groups in self.by.items()},
        }


@dataclass(frozen=True, kw_only=True)
class Summariser:
    """`raw` is the query as typed, and `reference` holds the retrieval scores of the reference rewrite."""

    scorer: Scorer
    table: Mapping[str, Definition]
    raw: Scored
    reference: Columns
    has_judge: bool

    @property
    def compared(self) -> list[str]:
        """The measures of quality, on which pipelines are compared and a regression is looked for."""
        searched = [self.scorer.goal, "nDCG@10", "degradation"]
        return [*searched, "resolution", "bypass", INTENT, "over_rewriting", "format_failure"]

    def with_changes(self, columns: Columns, unexpanded: Columns | None = None) -> Columns:
        """The columns, and those that say how the search changed: from the raw query, and by expansion alone."""
        goal = self.scorer.goal
        if goal not in columns or goal not in self.raw.columns:
            return columns
        before, after = self.raw.columns[goal], columns[goal]
        dependent = np.array([bool(depends) for depends in self.scorer.depends])
        changes = {f"Δ{goal}": after - before, f"Δ{goal}_dependent": np.where(dependent, after - before, np.nan)}
        if unexpanded and goal in unexpanded:
            changes["expansion_gain"] = after - unexpanded[goal]
        return columns | changes | {"degradation": lost(before, after)}

    def result(self, pipeline: Pipeline, scored: Scored, baseline: Columns, *, regression: bool) -> Result:
        turns, outputs, columns = self.scorer.turns, scored.outputs, scored.columns
        comparisons = self._comparisons(baseline, columns)
        taken = self._measures(columns, list(self.table)) | system.system_measures(outputs, pipeline.prices)
        if regression and comparisons:
            drops = (one.change * (1 if self.table[name].lower_is_better else -1) for name, one in comparisons.items())
            taken["regression"] = Measure(mean=max(0.0, *drops), n=max(one.n for one in comparisons.values()))
        wanted = {"regression": regression, "expansion_gain": pipeline.expands}
        main = [*self.compared, f"Δ{self.scorer.goal}"]
        return Result(
            settings=pipeline.description,
            measures={name: taken.get(name) or self._not_taken(name) for name in self.table if wanted.get(name, True)},
            comparisons=comparisons,
            by={
                facet: {name: self._measures(columns, main, mask) for name, mask in groups.items()}
                for facet, groups in self.scorer.groups.items()
            },
            funnel=system.funnel(outputs),
            statuses=system.statuses(outputs),
            stages=system.stages(outputs),
            failed=[
                {"id": turn.id, "query": turn.query, "error": output.error}
                for turn, output in zip(turns, outputs, strict=True)
                if output.error
            ],
            worst=worst_cases(self.scorer, outputs, self.raw.outputs, columns),
            per_turn=per_turn(turns, columns, self.compared),
        )

    def _comparisons(self, before: Columns, after: Columns) -> dict[str, Comparison]:
        shared = (name for name in self.compared if name in before and name in after)
        found = {
            name: compare(before[name], after[name], lower_is_better=self.table[name].lower_is_better)
            for name in shared
        }
        return {name: one for name, one in found.items() if one}

    def _measures(self, columns: Columns, names: Sequence[str], part: Mask | slice = slice(None)) -> dict[str, Measure]:
        measures = {}
        for name in names:
            if name not in columns or not (n := count(column := columns[name][part])):
                continue
            raw, reference = (
                mean(one[name][part]) if name in one else None for one in (self.raw.columns, self.reference)
            )
            measures[name] = Measure(mean=mean(column), n=n, raw=raw, reference=reference)
            if (asked := self._asked_of_a_judge(name)) is not None:
                measures[name] = replace(measures[name], model_judged=True, unjudged=int(asked[part].sum()) - n)
        return measures

    def _not_taken(self, name: str) -> Measure:
        """A judge that gave no opinion at all must not look like one that nobody asked for."""
        asked = self._asked_of_a_judge(name) if self.has_judge else None
        return Measure(needs=self.table[name].needs, unjudged=0 if asked is None else int(asked.sum()))

    def _asked_of_a_judge(self, name: str) -> Mask | None:
        """The turns on which a model was asked for this measure, or None if it rests on labels alone."""
        if name == INTENT:
            return np.array([bool(turn.rewrite.strip()) for turn in self.scorer.turns])
        if self.scorer.goal != ANSWERED or not (ANSWERED in name or name in ("degradation", "expansion_gain")):
            return None
        return np.array([bool(depends) or not name.endswith("_dependent") for depends in self.scorer.depends])


def _dicts(measures: Mapping[str, Measure]) -> dict[str, Any]:
    return {name: measure.to_dict() for name, measure in measures.items()}
