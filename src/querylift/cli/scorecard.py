"""The tables of an evaluation, in a terminal."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from querylift.cli.display import console, one_line
from querylift.evaluate import Report, tables

_STYLES = {"": "", "good": "green", "bad": "red", "quiet": "dim"}
_LISTED_FAILURES = 10
_WIDTH_IN_A_LOG = 170  # Room for four pipelines and their marks.


def show_tables(found: Iterable[tables.Table]) -> None:
    out = console()
    if not out.is_terminal:
        out.width = _WIDTH_IN_A_LOG
    for one in found:
        table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(one.headers))
        # Notes get a column of their own, so that the figures beside them line up.
        noted = [any(cell.note for cell in column) for column in zip(*one.rows, strict=True)]
        for place, header in enumerate(one.headers):
            table.add_column(Text(one_line(header)), justify="left" if place < one.words else "right", overflow="fold")
            if noted[place]:
                table.add_column()
        for row in one.rows:
            table.add_row(
                *(text for cell, has_notes in zip(row, noted, strict=True) for text in _texts(cell, has_notes))
            )
        out.print(Text(f"\n{one_line(one.title)}", "bold"), table)


def show_report(report: Report) -> None:
    out = console()
    out.print(Text(one_line(tables.heading(report)), "bold"), soft_wrap=True)
    for part in (tables.scorecard, tables.comparisons, tables.breakdowns, tables.stages, _failures, tables.unmeasured):
        show_tables(part(report))
    out.print("\nEvery mark that was measured is met." if report.passed else "\nMarks missed", style="bold")
    for miss in report.misses:
        out.print(Text(f"✗ {one_line(miss)}", "red"), soft_wrap=True)


def _failures(report: Report) -> Iterable[tables.Table]:
    for name, result in report.pipelines.items():
        rows = [[tables.Cell(text[:200]) for text in failure.values()] for failure in result.failed[:_LISTED_FAILURES]]
        if rows:
            more = f": the first {len(rows)} of {len(result.failed):,}; --json lists all" * (
                len(result.failed) > len(rows)
            )
            yield tables.Table(f"Failed queries of {name}{more}", ["id", "query", "error"], rows, words=3)


def _texts(cell: tables.Cell, with_note: bool) -> list[Text]:
    return [Text(one_line(text), _STYLES[cell.tone]) for text in (cell.text, cell.note)[: 1 + with_note]]
