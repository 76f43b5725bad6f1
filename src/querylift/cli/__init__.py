"""The querylift command. Each subcommand is one file, which imports what is slow only once it runs."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from querylift.cli import glossary
from querylift.cli.augment import augment
from querylift.cli.demo import demo
from querylift.cli.evaluate import evaluate
from querylift.cli.groups import with_groups
from querylift.cli.label import label
from querylift.cli.probe import probe
from querylift.cli.profile import profile
from querylift.cli.rewrite import rewrite
from querylift.cli.search import search
from querylift.cli.serve import serve
from querylift.cli.train import train
from querylift.cli.tune import tune
from querylift.errors import ConfigError, InputError, QueryliftError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (demo, rewrite, search, evaluate, tune, profile, augment, probe, label, train, serve):
    app.command("eval" if command is evaluate else None)(with_groups(command))
app.add_typer(glossary.app, name="glossary")


def _show_version(asked: bool) -> None:
    if asked:
        from querylift import __version__

        print(f"querylift {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn what people type into what a retriever needs, in Chinese and English. Start with: querylift demo"""


def main() -> None:
    """Exits 0 on success, 1 if the work or part of it failed, 2 on bad options or input, and 130 on Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    logging.basicConfig(format="Warning: %(message)s")
    try:
        app(prog_name="querylift")
    except Exception as error:
        if os.environ.get("QUERYLIFT_DEBUG"):
            raise
        print(f"Error: {_explained(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError | InputError) else 1)


def _explained(error: Exception) -> str:
    if isinstance(error, QueryliftError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}\nThis is a bug. Set QUERYLIFT_DEBUG=1 to see where it happened."
