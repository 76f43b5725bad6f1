"""A report as one HTML file."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files

from querylift.evaluate import tables
from querylift.evaluate.marks import MISSED, PASS
from querylift.evaluate.page.cases import case_list
from querylift.evaluate.page.charts import funnel_chart, gain_chart
from querylift.evaluate.report import Report
from querylift.files.pages import Html, page, table, tag

_TONES = {"quiet": "muted"}


def report_page(report: Report) -> str:
    style = Html(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    signature = json.dumps({"data": report.data, "settings": report.settings}, ensure_ascii=False, indent=2)
    pipelines = {name: result.settings for name, result in report.pipelines.items()}
    return page(
        "querylift evaluation",
        tag("style", style),
        tag("p", tables.heading(report), class_="muted"),
        _verdict(report),
        *(tag("p", warning, class_="warning") for warning in report.warnings),
        *_section("Scorecard", *_tiles(report), *_tables([*tables.scorecard(report), *tables.unmeasured(report)])),
        *_section("Comparison", *_tables([*tables.comparisons(report), *tables.breakdowns(report)])),
        *_section("Gain against latency", gain_chart(report)),
        *_section("The funnel", *funnel_chart(report), *_tables(tables.stages(report))),
        *_section("Worst cases", case_list(report)),
        *_section(
            "Settings",
            tag("details", tag("summary", "The data, the marks and the store"), tag("pre", signature)),
            tag(
                "details",
                tag("summary", "Each pipeline"),
                tag("pre", json.dumps(pipelines, ensure_ascii=False, indent=2)),
            ),
        ),
    )


def _section(title: str, *body: Html) -> list[Html]:
    return [tag("h2", title), *body] if body else []


def _verdict(report: Report) -> Html:
    if report.passed:
        return tag("div", tag("b", "Every mark that was measured is met."), class_="verdict pass")
    misses = tag("ul", *(tag("li", miss) for miss in report.misses))
    return tag("div", tag("b", "Not every mark is met."), misses, class_="verdict missed")


def _tiles(report: Report) -> Iterator[Html]:
    """Each measure that has a mark, at a glance."""
    for pipeline, result in report.pipelines.items():
        tiles = []
        for name, measure in result.measures.items():
            if measure.mark is not None:
                definition = report.definitions[name]
                value = "not measured" if measure.mean is None else definition.show(measure.mean)
                sign, state = {PASS: ("✓", PASS), MISSED: ("✗", MISSED)}.get(measure.verdict, ("", "open"))
                mark = tag("small", f"{sign} {report.mark_of(name, measure)}")
                tiles.append(tag("div", tag("span", definition.label), tag("b", value), mark, class_=f"tile {state}"))
        if tiles:
            yield tag("section", tag("h3", pipeline), tag("div", *tiles, class_="tiles"))


def _tables(found: Iterable[tables.Table]) -> Iterator[Html]:
    for one in found:
        rows = ([_cell(cell) for cell in row] for row in one.rows)
        yield tag("section", tag("h3", one.title), table(one.headers, rows, numeric=range(one.words, len(one.headers))))


def _cell(cell: tables.Cell) -> Html:
    note = tag("small", f" {cell.note}") if cell.note else None
    return tag("span", cell.text, note, class_=_TONES.get(cell.tone, cell.tone))
