"""The measures: their names, how each is shown, and what each needs."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from querylift.evaluate.retrieval_scores import retrieval_names
from querylift.evaluate.scores import ANSWERED

Unit = Literal["share", "points", "score", "ms", "count", "money"]
NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Definition:
    label: str
    dimension: Literal["text", "retrieval", "system"]
    unit: Unit
    needs: str
    lower_is_better: bool = False

    def show(self, value: float) -> str:
        match self.unit:
            case "share":
                return f"{value:.1%}"
            case "points":
                return f"{value * 100:+.1f} pts"
            case "ms":
                return f"{value:,.{int(value < 100)}f} ms"
            case "count":
                return f"{value:,.0f}"
        return f"{value:.3f}" if self.unit == "score" else f"{value:,.{4 if 0 < value < 0.1 else 2}f}"


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One figure over `n` turns. If `mean` is None it was not measured, and `needs` says why.

    `raw` and `reference` are the same figure for the query as typed and for the reference rewrite. `unjudged` counts
    the turns on which a judge gave no opinion. A measure with a `mark` has a `verdict`: pass, missed or not measured.
    """

    mean: float | None = None
    n: int = 0
    needs: str = ""
    raw: float | None = None
    reference: float | None = None
    model_judged: bool = False
    unjudged: int = 0
    mark: float | None = None
    verdict: str = ""

    def to_dict(self) -> dict[str, Any]:
        blank = asdict(Measure())
        given = {name: value for name, value in asdict(self).items() if value != blank[name]}
        return {"mean": self.mean, **given, **({"verdict": NOT_MEASURED} if self.mean is None else {})}


def definitions(k: int, goal: str, *, has_store: bool, has_judgements: bool) -> dict[str, Definition]:
    """Every measure, in the order of a report."""
    reference, outputs = "a rewrite column, with the reference rewrite of each turn", "an output that did not fail"
    follow_ups = "turns that have a history, and a rewrite or must_contain that the query lacks"
    store = "" if has_store else "something to search (--corpus PATH)"
    labels = "" if has_judgements else "ground_truth_ids"
    labelled = " and ".join(filter(None, [store, labels])) or "a search that did not fail"
    searched = labelled if has_judgements else f"{labelled} or an LLM to judge the hits (--judge)"
    if goal == ANSWERED:
        searched = "a yes or no from the judge"
    timed, metered = "an ms column in the outputs", "querylift's own outputs, or a usage column"
    table = {
        "resolution": Definition("resolution", "text", "share", follow_ups),
        "intent_preservation": Definition(
            "intent preserved",
            "text",
            "share",
            "reference rewrites, and an LLM (--judge) or NLI model (--nli) that reads their language",
        ),
        "over_rewriting": Definition("over-rewriting", "text", "share", outputs, True),
        "over_rewriting_before_guard": Definition(
            "over-rewriting before the guard", "text", "share", "querylift's own outputs, with their trace", True
        ),
        "restoration_F1": Definition("restoration F1", "text", "score", "reference rewrites that add words"),
        "exact_match": Definition("exact match", "text", "share", reference),
        "BLEU": Definition("BLEU", "text", "score", reference),
        "ROUGE-L": Definition("ROUGE-L", "text", "score", reference),
        f"Δ{goal}_dependent": Definition(
            f"Δ{goal}, dependent turns",
            "retrieval",
            "points",
            follow_ups if not (store or labels) or goal == ANSWERED else searched,
        ),
        f"Δ{goal}": Definition(f"Δ{goal}, all turns", "retrieval", "points", searched),
        "expansion_gain": Definition(f"Δ{goal} from expansion", "retrieval", "points", searched),
        "degradation": Definition("degradation", "retrieval", "share", searched, True),
    }
    if goal == ANSWERED:
        table[ANSWERED] = Definition(f"answered by the first {k} hits", "retrieval", "share", searched)
    for name in retrieval_names(k):
        table[name] = Definition(name, "retrieval", "share" if name[0] in "HR" else "score", labelled)
    return table | {
        **{name: Definition(f"{name} latency", "system", "ms", timed, True) for name in ("P50", "P95", "P99")},
        "bypass": Definition(
            "bypass", "system", "share", "turns that have a history, and a rewrite equal to the query"
        ),
        "format_failure": Definition("format failures", "system", "share", outputs, True),
        "failed": Definition("failed queries", "system", "share", "", True),
        "fallbacks": Definition("a step failed or was late", "system", "share", "querylift's own outputs", True),
        "llm_calls_per_10k": Definition("LLM calls per 10,000 queries", "system", "count", metered, True),
        "tokens_per_10k": Definition("tokens per 10,000 queries", "system", "count", metered, True),
        "cost_per_10k": Definition(
            "cost per 10,000 queries", "system", "money", "token counts, and [prices] in the config", True
        ),
        "cache_hits": Definition("cache hits", "system", "share", "a pipeline that asks an LLM"),
        "regression": Definition(
            "worst drop from the saved report", "system", "share", "a saved report as the baseline", True
        ),
    }
