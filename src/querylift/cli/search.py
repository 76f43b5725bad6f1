"""querylift search"""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from querylift.cli.options import AsJson, Explain, Setup, Store, open_rewriter
from querylift.cli.queries import Queries
from querylift.errors import ConfigError, InputError

if TYPE_CHECKING:
    from querylift.types import Results, Turn


def search(
    queries: Queries,
    store: Store,
    setup: Setup,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many hits.")] = 5,
    no_rewrite: Annotated[bool, Option("--no-rewrite", help="Search for the query as it came, to compare.")] = False,
    filter: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="Only hits with this metadata. Repeat it, or give JSON.")
    ] = None,
    as_json: AsJson = False,
    explain: Explain = False,
) -> None:
    """Search for a query and its rewrites, and fuse the hits.

    Searches --corpus, or the retriever of the config. With --input, prints one line of JSON for each row.
    """
    from querylift.cli import display
    from querylift.files.writing import check_output, json_line

    settings = store.applied_to(setup.settings())
    if settings.retriever is None:
        raise ConfigError("There is nothing to search. Add --corpus PATH, or -c with a config that has a retriever.")
    check_output(queries.output, store.corpus, formats=None)
    options: dict[str, Any] = {"k": k, "filter": _read_filter(filter or []), "rewrite": not no_rewrite}
    one = None if queries.input else queries.read_one()
    warnings = display.FailureWarnings()
    with open_rewriter(settings) as rewriter:

        async def record(query: str, history: "tuple[Turn, ...]") -> dict[str, Any]:
            results = await rewriter.asearch(query, history, **options)
            warnings.check(results.rewrite)
            return _record(results, whole=explain)

        if one is None:
            return queries.run_file(record, settings, command="search", explain=explain, **options)
        results = rewriter.search(*one, **options)
    warnings.check(results.rewrite)
    if as_json:
        return print(json_line(_record(results, whole=True)))
    if explain:
        display.explain(results.rewrite)
        print()
    elif results.rewrite.text != results.rewrite.query:
        print(f"Searched for: {display.one_line(results.rewrite.text)}", file=sys.stderr)
    if not results.hits:
        print(f"No document matches the query{' and the filter' if filter else ''}.", file=sys.stderr)
    return display.show_hits(results.hits, found_by=explain)


def _record(results: "Results", *, whole: bool) -> dict[str, Any]:
    rewrite = results.rewrite
    if whole:
        return {**rewrite.to_dict(), "hits": [vars(hit) for hit in results.hits]}
    hits = [{"id": hit.id, "score": hit.score} for hit in results.hits]
    return {"query": rewrite.query, "text": rewrite.text, "status": rewrite.status, "ms": rewrite.ms, "hits": hits}


def _read_filter(clauses: list[str]) -> dict[str, Any] | None:
    """Every field must match. One that is given twice may have either value."""
    filter: dict[str, Any] = {}
    for clause in clauses:
        field, equals, value = (part.strip() for part in clause.partition("="))
        try:
            if field.startswith("{"):
                filter |= json.loads(clause)
                continue
        except ValueError:
            equals = ""
        if not (field and equals):
            raise InputError(f"""The filter {clause!r} cannot be read. Write team=hr, or JSON: '{{"team": "hr"}}'.""")
        earlier = filter.get(field, [])
        filter[field] = [*(earlier if isinstance(earlier, list) else [earlier]), value] if field in filter else value
    return filter or None
