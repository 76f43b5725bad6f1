"""querylift tune"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from querylift.cli.measuring import Measuring
from querylift.cli.options import AsJson, Setup, Store
from querylift.errors import InputError

_USUAL_OUTPUT = Path("querylift.toml")


def tune(
    measuring: Measuring,
    store: Store,
    setup: Setup,
    budget_ms: Annotated[float, Option(metavar="N", help="The most that rewriting may take, at P95.")] = 100,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The config to write. Default: querylift.toml.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the pipeline that pays, and write it as a config.

    Chooses on half of the conversations and reports on the rest. Give --llm and --glossary to let it try those.
    """
    from querylift import evaluate
    from querylift.cli import display, scorecard
    from querylift.config import to_toml
    from querylift.files.writing import check_output, json_line

    target = output or _unclaimed(_USUAL_OUTPUT)
    if str(target) == "-":
        raise InputError("--output names a file, since the paths in a config start from its folder.")
    check_output(target, measuring.data, store.corpus, setup.config, formats=(".toml",))
    data, settings = measuring.read(setup, store)
    to_toml(settings)  # Settings that no file may hold are refused now, not after the trials.
    found = evaluate.tune(data, budget_ms=budget_ms, settings=settings, k=measuring.k, runner=measuring.runner())
    found.save(target)
    if as_json:
        print(json_line(found.to_dict()))
    else:
        scorecard.show_tables([found.trials_table(), *found.helps_table(), found.figures_table()])
        print("", *found.verdict, sep="\n")
    for warning in found.warnings:
        display.warn(warning)
    if settings.llm is None and settings.retriever is not None:
        print("Only strategies that need no LLM were tried. Add --llm PROVIDER:MODEL for the rest.", file=sys.stderr)
    print(f"Wrote {target}. To get the held-out figures again: {found.command(target)}", file=sys.stderr)


def _unclaimed(path: Path) -> Path:
    """A config that someone wrote by hand is replaced only if they name it."""
    from querylift.evaluate.tuning.outcome import HEADING

    if path.is_file() and HEADING.encode() not in path.read_bytes():
        raise InputError(f"{path} is there already, and tune did not write it. Name the file to write with -o.")
    return path
