"""Finds the set-up that pays: chosen on half of the conversations, and confirmed on the other half."""

from dataclasses import replace

from querylift.config import Settings
from querylift.errors import ConfigError, InputError
from querylift.evaluate.conversations import halves
from querylift.evaluate.data import Data, Source, read_data
from querylift.evaluate.evaluation import Setup, evaluate, read_settings
from querylift.evaluate.experiment import check_corpus, checked_k
from querylift.evaluate.lineup import RAW
from querylift.evaluate.marks import MOST_DEGRADATION
from querylift.evaluate.paired import LEAST_GAIN, Comparison, compare
from querylift.evaluate.pipelines import Workbench
from querylift.evaluate.report import Report
from querylift.evaluate.running import Runner
from querylift.evaluate.scores import Column, Scorer, lost, mean
from querylift.evaluate.tuning.climb import climb
from querylift.evaluate.tuning.outcome import Tuning
from querylift.evaluate.tuning.trials import Trial, Trials, rightness

__all__ = ["Tuning", "tune"]


def tune(
    data: Data | Source, *, budget_ms: float, settings: Setup = None, k: int = 5, runner: Runner | None = None
) -> Tuning:
    """The best set-up whose P95 is within `budget_ms` and that degrades at most 3% of queries.

    `settings` holds what may be used: a store, an LLM, a glossary. The split follows the seed of `read_data`.
    """
    if not 0 < budget_ms < float("inf"):
        raise ConfigError(f"The latency budget is in milliseconds, and must be above 0, not {budget_ms}.")
    data, runner = data if isinstance(data, Data) else read_data(data), runner or Runner()
    chosen_on, reported_on = halves(data.turns, data.selection["seed"])
    with Workbench(read_settings(settings), data) as bench:
        for half in (chosen_on, reported_on):
            _check_labels(data, Scorer(turns=half, k=checked_k(k)), has_store=bench.settings.retriever is not None)
        if searcher := bench.searcher(bench.settings):
            check_corpus(data.turns, searcher)
        trials = Trials(bench, Scorer(turns=chosen_on, k=k), budget_ms, runner)
        best, helps = climb(trials, bench.settings)

    held_out = replace(data, turns=reported_on, selection={**data.selection, "held_out": True})

    def measure(settings: Settings) -> Report:
        return evaluate(held_out, settings=settings, k=k, budget_ms=budget_ms, runner=runner)

    plain, goal = trials.done[0], trials.scorer.goal if trials.searches else "turns handled rightly"
    kept, report, gain = plain, measure(plain.settings), None
    verdict = [f"No other set-up within the limits gains on the plain pipeline: the gain is under {LEAST_GAIN:.0%}."]
    if best is not plain:
        rival = measure(best.settings)
        gain = compare(_right(report), _right(rival))
        doubt = _broken_limit(rival, budget_ms) or ("" if plain.problem else _too_little(gain))
        verdict = [
            f"The best trial was: {best.label}.",
            f"Held out, it changes {goal} by {_shown(gain)} from the plain pipeline.",
        ]
        if doubt:
            verdict.append(f"That {doubt}.")
        else:
            kept, report = best, rival
            verdict += [f"The plain pipeline broke a limit in its trial: {plain.problem}."] * bool(plain.problem)
    verdict += _recommendation(kept, plain, report, goal, budget_ms)
    return Tuning(
        settings=kept.settings,
        label=kept.label,
        verdict=verdict,
        gain=gain,
        report=report,
        goal=goal,
        budget_ms=budget_ms,
        chosen_on=len(chosen_on),
        trials=trials.done,
        helps=helps,
        warnings=[*trials.warnings.values(), *report.warnings],
    )


def _check_labels(data: Data, scorer: Scorer, *, has_store: bool) -> None:
    if has_store and data.has_judgements:
        labelled = any(turn.judgements for turn in scorer.turns)
    else:
        labelled = any(turn.history and one is not None for turn, one in zip(scorer.turns, scorer.depends, strict=True))
    if not labelled:
        raise InputError(
            f"{data.name} has too few labels to tune on. It needs something to search (--corpus) and a column headed "
            "ground_truth_ids or 相关文档, with the passages or files that answer each query; or turns with a history "
            "and a rewrite. For a log with no labels, try: querylift profile"
        )


def _right(report: Report, name: str = "") -> Column:
    scorer = Scorer(turns=report.turns, k=report.settings["k"])
    return rightness(scorer, report.outputs[name or next(iter(report.pipelines))])


def _broken_limit(report: Report, budget_ms: float) -> str:
    if (p95 := report.measures["P95"].mean or 0) > budget_ms:
        return f"takes {p95:,.1f} ms at P95 on the held-out turns, which is over the budget of {budget_ms:,g} ms"
    if (share := mean(lost(_right(report, RAW), _right(report))) or 0) > MOST_DEGRADATION:
        return f"degrades {share:.1%} of the held-out turns, which is over the limit of {MOST_DEGRADATION:.0%}"
    return ""


def _too_little(gain: Comparison | None) -> str:
    if gain is None or gain.change < LEAST_GAIN:
        return f"is a gain of under {LEAST_GAIN:.0%}"
    return "" if gain.significant else "is within the noise"


def _recommendation(kept: Trial, plain: Trial, report: Report, goal: str, budget_ms: float) -> list[str]:
    lines = [f"Recommended: {'the plain pipeline, with no expansion and no LLM' if kept is plain else kept.label}."]
    if kept is not plain or any(turn.history for turn in report.turns):
        gain = compare(_right(report, RAW), _right(report))
        doubt = _too_little(gain)
        lines.append(
            f"Against the raw query, it changes {goal} by {_shown(gain)}" + f", which {doubt}" * bool(doubt) + "."
        )
    if broken := _broken_limit(report, budget_ms):
        lines.append(f"Even this {broken}.")
    return lines


def _shown(gain: Comparison | None) -> str:
    if gain is None:
        return "an unknown amount"
    low, high = gain.interval
    return f"{gain.change * 100:+.1f} points (95% interval {low * 100:+.1f} to {high * 100:+.1f})"
