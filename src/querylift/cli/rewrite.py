"""querylift rewrite"""

from typing import TYPE_CHECKING, Any

from querylift.cli.engine import Engine
from querylift.cli.options import AsJson, Explain, Setup, open_rewriter
from querylift.cli.queries import Queries

if TYPE_CHECKING:
    from querylift.types import Turn


def rewrite(queries: Queries, setup: Setup, engine: Engine, as_json: AsJson = False, explain: Explain = False) -> None:
    """Turn a follow-up into a standalone question, and expand it.

    Prints the question, and below it any expansions. With --input, prints one line of JSON for each row.
    """
    from querylift.cli import display
    from querylift.expand.strategies import reads_store
    from querylift.files.writing import json_line
    from querylift.types import KEYWORDS

    settings = setup.settings()
    if not reads_store(settings.expand):  # Then the corpus need not be indexed.
        settings = settings.changed(retriever=None, reranker=None)
    if engine.engine == "ray":
        return engine.run_on_ray(queries, settings)
    one = None if queries.input else queries.read_one()
    warnings = display.FailureWarnings()
    with open_rewriter(settings) as rewriter:

        async def record(query: str, history: "tuple[Turn, ...]") -> dict[str, Any]:
            warnings.check(result := await rewriter.arewrite(query, history))
            return result.to_dict()

        if one is None:
            return queries.run_file(record, settings, command="rewrite")
        warnings.check(result := rewriter.rewrite(*one))
    if as_json:
        return print(json_line(result.to_dict()))
    if explain:
        return display.explain(result)
    print(result.text)
    for variant in result.variants:
        if variant.step not in ("resolve", KEYWORDS):
            label = variant.step + " (made-up passage)" * (variant.kind == "passage")
            print(f"  {label}: {display.one_line(variant.text)}")
    return None
