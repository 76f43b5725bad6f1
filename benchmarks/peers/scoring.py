"""One method's row of figures, from the code behind `querylift eval`."""

from collections.abc import Sequence
from statistics import fmean

from timing import Timed

from querylift.evaluate import Runner
from querylift.evaluate.data import Data
from querylift.evaluate.outputs import Output
from querylift.evaluate.scores import Column, Columns, Scorer, count, lost, mean
from querylift.evaluate.system import percentiles, statuses
from querylift.search import Searcher

K = 5


class Scoring:
    """With no corpus in the data, there is no `searcher`, and a row has no figures for retrieval."""

    def __init__(self, data: Data) -> None:
        self.searcher = Searcher(retriever=data.corpus) if data.corpus else None
        self._scorer = Scorer(turns=data.turns, k=K)
        self._as_typed = [Output(text=turn.query) for turn in data.turns]
        self._raw_hits = self._searched(self._as_typed)[self._scorer.goal] if self.searcher else None

    def counts(self) -> dict[str, int]:
        """The turns, and how many of them resolution and bypass are shares of."""
        decisions = self._scorer.decisions(self._as_typed)
        return {"turns": len(self._as_typed), **{name: count(column) for name, column in decisions.items()}}

    def follow_ups(self, timed: Sequence[Timed]) -> dict:
        outputs = [one.output for one in timed]
        columns = self._scorer.text(outputs)
        languages = self._scorer.groups["language"]
        if len(languages) > 1 and "resolution" in columns:
            columns |= {f"resolution_{lang}": columns["resolution"][turns] for lang, turns in languages.items()}
        if self.searcher:
            columns |= self._against_raw(self._searched(outputs))
            alone = self._searched([Output(text=output.text) for output in outputs])
            columns["gain_alone"] = self._against_raw(alone)["gain"]
        return _means(columns) | _costs(timed) | {"statuses": statuses(outputs)}

    def expansion(self, timed: Sequence[Timed]) -> dict:
        outputs = [one.output for one in timed]
        most = max(len(output.hits) for output in outputs)
        columns = self._against_raw(self._scorer.retrieval(outputs))
        columns["recall_of_all"] = Scorer(turns=self._scorer.turns, k=most).retrieval(outputs)[f"Recall@{most}"]
        return _means(columns) | _costs(timed) | {"passages": fmean(len(output.hits) for output in outputs)}

    def _searched(self, outputs: Sequence[Output]) -> Columns:
        return self._scorer.retrieval(Runner().search("", self._scorer.turns, outputs, self.searcher, k=K))

    def _against_raw(self, columns: Columns) -> Columns:
        hits: Column = columns[self._scorer.goal]
        return columns | {"gain": hits - self._raw_hits, "degradation": lost(self._raw_hits, hits)}


def _means(columns: Columns) -> dict[str, float | None]:
    return {name: mean(column) for name, column in columns.items()}


def _costs(timed: Sequence[Timed]) -> dict[str, float]:
    calls = [call for one in timed for call in one.calls]
    own = {f"own_{name}": ms for name, ms in percentiles([one.own_ms for one in timed]).items()}
    counts = {"calls": len(calls), "cut_off": sum(call.cut_off for call in calls)}
    return percentiles([one.ms for one in timed]) | own | counts
