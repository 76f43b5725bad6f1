"""A probe's report in the terminal."""

import sys

from rich.table import Table
from rich.text import Text

from querylift.augment.probe.report import TALLY_HEADERS, Report, percent
from querylift.augment.probe.results import Attempt
from querylift.cli.display import console, labelled_lines, one_line, warn
from querylift.text.messages import clipped

_EXAMPLES = 5
_REGRESSIONS = 20
_WARNINGS = 3
_EXCERPT = 100
_CHECKED_BY = {
    "ids": "expected ids",
    "keywords": "keywords",
    "judge": "the judge",
    "original": "agreement with the original's answer",
}


def show(report: Report, *, briefly: bool) -> None:
    """The whole summary on stdout or, `briefly`, just the warnings and the conclusion on stderr."""
    _warn(report)
    if briefly:
        return print(report.conclusion, file=sys.stderr)
    out = console()
    out.print(_overview(report))
    if report.total.pass_rate is not None:
        out.print("", _by_kind(report))
    if report.regressions:
        out.print(Text("\nRight in the baseline, and not now", "bold"), _regressions(report))
    if worst := [] if report.regressions else report.worst(_EXAMPLES):
        out.print("\nWorst examples", style="bold")
    for one, variant in worst:
        example = labelled_lines()
        example.add_row("original", _exchange(one.original))
        example.add_row(Text(one_line(variant.wording.kind)), _exchange(variant))
        example.add_row("why", Text(_excerpt(variant.reason), "red"))
        out.print(example, "")
    return out.print(Text("\n" * (not worst) + report.conclusion, "bold" if report.passed else "bold red"))


def _overview(report: Report) -> Table:
    total, lines = report.total, labelled_lines()
    lines.add_row("target", Text(one_line(report.target)))
    if checks := [f"{_CHECKED_BY[name]} ({count:,})" for name, count in report.checks.items()]:
        lines.add_row("checked by", ", ".join(checks))
    lines.add_row("originals", ", ".join(f"{count:,} {name}" for name, count in report.originals.items() if count))
    if total.break_rate is not None:
        counts = f"{total.broke:,} of {total.held + total.broke:,} variants were wrong where the original was right"
        lines.add_row("break rate", f"{percent(total.break_rate)}: {counts}")
    if (usage := report.usage).calls:
        lines.add_row(
            "judge", f"calls {usage.calls:,}, tokens in {usage.prompt_tokens:,}, out {usage.completion_tokens:,}"
        )
    return lines


def _by_kind(report: Report) -> Table:
    table = Table(*TALLY_HEADERS, box=None, pad_edge=False, header_style="dim")
    for column in table.columns[1:]:
        column.justify = "right"
    for row in report.tally_rows():
        table.add_row(*(Text(one_line(cell)) for cell in row))
    return table


def _regressions(report: Report) -> Table:
    lines = labelled_lines()
    for one, attempt in report.regressions[:_REGRESSIONS]:
        why = Text(f"  {_excerpt(attempt.reason)}", "red")
        lines.add_row(Text(one_line(one.case.id)), _exchange(attempt) + why)
    if (more := len(report.regressions) - _REGRESSIONS) > 0:
        lines.add_row("", f"and {more:,} more, which --report FILE.html lists")
    return lines


def _warn(report: Report) -> None:
    # In the order in which they came up, so that a cause is named before what was left unsent because of it.
    for (outcome, reason), count in list(report.troubles.items())[:_WARNINGS]:
        warn(f"{outcome} ({count:,}): {reason}")
    if (more := len(report.troubles) - _WARNINGS) > 0:
        warn(f"{more:,} more causes left wordings with no verdict. --report FILE.html shows every one.")
    if wrong := [one for one in report.questions if one.original.outcome == "wrong"]:
        warn(
            f"{len(wrong):,} of {len(report.questions):,} originals were answered wrongly, so their variants do not "
            f"count. The first is {_excerpt(wrong[0].case.query)!r}: {wrong[0].original.reason}"
        )
    unused = [one for one in report.questions if one.case.ids and one.checks and "ids" not in one.checks]
    if unused and not any(one.original.ids for one in unused):
        warn(f"the expected ids of {len(unused):,} questions are not used: no ids were found in the replies.")
    if any(one.case.reference and one.checks == ("original",) for one in report.questions):
        warn("references are not used without --judge PROVIDER:MODEL, so the originals' answers are taken as right.")


def _exchange(attempt: Attempt) -> Text:
    return Text.assemble(_excerpt(attempt.wording.query), (f"  → {_excerpt(attempt.reply)}", "dim"))


def _excerpt(text: str) -> str:
    return one_line(clipped(text, _EXCERPT))
