"""What a reader must know before trusting a report's figures."""

from collections.abc import Iterator, Mapping, Sequence

from querylift.evaluate.outputs import Output
from querylift.evaluate.saved import SavedReport
from querylift.evaluate.summary import Result


def about_outputs(name: str, outputs: Sequence[Output]) -> Iterator[str]:
    if errors := [output.error for output in outputs if output.error]:
        yield f"{name}: {len(errors):,} of {len(outputs):,} queries failed, and count as misses. The first: {errors[0]}"
    if events := [found[0] for output in outputs if (found := output.fallbacks())]:
        first = f"{events[0].step}: {events[0].reason}"
        yield f"{name}: a step failed or was late on {len(events):,} of {len(outputs):,} queries. The first: {first}"


def about_result(name: str, result: Result) -> Iterator[str]:
    if result.comparisons:
        measure, comparison = next(iter(result.comparisons.items()))
        if comparison.too_small:
            low, high = (f"{end * 100:+.1f}" for end in comparison.interval)
            spread = f", which could be anywhere from {low} to {high} points" * (low != high)
            yield f"{name}: a set of {comparison.n:,} turns is too small to tell the change in {measure}{spread}."
    for measure, figure in result.measures.items():
        if figure.unjudged and measure in ("intent_preservation", "answered"):
            yield (
                f"{name}: {measure} leaves out {figure.unjudged:,} turns that were not judged. "
                "An English-only model does not judge Chinese, and an LLM must answer yes or no."
            )


def about_saved(saved: SavedReport, digest: str, results: Mapping[str, Result]) -> Iterator[str]:
    if saved.digest != digest:
        yield f"{saved.name} was made from other data, so only the turns with the same ids are compared."
    for name, result in results.items():
        if gone := [measure for measure in saved.columns_for(name) if measure not in result.comparisons]:
            yield f"{name}: {saved.name} has {', '.join(gone)}, but this run does not, so a drop there would not show."
