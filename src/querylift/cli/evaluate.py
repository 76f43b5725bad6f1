"""querylift eval"""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from querylift.cli.measuring import Measuring
from querylift.cli.options import AsJson, Setup, Store
from querylift.errors import ConfigError, InputError

if TYPE_CHECKING:
    from querylift.config import Settings


@dataclass(frozen=True, kw_only=True)
class Rivals:
    compare: Annotated[
        list[str] | None,
        Option(metavar="PIPELINES", help="More pipelines, joined by commas: resolve, hyde, terms+hyde, other.toml."),
    ] = None
    outputs: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Score another rewriter's rows of id and text. May be repeated.")
    ] = None
    rewriter: Annotated[
        list[str] | None,
        Option(metavar="FILE.py:NAME", help="Score a function of the query and history. May be repeated."),
    ] = None

    def pipelines(self, settings: "Settings") -> list[Any]:
        """The configured pipeline comes first. Other rewriters take its place, unless --compare asks for it too."""
        from querylift.config.functions import load_function

        named = [name.strip() for names in self.compare or () for name in names.split(",") if name.strip()]
        functions = [one if ":" in one else load_function(one, "rewriter") for one in self.rewriter or ()]
        return [*([*(self.outputs or ()), *functions] or [settings]), *named]


@dataclass(frozen=True, kw_only=True)
class Standards:
    check: Annotated[bool, Option("--check", help="Exit 1 if a pass mark is missed.")] = False
    mark: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="Set a pass mark, as in resolution=0.9, P95=300, bypass=off or defaults=off."
        ),
    ] = None
    budget_ms: Annotated[float | None, Option(min=0, metavar="N", help="Your own limit for the P95 latency.")] = None
    baseline: Annotated[
        str,
        Option(
            metavar="NAME|FILE",
            help="Compare with raw, a pipeline, or a saved .json report, which no measure may fall below.",
        ),
    ] = "raw"
    nli: Annotated[
        str | None, Option(metavar="MODEL", help="An NLI model, to check intent. Needs the dense extra.")
    ] = None
    judge: Annotated[
        str | None,
        Option(metavar="PROVIDER:MODEL", help="An LLM to check intent, and the hits of a log with no labels."),
    ] = None
    judge_url: Annotated[
        str | None, Option(metavar="URL", help="The judge's server, if not the LLM's or the usual.")
    ] = None

    def marks(self) -> dict[str, str]:
        clauses = [clause.partition("=") for clauses in self.mark or () for clause in clauses.split(",")]
        if wrong := [name for name, equals, _ in clauses if not equals]:
            raise InputError(f"The mark {wrong[0]!r} has no value. Write NAME=VALUE, as in resolution=0.9.")
        return {name: value for name, _, value in clauses}

    def open_judge(self, settings: "Settings", stack: ExitStack) -> Any:
        from querylift.llm import close, connect

        if self.judge is None:
            if self.judge_url:
                raise ConfigError("--judge-url needs the model too, as in --judge ollama:qwen3:4b.")
            return None
        same_provider = self.judge.partition(":")[0] == str(settings.llm).partition(":")[0]
        url = self.judge_url or (settings.llm_url if same_provider else None)
        judge = connect(self.judge, url)
        stack.callback(close, judge)
        return judge


def evaluate(
    measuring: Measuring,
    rivals: Rivals,
    standards: Standards,
    store: Store,
    setup: Setup,
    as_json: AsJson = False,
    report: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Save a .html page, or a .json for --baseline. May be repeated.")
    ] = None,
    runs: Annotated[Path | None, Option(metavar="DIR", help="Write TREC run files and their qrels here.")] = None,
    held_out: Annotated[bool, Option("--held-out", help="Use only the half on which tune reports.")] = False,
) -> None:
    """Measure gain, harm, latency and cost on your data.

    Reports every measure that the data allows, and what the others would need. With no DATA, runs on a bundled set.
    """
    from querylift import evaluate as evaluation
    from querylift.cli import display, scorecard
    from querylift.evaluate.report import REPORT_FORMATS
    from querylift.files.writing import check_output, json_line

    inputs = [measuring.data, store.corpus, standards.baseline, *(rivals.outputs or ())]
    for path in report or ():
        if str(path) == "-":
            raise InputError("--report names a file. For the report on stdout, use --json.")
        check_output(path, *inputs, formats=REPORT_FORMATS)
    check_output(runs and runs / "qrels.txt", *inputs)
    data, settings = measuring.read(setup, store, held_out=held_out)
    with ExitStack() as stack:
        found = evaluation.evaluate(
            data,
            rivals.pipelines(settings),
            settings=settings,
            k=measuring.k,
            baseline=standards.baseline,
            marks=standards.marks(),
            budget_ms=standards.budget_ms,
            nli=standards.nli,
            judge=standards.open_judge(settings, stack),
            runner=measuring.runner(),
        )
    for path in report or ():
        found.save(path)
    if as_json:
        print(json_line(found.to_dict()))
    else:
        scorecard.show_report(found)
    for warning in found.warnings:
        display.warn(warning)
    if runs:
        found.save_runs(runs)
    if as_json and standards.check:
        for miss in found.misses:
            print(f"Missed: {display.one_line(miss)}", file=sys.stderr)
    all_failed = any(len(result.failed) == len(data.turns) for result in found.pipelines.values())
    if all_failed or (standards.check and not found.passed):
        raise Exit(1)
