"""Runs and scores pipelines on one set of data, beside the raw query and the reference rewrite."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from querylift.errors import ConfigError
from querylift.evaluate.data import Data
from querylift.evaluate.intent import NLI, Entailer, preserves_intent
from querylift.evaluate.journal import Journal
from querylift.evaluate.judge import Judge
from querylift.evaluate.lineup import RAW, REFERENCE
from querylift.evaluate.outputs import Output
from querylift.evaluate.pipelines import Pipeline, Workbench
from querylift.evaluate.running import Runner
from querylift.evaluate.scores import Columns, Scorer
from querylift.evaluate.summary import INTENT, Scored
from querylift.files.datasets import LabelledTurn, check_judged_ids

if TYPE_CHECKING:
    from querylift.search import Searcher


class Experiment:
    def __init__(self, bench: Workbench, data: Data, *, k: int, judge: Judge | None, runner: Runner) -> None:
        judged = judge is not None and bench.settings.retriever is not None and not data.has_judgements
        self.scorer = Scorer(turns=data.turns, k=checked_k(k), judged=judged)
        self._bench, self._data, self._judge, self._runner = bench, data, judge, runner
        self._entailers: list[Entailer] = [judge] if judge else []
        self._unpaid: list[Journal] = []
        self._notes: list[str] = []

    def prepare(self, pipelines: Iterable[Pipeline], nli: str | None) -> None:
        """Whatever can still go wrong before the long work does so now."""
        searchers = [self._bench.searcher(self._bench.settings), *(pipeline.searcher for pipeline in pipelines)]
        for searcher in {id(one.retriever): one for one in searchers if one}.values():
            check_corpus(self._data.turns, searcher)
        if nli:
            self._entailers.insert(0, NLI(nli))

    def raw(self) -> Scored:
        typed = [Output(text=turn.query) for turn in self._data.turns]
        outputs = self._search(RAW, typed, self._bench.searcher(self._bench.settings))
        columns = self.scorer.decisions(outputs) | self.scorer.retrieval(outputs)
        if "MRR" in columns and not np.nansum(columns["MRR"]):
            self._notes.append("No raw query found any judged document. Are the store's ids those of the labels?")
        return Scored(outputs, columns)

    def reference(self) -> Scored:
        """A turn with no reference is searched as typed, so that all the figures cover the same turns."""
        if not any(turn.rewrite.strip() for turn in self._data.turns):
            return Scored((), {})
        written = [Output(text=turn.rewrite.strip() or turn.query) for turn in self._data.turns]
        outputs = self._search(REFERENCE, written, self._bench.searcher(self._bench.settings))
        return Scored(outputs, self.scorer.retrieval(outputs))

    def run(self, pipeline: Pipeline) -> Scored:
        outputs = self._search(pipeline.name, self._rewrite(pipeline), pipeline.searcher)
        columns = self.scorer.text(outputs) | self.scorer.retrieval(outputs) | self._intent(pipeline.name, outputs)
        return Scored(outputs, columns)

    def finish(self) -> None:
        """Only what an LLM wrote is kept beyond a finished run. The rest is measured afresh each time."""
        for journal in self._unpaid:
            journal.discard()

    def warnings(self) -> Iterator[str]:
        yield from self._notes
        labelled = any(turn.rewrite or turn.must_contain or turn.judgements for turn in self._data.turns)
        if not (labelled or self.scorer.judged):
            yield (
                "The data has no labels, so neither gain nor harm was measured. Add a rewrite or ground_truth_ids "
                "column, or let an LLM judge the hits, with --corpus PATH --judge PROVIDER:MODEL."
            )
        if self._judge and self.scorer.judged:
            yield f"The data has no ground_truth_ids, so the retrieval figures are model-judged, by {self._judge.name}."
        if self._judge and self._judge.problem:
            yield f"The judge gave no opinion on some turns. The first: {self._judge.problem}"

    def _rewrite(self, pipeline: Pipeline) -> Sequence[Output]:
        if pipeline.rewriting is None:
            return pipeline.stored
        journal = Journal(pipeline.signature, fresh=self._runner.fresh) if pipeline.signature else None
        if journal and not pipeline.paid:
            self._unpaid.append(journal)
        outputs, resumed = self._runner.rewrite(pipeline.name, self._data.turns, pipeline.rewriting, journal)
        if resumed:
            self._notes.append(
                f"{pipeline.name}: {resumed:,} outputs came from the cache of an earlier run, with the latency and "
                "cost that they had then. --fresh makes them anew."
            )
        return outputs

    def _search(self, name: str, outputs: Sequence[Output], searcher: "Searcher | None") -> Sequence[Output]:
        judge = self._judge if self.scorer.judged else None
        if searcher is None or not (judge or self._data.has_judgements):
            return outputs
        found = self._runner.search(name, self._data.turns, outputs, searcher, k=self.scorer.k, judge=judge)
        return [output.missed(output.error) if output.error else output for output in found]

    def _intent(self, name: str, outputs: Sequence[Output]) -> Columns:
        async def score(at: int) -> dict[str, float]:
            reference = self._data.turns[at].rewrite.strip()
            kept = await preserves_intent(outputs[at].text, reference, self._entailers) if reference else None
            return {} if kept is None else {INTENT: kept}

        if not self._entailers:
            return {}
        return self.scorer.columns(self._runner.each(f"checked for intent for {name}", len(outputs), score))


def checked_k(k: int) -> int:
    if not isinstance(k, int) or k < 1:
        raise ConfigError(f"k is how many hits count, so it must be 1 or more, not {k!r}.")
    return k


def check_corpus(turns: Sequence[LabelledTurn], searcher: "Searcher") -> None:
    """Only a local corpus can be checked for the judged ids. A remote store does not list its own."""
    documents = getattr(searcher.retriever, "documents", tuple)
    if any(turn.judgements for turn in turns) and (ids := {document.id for document in documents()}):
        check_judged_ids(turns, ids)
