"""The results as Markdown, and their place in the manual."""

from collections.abc import Iterator
from pathlib import Path

from plot import plot
from tables import TABLES, markdown_table
from targets import targets

START, END = "<!-- results: written by benchmarks/peers -->", "<!-- end of results -->"
IMAGE = "images/peers.svg"
_TITLES = {"cases": "Follow-ups: CASES", "mtrag": "Follow-ups: MTRAG", "scifact": "Expansion: SciFact"}


def report(results: dict[str, dict]) -> str:
    return "\n\n".join(_blocks(results))


def publish(page: Path, results: dict[str, dict]) -> None:
    """Replace what stands between the page's markers, and draw the plot beside it."""
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{page} has no place for the results. Add the lines {START} and {END}.")
    blocks = [report(results)]
    if picture := plot(results):
        image = page.parent / IMAGE
        image.parent.mkdir(exist_ok=True)
        image.write_text(picture, encoding="utf-8")
        blocks.insert(0, f"![Each method's figures from the follow-up tables, as bars]({IMAGE})")
    page.write_text("\n\n".join([before + START, *blocks, END + after]), encoding="utf-8")


def _blocks(results: dict[str, dict]) -> Iterator[str]:
    for part, result in results.items():
        yield f"### {_TITLES.get(part, TABLES[part].name)}"
        yield _caption(result["setup"])
        yield TABLES[part].markdown(result["rows"])
    if versions := {row.get("version") for result in results.values() for row in result["rows"].values()} - {None}:
        yield f"Versions: {', '.join(sorted(versions))}."
    yield "### Targets"
    yield markdown_table(["Target", "Measured", "Verdict"], targets(results))
    if losses := [loss for part, result in results.items() for loss in TABLES[part].losses(result["rows"])]:
        yield "### Where querylift loses"
        yield markdown_table(["Table", "Figure", "Best rival", "Behind it"], losses)


def _caption(setup: dict) -> str:
    if "turns" not in setup:
        return f"On {setup['machine']}."
    sizes = {"resolution": "resolution is over {} follow-ups", "bypass": "bypass is over {} standalone turns"}
    counts = [f"n = {setup['turns']}", *(text.format(setup[key]) for key, text in sizes.items() if key in setup)]
    return f"{'; '.join(counts)}. The LLM is `{setup['model']}`, on {setup['machine']}."
