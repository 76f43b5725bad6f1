"""Tries set-ups on the turns that are for choosing. No model or store is asked the same thing twice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from querylift.config import Settings
from querylift.evaluate.journal import Journal, signature_of
from querylift.evaluate.marks import MOST_DEGRADATION
from querylift.evaluate.outputs import Output
from querylift.evaluate.pipelines import Workbench, asks_an_llm, rewriting_by
from querylift.evaluate.running import Runner
from querylift.evaluate.scores import Column, Scorer, lost, mean
from querylift.evaluate.system import LEVELS, percentiles, stage_times
from querylift.evaluate.tuning import choices
from querylift.evaluate.tuning.remembered import RememberedLLM, RememberedModel, RememberedReranker, RememberedStore
from querylift.files.datasets import LabelledTurn
from querylift.resolve.funnel import Resolve
from querylift.rewriter import Rewriter
from querylift.search import Searcher
from querylift.search.hybrid import Hybrid, stores_of

_IN_SEQUENCE = (*LEVELS, "terms", "auto")
_LEAST_BYPASS = 0.98


@dataclass(frozen=True, kw_only=True)
class Trial:
    """`problem` says which limit it breaks, if any. One that was stopped for being slow has no `score`."""

    label: str
    settings: Settings = field(repr=False)
    score: float | None
    degradation: float | None
    p95_ms: float
    problem: str
    right: Column = field(repr=False)
    steps: set[str] = field(repr=False)

    def beats(self, other: "Trial") -> bool:
        return not self.problem and (bool(other.problem) or (self.score or 0) > (other.score or 0))


def rightness(scorer: Scorer, outputs: Sequence[Output]) -> Column:
    """1 for a hit at K. With nothing to search, 1 for a follow-up resolved or a standalone turn left alone."""
    columns = scorer.retrieval(outputs)
    if scorer.goal in columns:
        return columns[scorer.goal]
    return cast(Column, np.fmax.reduce([np.full(len(outputs), np.nan), *scorer.decisions(outputs).values()]))


class Trials:
    """`done` lists them in order, beginning with the plainest. `raw` is how the queries do as typed."""

    def __init__(self, bench: Workbench, scorer: Scorer, budget_ms: float, runner: Runner) -> None:
        self.scorer, self._budget_ms, self._runner = scorer, budget_ms, runner
        self.done: list[Trial] = []
        self.warnings: dict[str, str] = {}
        self._given, self._plain = bench.settings, choices.plainest(bench.settings)
        unsearched = self._given.changed(expand=(), retriever=None, reranker=None, embedder=bench.embedder(self._given))
        self._rewriter = bench.enter_context(Rewriter(**dict(unsearched)))
        self._model = RememberedModel(cast(Resolve, self._rewriter.parts.steps[0]).model)
        self._llm = self._rewriter.parts.llm and RememberedLLM(self._rewriter.parts.llm)
        searcher = bench.searcher(self._given) if any(turn.judgements for turn in scorer.turns) else None
        self._stores = (
            {RememberedStore(store): weight for store, weight in stores_of(searcher.retriever)} if searcher else {}
        )
        self._reranker = searcher and searcher.reranker and RememberedReranker(searcher.reranker)
        self._rewritten: list[tuple[Settings, list[Output]]] = []
        self._spent: dict[tuple[str, str], float] = {}
        self._least_bypass = 0.0
        self.raw = self._right("raw", self._plain, [Output(text=turn.query) for turn in scorer.turns])
        self.run(self._plain)
        self._least_bypass = min(_LEAST_BYPASS, self._bypass(self._rewritten[0][1]))

    @property
    def searches(self) -> bool:
        return bool(self._stores)

    def run(self, settings: Settings) -> Trial:
        if known := next((trial for trial in self.done if trial.settings == settings), None):
            return known
        label = choices.label(settings, self._plain)
        outputs = self._outputs(label, settings)
        p95 = percentiles([output.ms or 0.0 for output in outputs if output.ms is not None])["P95"]
        stopped = any(output.ms is None for output in outputs)
        right = np.full(len(outputs), np.nan) if stopped else self._right(label, settings, outputs)
        degradation = mean(lost(self.raw, right))
        problems = {
            "over the latency budget": stopped or p95 > self._budget_ms,
            "degrades too many queries": (degradation or 0) > MOST_DEGRADATION,
            "changes standalone turns": self._bypass(outputs) < self._least_bypass,
        }
        trial = Trial(
            label=label,
            settings=settings,
            score=mean(right),
            degradation=degradation,
            p95_ms=p95,
            problem=next((problem for problem, found in problems.items() if found), ""),
            right=right,
            steps={variant.step for output in outputs for variant in output.variants} & set(choices.SINGLE),
        )
        self.done.append(trial)
        return trial

    def _outputs(self, label: str, settings: Settings) -> list[Output]:
        """Weights and fusion change nothing that a model writes, so those trials only weigh the same variants anew."""
        usual = settings.changed(**{name: getattr(self._plain, name) for name in ("strategies", "fusion", "retriever")})
        if (outputs := next((made for known, made in self._rewritten if known == usual), None)) is None:
            self._rewritten.append((usual, outputs := self._rewrite(label, usual)))
        scales = {step: choices.weight(settings, step) / (choices.weight(usual, step) or 1) for step in choices.SINGLE}
        return [
            replace(
                output,
                variants=tuple(replace(one, weight=one.weight * scales.get(one.step, 1)) for one in output.variants),
            )
            for output in outputs
        ]

    def _rewrite(self, label: str, settings: Settings) -> list[Output]:
        searcher = self._searcher(settings)
        changes = dict(choices.plainest(settings)) | {
            name: getattr(settings, name) for name in ("writer", "expand", "glossary")
        }
        changes |= {"model": self._model, "llm": self._llm if settings.llm else None, "cache": False, "reranker": None}
        changes |= {"retriever": searcher and searcher.retriever, "embedder": self._rewriter.parts.embedder}
        rewriting, turns = rewriting_by(self._rewriter.derive(**changes)), self.scorer.turns
        # Past this many slow turns the P95 is over the budget whatever the rest do, so they are not paid for.
        patience = math.ceil(len(turns) / 20) if self.done else math.inf

        async def within_budget(turn: LabelledTurn) -> Output:
            nonlocal patience
            if patience < 0:
                return Output(error="stopped")
            output = self._timed(turn, await rewriting(turn))
            patience -= (output.ms or 0) > self._budget_ms
            return output

        signature = asks_an_llm(settings) and signature_of(settings, self._rewriter.parts.llm)
        journal = Journal(["tune", signature], fresh=self._runner.fresh) if signature else None
        outputs, _ = self._runner.rewrite(label, turns, within_budget, journal)
        for event in (event for output in outputs for event in output.fallbacks()):
            self.warnings.setdefault(
                event.step, f"The step '{event.step}' failed or was late in a trial: {event.reason}"
            )
        return [self._timed(turn, output) for turn, output in zip(turns, outputs, strict=True)]

    def _timed(self, turn: LabelledTurn, output: Output) -> Output:
        """A remembered answer takes no time, so each stage is charged what it took on this turn the first time."""
        if not output.trace:
            return output
        times = {stage: self._spent.setdefault((turn.id, stage), ms) for stage, ms in stage_times(output).items()}
        together = [ms for stage, ms in times.items() if stage not in _IN_SEQUENCE]
        return replace(output, ms=sum(times.get(stage, 0.0) for stage in _IN_SEQUENCE) + max(together, default=0.0))

    def _right(self, label: str, settings: Settings, outputs: Sequence[Output]) -> Column:
        if searcher := self._searcher(settings):
            outputs = self._runner.search(label, self.scorer.turns, outputs, searcher, k=self.scorer.k)
            for output in outputs:
                if output.error:
                    self.warnings.setdefault("query", f"Queries failed in a trial, and count as misses: {output.error}")
        return rightness(self.scorer, outputs)

    def _searcher(self, settings: Settings) -> Searcher | None:
        if not self._stores:
            return None
        stores, weights = list(self._stores), list(self._stores.values())
        if choices.store_weights(settings) != choices.store_weights(self._plain):
            weights = choices.store_weights(settings) or weights
        retriever = Hybrid(*stores, weights=weights) if len(stores) > 1 else stores[0]
        return Searcher(retriever=retriever, fusion=settings.fusion, reranker=self._reranker, depth=settings.depth)

    def _bypass(self, outputs: Sequence[Output]) -> float:
        share = mean(self.scorer.decisions(outputs).get("bypass"))
        return 1.0 if share is None else share
