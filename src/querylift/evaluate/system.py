"""What a pipeline takes and costs: latency, the funnel, and LLM use."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from querylift.config.settings import Prices
from querylift.evaluate.measures import Measure
from querylift.evaluate.outputs import Output
from querylift.types import Status, Usage

LEVELS = ("rules", "gate", "builtin", "llm", "guard")
_LEVEL_OF: dict[str, str] = {
    Status.BYPASS_EMPTY_HISTORY: "rules",
    Status.BYPASS_CHITCHAT: "rules",
    Status.BYPASS_CLASSIFIER_INDEPENDENT: "gate",
    **{status: "guard" for status in Status if status.startswith("ROLLBACK")},
}
_PERCENTILES = (50, 95, 99)
_QUERIES = 10_000


def percentiles(times: Sequence[float]) -> dict[str, float]:
    values = np.percentile(times, _PERCENTILES) if times else ()
    return {f"P{percent}": round(float(value), 3) for percent, value in zip(_PERCENTILES, values, strict=False)}


def system_measures(outputs: Sequence[Output], prices: Prices | None) -> dict[str, Measure]:
    """Latency is that of rewriting. The search that follows is a stage of its own."""
    times = [output.ms for output in outputs if output.ms is not None]
    measures = {name: Measure(mean=value, n=len(times)) for name, value in percentiles(times).items()}
    measures["failed"] = Measure(mean=sum(bool(output.error) for output in outputs) / len(outputs), n=len(outputs))
    if traced := [output for output in outputs if output.status and output.trace]:
        measures["fallbacks"] = Measure(mean=sum(bool(one.fallbacks()) for one in traced) / len(traced), n=len(traced))
    if usages := [output.usage for output in outputs if output.usage is not None]:
        total = sum(usages, Usage())
        amounts: dict[str, float] = {"llm_calls": total.calls, "tokens": total.prompt_tokens + total.completion_tokens}
        if prices or not total.calls:
            amounts["cost"] = prices.cost(total) if prices else 0.0
        for name, amount in amounts.items():
            measures[f"{name}_per_10k"] = Measure(mean=round(amount * _QUERIES / len(usages), 8), n=len(usages))
        if requests := total.calls + total.cache_hits:
            measures["cache_hits"] = Measure(mean=total.cache_hits / requests, n=requests)
    return measures


def stage_times(output: Output) -> dict[str, float]:
    times: dict[str, float] = defaultdict(float)
    for event in output.trace:
        times[event.step] += event.ms
    return times


def stages(outputs: Sequence[Output]) -> dict[str, dict[str, float]]:
    """For each stage, the share of turns that reached it, and its latency on those."""
    times: dict[str, list[float]] = {level: [] for level in LEVELS}
    for output in outputs:
        for stage, ms in stage_times(output).items():
            times.setdefault(stage, []).append(ms)
    return {stage: {"share": len(ms) / len(outputs), **percentiles(ms)} for stage, ms in times.items() if ms}


def funnel(outputs: Sequence[Output]) -> dict[str, float]:
    """The share of turns that each level settled. Empty for another rewriter, which has no such levels."""
    levels = Counter(_level(output) for output in outputs if output.status)
    return {level: levels[level] / levels.total() for level in LEVELS} if levels else {}


def statuses(outputs: Sequence[Output]) -> dict[str, float]:
    counts = Counter(str(output.status) for output in outputs if output.status)
    return {status: number / counts.total() for status, number in counts.most_common()}


def _level(output: Output) -> str:
    reached = (event.step for event in reversed(output.trace) if event.step in LEVELS[:-1])
    return _LEVEL_OF.get(output.status) or next(reached, "builtin")
