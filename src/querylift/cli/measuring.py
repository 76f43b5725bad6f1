"""What `eval` and `tune` share: the data to measure on, and how the run goes."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from querylift.cli.options import Setup, Store

if TYPE_CHECKING:
    from querylift.config import Settings
    from querylift.evaluate import Runner
    from querylift.evaluate.data import Data

_LOG_EVERY_S = 10


@dataclass(frozen=True, kw_only=True)
class Measuring:
    data: Annotated[
        str | None,
        Argument(
            metavar="DATA", help="Labelled turns, a chat log or a BEIR folder. Default: handbook, the bundled set."
        ),
    ] = None
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many hits count, for gain and degradation.")] = 5
    sample: Annotated[int | None, Option(min=1, metavar="N", help="Use only this many turns, picked by --seed.")] = None
    seed: Annotated[int, Option(metavar="N", help="For the sample, and for the half that is held out.")] = 0
    split: Annotated[str | None, Option(metavar="NAME", help="Which qrels of a BEIR folder. Default: test.")] = None
    concurrency: Annotated[
        int,
        Option(min=1, max=256, metavar="N", help="Turns at once. More is quicker, but any queue counts as latency."),
    ] = 1
    fresh: Annotated[bool, Option("--fresh", help="Ignore the outputs that earlier runs kept.")] = False

    def read(self, setup: Setup, store: Store, *, held_out: bool = False) -> "tuple[Data, Settings]":
        """The corpus that came with the data is searched, unless --corpus or the config names another store."""
        from querylift.evaluate.data import HANDBOOK, read_data

        settings = setup.settings()
        data = read_data(self.data or HANDBOOK, split=self.split, sample=self.sample, seed=self.seed, held_out=held_out)
        if store.corpus is None and settings.retriever is None:
            store = replace(store, corpus=data.corpus)
        return data, store.applied_to(settings)

    def runner(self) -> "Runner":
        from querylift.evaluate import Runner

        return Runner(concurrency=self.concurrency, fresh=self.fresh, progress=show_progress)


@contextmanager
def show_progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar in a terminal. In a CI log, which cannot redraw one, a line now and then."""
    from rich.markup import escape

    from querylift.cli import display

    if sys.stderr.isatty():
        with display.progress(escape(label).replace("{", "{{").replace("}", "}}"), total=total) as advance:
            yield advance
        return
    done, told = 0, time.monotonic()

    def log() -> None:
        nonlocal done, told
        done += 1
        if time.monotonic() - told >= _LOG_EVERY_S:
            told = time.monotonic()
            print(f"{done:,} of {total:,} {label}", file=sys.stderr)

    yield log
