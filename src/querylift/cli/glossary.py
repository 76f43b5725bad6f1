"""querylift glossary: draft a glossary from documents, or check one."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Draft a glossary from your documents, or check one.", no_args_is_help=True)


@app.command()
def mine(
    corpus: Annotated[Path, typer.Argument(help="A table of passages, or a folder of Markdown, text and PDF files.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .txt (Solr), .csv, .tsv, .xlsx, .json or .jsonl file. Default: stdout."),
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="Keep what is defined at least this many times.")] = 1,
) -> None:
    """Draft a glossary from definitions such as "free cash flow (FCF)" and "以下简称"."""
    from querylift.expand.mining import mine_definitions
    from querylift.files.corpus import read_corpus
    from querylift.files.glossary_rules import solr_line
    from querylift.files.sources import suffix_of
    from querylift.files.writing import check_output, write_table, write_text

    check_output(output, corpus)
    found = mine_definitions((document.id, document.text) for document in read_corpus(corpus))
    kept = [one for one in found if one.count >= min_count]
    if not kept:
        hint = (
            "Lower --min-count" if found else 'They look like "free cash flow (FCF)" or "中国工商银行（以下简称工行）"'
        )
        typer.echo(f"No definitions found in {corpus}, so nothing was written. {hint}.", err=True)
        return
    solr = "".join(
        f"# {one.count}x, first in {' '.join(one.source.split())}\n{solr_line([one.short, one.full])}\n" for one in kept
    )
    if output is None or str(output) == "-":
        typer.echo(solr, nl=False)
    elif suffix_of(output) in (".txt", ""):
        write_text(output, solr)
    else:
        rows = ({"term": one.short, "full_name": one.full, "count": one.count, "source": one.source} for one in kept)
        write_table(output, rows)
    typer.echo(f"Definitions found: {len(kept):,}. Read them through, then use the file with --glossary.", err=True)


@app.command()
def check(glossary: Annotated[list[str], typer.Argument(help='Glossary files, or "finance".')]) -> None:
    """Load a glossary, count its terms, and list those that are in more than one group."""
    from querylift.files.glossaries import read_glossary

    loaded = read_glossary(*glossary)
    typer.echo(f"terms: {len(loaded):,}, groups: {len(loaded.groups):,}, one-way terms: {len(loaded.expansions):,}")
    for term, groups in loaded.ambiguous().items():
        typer.echo(f"{term} is in {len(groups)} groups: {' | '.join(', '.join(group) for group in groups)}")
