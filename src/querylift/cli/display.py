"""How results look in a terminal. Users' text is always plain text here: never markup, never a control code."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from querylift.pipeline import failures
from querylift.text.messages import clipped
from querylift.types import Hit, Rewrite

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_OUTCOME_STYLES = {"failed": "red", "late": "red", "rollback": "red", "unsure": "yellow", "filtered": "yellow"}
_WIDTH_IN_A_PIPE = 120
_EXCERPT_CHARACTERS = 200


def console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE)


def one_line(text: str) -> str:
    """Each control character becomes a space, so offsets still hold."""
    return _CONTROL.sub(" ", text)


def warn(message: str) -> None:
    print(f"Warning: {one_line(message)}", file=sys.stderr)


class FailureWarnings:
    """Says once for each step that it fell back, so that a dead LLM is never mistaken for a quiet one."""

    def __init__(self) -> None:
        self._told: set[tuple[str, str]] = set()

    def check(self, rewrite: Rewrite) -> None:
        for event in failures(rewrite):
            if (event.step, event.outcome) not in self._told:
                self._told.add((event.step, event.outcome))
                warn(f"going on without the step '{event.step}': {event.reason}")


@contextmanager
def progress(unit: str, *, done: int = 0, total: int | None = None, shown: bool = True) -> Iterator[Callable[[], None]]:
    """A counter on stderr, if that is a terminal. Call what this yields after each unit of work."""
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    count = "{task.completed:,.0f}" + (f" of {total:,}" if total else "")
    columns = (BarColumn(), f"{count} {unit}", TimeElapsedColumn())
    hidden = not (shown and sys.stderr.isatty())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(unit, completed=done, total=total)
        yield lambda: bar.advance(task)


def restored(rewrite: Rewrite) -> Text:
    """The text, with what came from the history picked out."""
    text = Text(one_line(rewrite.text), "bold")
    for source in rewrite.sources:
        text.stylize("green", source.start, source.end)
    return text


def labelled_lines() -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    return table


def explain(rewrite: Rewrite) -> None:
    summary = labelled_lines()
    summary.add_row("query", Text(one_line(rewrite.query)))
    summary.add_row("text", restored(rewrite))
    summary.add_row("status", f"{rewrite.status} in {rewrite.ms:.1f} ms")
    for source in rewrite.sources:
        summary.add_row("restored", Text(f'"{one_line(source.text)}" from turn {source.turn + 1} of the history'))
    for variant in rewrite.variants:
        note = f"  ({variant.step}{', made-up passage' * (variant.kind == 'passage')}, weight {variant.weight:.2f})"
        summary.add_row("variant", Text.assemble(one_line(variant.text), (note, "dim")))
    if (usage := rewrite.usage).calls or usage.cache_hits:
        tokens = f"tokens in {usage.prompt_tokens}, out {usage.completion_tokens}"
        summary.add_row("llm", f"calls {usage.calls}, {tokens}, cache hits {usage.cache_hits}")

    trace = Table("stage", "outcome", "ms", "why", box=None, pad_edge=False, header_style="dim")
    trace.columns[2].justify, trace.columns[3].overflow = "right", "fold"
    for event in rewrite.trace:
        why = "\n".join(map(one_line, filter(None, [event.reason, *(f"rejected: {one}" for one in event.rejected)])))
        outcome = Text(event.outcome, _OUTCOME_STYLES.get(event.outcome, ""))
        trace.add_row(event.step, outcome, f"{event.ms:.1f}", Text(why))
    console().print(summary, "", trace)


def show_hits(hits: Sequence[Hit], *, found_by: bool) -> None:
    out = console()
    for rank, hit in enumerate(hits, 1):
        out.print(Text.assemble(f"{rank}. ", (one_line(hit.id), "bold"), (f"  {hit.score:.4g}", "dim")), soft_wrap=True)
        if words := " ".join(one_line(hit.text).split()):
            out.print(Text(f"   {clipped(words, _EXCERPT_CHARACTERS)}"), soft_wrap=True)
        if found_by:
            finders = " | ".join(one_line(text[:60]) for text in hit.found_by)
            out.print(Text(f"   found by: {finders}", "dim"), soft_wrap=True)
