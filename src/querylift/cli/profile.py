"""querylift profile"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from querylift.cli.options import AsJson, ConfigFile, Setup

if TYPE_CHECKING:
    from querylift.evaluate import Profile


def profile(
    log: Annotated[str, Argument(metavar="LOG", help="A table of queries, one query a line, or - for stdin.")],
    config: ConfigFile = None,
    glossary: Annotated[
        list[str] | None, Option(metavar="FILE", help="The terms that you have: a file, or 'finance'. May be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Describe a log, and say which strategies are worth trying. Needs no labels and no LLM."""
    from querylift import evaluate
    from querylift.cli import display
    from querylift.files.writing import json_line

    found = evaluate.profile(log, settings=Setup(config=config, glossary=glossary).settings())
    if as_json:
        print(json_line(found.to_dict()))
    else:
        _show(found)
    for warning in found.warnings:
        display.warn(warning)


def _show(found: "Profile") -> None:
    from querylift.cli.scorecard import show_tables
    from querylift.evaluate.tables import Cell, Table

    lines = {
        **{
            unit: "median {P50:g}, P95 {P95:g}, longest {max:g}".format(**sizes)
            for unit, sizes in found.lengths.items()
        },
        "languages": ", ".join(f"{name} {share:.1%}" for name, share in found.languages.items()),
        "types": ", ".join(f"{name} {share:.1%}" for name, share in found.types.items()),
        "follow-ups": "not measured: it needs a history or conversation_id column"
        if found.follow_ups is None
        else f"{found.follow_ups:.1%}",
        **{name.replace("_", " "): f"{share:.1%}" for name, share in found.shares.items()},
    }
    sections = {
        f"{found.log}: {found.queries:,} queries": lines,
        "Acronyms that the glossary lacks": {name: f"{n:,}" for name, n in found.unknown_acronyms.items()},
        "Most repeated": {query[:80]: f"{n:,}" for query, n in found.most_repeated.items()},
        "Worth trying, with querylift eval or tune": found.worth_trying
        or {"nothing": "search the queries as they are"},
    }
    show_tables(
        Table(title, ["", ""], [[Cell(name), Cell(text)] for name, text in rows.items()], words=2)
        for title, rows in sections.items()
        if rows
    )
