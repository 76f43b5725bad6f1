"""querylift train"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from querylift.cli.measuring import show_progress
from querylift.cli.options import AsJson, Setup
from querylift.errors import ConfigError, InputError

if TYPE_CHECKING:
    from querylift.train.labelled import Labelled
    from querylift.train.run import Outcome

_BASE = "Qwen/Qwen2.5-1.5B-Instruct"


def train(
    file: Annotated[Path, Argument(metavar="FILE", help="Rows of query, history and rewrite, or a decision log.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The model folder. The same command resumes a killed run.")
    ],
    steps: Annotated[int | None, Option(min=1, metavar="N", help="Default: by the number of turns.")] = None,
    learning_rate: Annotated[
        float | None, Option(min=1e-7, max=0.01, metavar="X", help="Default: 0.00005, or 0.0002 with --sft.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the held-back turns, and the order of the rest.")] = 0,
    fresh: Annotated[bool, Option("--fresh", help="Discard an unfinished run's checkpoint.")] = False,
    sft: Annotated[bool, Option("--sft", help="Train a chat model with LoRA, to serve with vLLM or Ollama.")] = False,
    base: Annotated[
        str | None, Option(metavar="MODEL", help=f"With --sft: a Hugging Face name or a folder. Default: {_BASE}.")
    ] = None,
    data_only: Annotated[
        bool, Option("--data-only", help="With --sft: write only the chat-format set, to -o FILE.jsonl.")
    ] = False,
    config: Annotated[
        Path | None, Option("--config", "-c", metavar="FILE", help="A querylift.toml, for its prompt and thresholds.")
    ] = None,
    domain: Annotated[str | None, Option(metavar="TEXT", help="With --sft: the subject area, for the prompt.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a rewriter to your own labelled turns.

    Fine-tunes the built-in model for --model DIR, on a GPU if there is one. To label a raw log first: querylift label
    """
    from querylift.files.writing import check_output
    from querylift.train import fine_tune as builtin
    from querylift.train.run import Run
    from querylift.train.sft import fine_tune as chat_model
    from querylift.train.workspace import Workspace

    for name, given in {"--base": base, "--data-only": data_only, "--domain": domain}.items():
        if given and not sft:
            raise ConfigError(f"{name} is for training a chat model. Add --sft.")
    settings = Setup(config=config, domain=domain).settings()
    if data_only:
        check_output(output, file, config, formats=(".jsonl",))
        return _say(f"Wrote {chat_model.write_set(_read(file, sft), settings, seed, output)} to {output}.")
    if str(output) == "-":
        raise InputError("--output names the model's folder, which cannot go to stdout.")
    run = Run(
        workspace=Workspace(output),
        settings=settings,
        steps=steps,
        learning_rate=learning_rate,
        seed=seed,
        fresh=fresh,
        progress=show_progress,
        say=_say,
    )
    data = _read(file, sft)
    _show(chat_model.fine_tune(data, run, base or _BASE) if sft else builtin.fine_tune(data, run), as_json)
    return _say(_next_steps(output, chat_model.HELD_BACK if sft else None))


def _read(file: Path, sft: bool) -> "Labelled":
    from querylift.cli.display import one_line, warn
    from querylift.train.labelled import read_labelled
    from querylift.train.readiness import check_ready, describe

    data = read_labelled(file)
    warnings = check_ready(data, sft=sft)
    for line in (describe(data), *(f"Left out: {note}" for note in data.skipped)):
        _say(one_line(line))
    for warning in warnings:
        warn(warning)
    return data


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _show(outcome: "Outcome", as_json: bool) -> None:
    from querylift.cli import display, scorecard
    from querylift.evaluate.tables import Cell, Table
    from querylift.files.writing import json_line

    if as_json:
        print(json_line(outcome.to_dict()))
    else:
        for turns, measures in outcome.figures.items():
            rows = []
            for name, one in measures.items():
                points = 100 * (one.after - one.before)
                note = "within chance" if points and not one.significant else ""
                change = Cell(f"{points:+.1f} pts", "bad" if points < 0 else "good" if points else "", note)
                figures = map(Cell, (name.replace("_", " "), f"{one.n:,}", f"{one.before:.1%}", f"{one.after:.1%}"))
                rows.append([*figures, change])
            scorecard.show_tables([Table(turns.capitalize(), ["", "turns", "before", "after", "change"], rows)])
        print()
    for warning in outcome.warnings:
        display.warn(warning)


def _next_steps(folder: Path, held_back: str | None) -> str:
    quoted = shlex.quote(str(folder))
    if held_back is None:
        return f"Wrote {folder}. Use it with: querylift rewrite QUERY --history FILE --model {quoted}"
    return (
        f"Wrote {folder}. Serve it with one of these, and then measure it:\n"
        f"  ollama create rewriter -f {quoted}/Modelfile\n"
        f"  vllm serve {quoted} --served-model-name rewriter\n"
        f"  querylift eval {quoted}/{held_back} --writer llm --llm ollama:rewriter   # or vllm:rewriter"
    )
