"""querylift demo"""

from typing import TYPE_CHECKING

from querylift.cli.options import Setup, open_rewriter

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from querylift.files.datasets import LabelledTurn
    from querylift.types import Results

_SHOWN = 3


def demo(setup: Setup) -> None:
    """See follow-ups resolved, with hits before and after. Needs no key and no download."""
    from rich.panel import Panel

    from querylift import handbook
    from querylift.cli import display
    from querylift.files.datasets import read_turns

    out, warnings = display.console(), display.FailureWarnings()
    turns = list(read_turns(handbook.DEMO))
    first_before = first_after = 0
    with open_rewriter(setup.settings().changed(retriever=handbook.PASSAGES)) as rewriter:
        out.print("Each question below follows a chat. BM25 searches a small handbook for it, before and after.\n")
        for turn in turns:
            before = rewriter.search(turn.query, k=_SHOWN, rewrite=False)
            after = rewriter.search(turn.query, turn.history, k=_SHOWN)
            warnings.check(after.rewrite)
            first_before += _is_right_first(turn, before)
            first_after += _is_right_first(turn, after)
            verdict = f"{after.rewrite.status}, {after.rewrite.ms:.0f} ms"
            card = _card(turn, before, after)
            out.print(Panel(card, subtitle=verdict, subtitle_align="right", border_style="dim", width=110))
    out.print(
        f"\nThe right passage ([green]✓[/]) is first for [bold]{first_before} of {len(turns)}[/] questions as typed, "
        f"and for [bold green]{first_after} of {len(turns)}[/] with querylift.\n"
        'Try your own: [bold]querylift search "QUESTION" --history chat.json --corpus docs/ --explain[/]'
    )


def _is_right_first(turn: "LabelledTurn", results: "Results") -> bool:
    return any(hit.id in turn.ground_truth_ids for hit in results.hits[:1])


def _card(turn: "LabelledTurn", before: "Results", after: "Results") -> "Table":
    from rich.table import Table
    from rich.text import Text

    from querylift.cli import display

    rewrite = after.rewrite
    card = display.labelled_lines()
    for message in turn.history:
        card.add_row(message.role, Text(message.content, "dim"))
    card.add_row("user", Text(turn.query, "bold"))
    if rewrite.text != rewrite.query:
        card.add_row("rewritten", display.restored(rewrite))
    elif rewrite.variants:
        card.add_row("unsure", Text(f"kept as it is, and searched along with: {rewrite.variants[0].text}", "yellow"))
    else:
        card.add_row("untouched", "kept as it is")

    hits = Table(box=None, pad_edge=False, header_style="dim underline", expand=True)
    for heading in ("before", "after"):
        hits.add_column(heading, ratio=1, no_wrap=True)
    hits.add_row(_titles(turn, before), _titles(turn, after))
    card.expand, card.columns[0].width, card.columns[1].ratio = True, 11, 1
    card.add_row("hits", hits)
    return card


def _titles(turn: "LabelledTurn", results: "Results") -> "Text":
    from rich.text import Text

    lines = []
    for rank, hit in enumerate(results.hits, 1):
        right = hit.id in turn.ground_truth_ids
        lines.append(Text(f"{'✓' if right else ' '} {rank}. {hit.text.splitlines()[0]}", "green" if right else ""))
    return Text("\n").join(lines or [Text("  nothing", "dim")])
