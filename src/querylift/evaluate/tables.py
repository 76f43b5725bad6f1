"""A report's figures as tables of text, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from querylift.evaluate.marks import MISSED, PASS
from querylift.evaluate.measures import NOT_MEASURED, Measure
from querylift.evaluate.paired import Comparison
from querylift.evaluate.report import Report
from querylift.evaluate.system import LEVELS

Tone = Literal["", "good", "bad", "quiet"]
_FACETS = {"language": "By language", "kind": "By kind", "type": "By type of query"}
_ABSENT_TEXT = "–"


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    note: str = ""


@dataclass(frozen=True)
class Table:
    """The first `words` columns hold words, and the others figures."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    words: int = 1


def heading(report: Report) -> str:
    data = report.data
    picked = [word for word, given in (("sampled", data["sample"]), ("held out", data["held_out"])) if given]
    return f"{data['name']}: {data['turns']:,} turns" + f", {' and '.join(picked)} with seed {data['seed']}" * bool(
        picked
    )


def scorecard(report: Report) -> Iterator[Table]:
    for dimension in ("text", "retrieval", "system"):
        found = {
            name: [result.measures.get(name, Measure()) for result in report.pipelines.values()]
            for name, definition in report.definitions.items()
            if definition.dimension == dimension
        }
        found = {name: row for name, row in found.items() if any(one.mean is not None for one in row)}
        beside = [
            side for side in ("raw", "reference") if any(getattr(row[0], side) is not None for row in found.values())
        ]
        rows = []
        for name, row in found.items():
            label = Cell(report.definitions[name].label, note="model-judged" * any(one.model_judged for one in row))
            others = (_figure(report, name, getattr(row[0], side), absent="") for side in beside)
            rows.append([label, *(_marked(report, name, one) for one in row), *others])
        if rows:
            yield Table(dimension.capitalize(), ["", *report.pipelines, *beside], rows)


def unmeasured(report: Report) -> Iterator[Table]:
    """What the measures that could not be taken would need."""
    labels: dict[str, dict[str, None]] = {}
    for result in report.pipelines.values():
        for name, measure in result.measures.items():
            if measure.mean is None:
                labels.setdefault(measure.needs, {})[report.definitions[name].label] = None
        if "expansion_gain" in result.measures and result.measures["P95"].mark is None:
            labels["your own budget (--budget-ms N)"] = {"an expansion's latency against its mark": None}
    if rows := [[Cell(", ".join(names)), Cell(needs, "quiet")] for needs, names in labels.items()]:
        yield Table("Not measured", ["", "needs"], rows, words=2)


def comparisons(report: Report) -> Iterator[Table]:
    rows = []
    for pipeline, result in report.pipelines.items():
        for place, (name, one) in enumerate(result.comparisons.items()):
            if not place or one.better or one.worse:
                interval = "{:+.1f} to {:+.1f}".format(*(end * 100 for end in one.interval))
                figures = (f"{one.change * 100:+.1f} pts", interval, f"{one.better:,}", f"{one.worse:,}", f"{one.n:,}")
                definition = report.definitions[name]
                reading = _reading(one, definition.lower_is_better)
                rows.append([Cell("" if place else pipeline), Cell(definition.label), *map(Cell, figures), reading])
    if rows:
        headers = ["", "", "change", "95% interval", "better", "worse", "turns", ""]
        yield Table(f"Against {report.baseline}", headers, rows, words=2)


def breakdowns(report: Report) -> Iterator[Table]:
    """One pipeline gets its main measures side by side. Several get only the first, so that they can be compared."""
    first = next(iter(report.pipelines.values()))
    wanted = (report.goal, "degradation", "resolution", "bypass")
    main = [name for name in wanted if first.measures[name].mean is not None]
    several = len(report.pipelines) > 1
    if not main:
        return
    shown = [(pipeline, name) for pipeline in report.pipelines for name in (main[:1] if several else main)]
    for facet, title in _FACETS.items():
        rows = []
        for group, measures in first.by[facet].items():
            raw = _figure(report, main[0], measures.get(main[0], Measure()).raw)
            cells = (_changed(report, name, report.pipelines[one].by[facet][group].get(name)) for one, name in shown)
            turns = max((measure.n for measure in measures.values()), default=0)
            rows.append([Cell(group), Cell(f"{turns:,}", "quiet"), raw, *cells])
        if rows:
            headers = ["", "turns", "raw" if several else f"raw {main[0]}", *(pair[not several] for pair in shown)]
            yield Table(f"{title}: {main[0]}" if several else title, headers, rows)


def stages(report: Report) -> Iterator[Table]:
    rows = []
    for pipeline, result in report.pipelines.items():
        levels = [level for level in LEVELS if result.funnel.get(level) or level in result.stages]
        for place, stage in enumerate(dict.fromkeys([*levels, *result.stages])):
            figures = result.stages.get(stage, {})
            shares = (
                _figure(report, "failed", one, absent="") for one in (figures.get("share"), result.funnel.get(stage))
            )
            times = (_figure(report, name, figures.get(name)) for name in ("P50", "P95", "P99"))
            rows.append([Cell("" if place else pipeline), Cell(stage), *shares, *times])
    if rows:
        yield Table("Stages", ["", "", "reached", "settled", "P50", "P95", "P99"], rows, words=2)


def _figure(report: Report, name: str, value: float | None, absent: str = _ABSENT_TEXT) -> Cell:
    return Cell(absent if value is None else report.definitions[name].show(value), "quiet")


def _marked(report: Report, name: str, measure: Measure) -> Cell:
    if measure.mean is None:
        return Cell(NOT_MEASURED if measure.needs else "", "quiet")
    tones: dict[str, tuple[str, Tone]] = {PASS: ("✓", "good"), MISSED: ("✗", "bad"), NOT_MEASURED: ("?", "")}
    sign, tone = tones.get(measure.verdict, ("", ""))
    return Cell(report.definitions[name].show(measure.mean), tone, f"{sign} {report.mark_of(name, measure)}".strip())


def _changed(report: Report, name: str, measure: Measure | None) -> Cell:
    if measure is None or measure.mean is None:
        return Cell(_ABSENT_TEXT, "quiet")
    change = (
        0.0 if measure.raw is None or name in ("resolution", "bypass") else round((measure.mean - measure.raw) * 100, 1)
    )
    tone: Tone = "good" if change > 0 else "bad" if change < 0 else ""
    return Cell(report.definitions[name].show(measure.mean), tone, f"{change:+.1f}" if change else "")


def _reading(comparison: Comparison, lower_is_better: bool) -> Cell:
    if comparison.significant:
        return Cell("worse", "bad") if (comparison.change > 0) == lower_is_better else Cell("better", "good")
    if not (comparison.better or comparison.worse):
        return Cell("the same", "quiet")
    return Cell("too few turns" if comparison.too_small else "within the noise", "quiet")
