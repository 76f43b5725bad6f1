"""The options of querylift probe: whom to ask, what to expect, and which wordings to try."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from querylift.cli.options import Setup, Store, open_rewriter
from querylift.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class System:
    target: Annotated[
        str | None, Option(metavar="URL|FILE.py:NAME", help="The system: a JSON endpoint, or a Python function.")
    ] = None
    body: Annotated[str | None, Option(metavar="JSON", help='The request to POST. Default: {"query": "{query}"}.')] = (
        None
    )
    header: Annotated[
        list[str] | None,
        Option(
            "--header", "-H", metavar="'NAME: VALUE'", help="${NAME} is read from the environment. May be repeated."
        ),
    ] = None
    answer_path: Annotated[
        str, Option(metavar="PATH", help="Where the reply has its answer, such as data.text. Default: usual names.")
    ] = ""
    ids_path: Annotated[str, Option(metavar="PATH", help="Where it has document ids, such as 'sources.*.id'.")] = ""
    corpus: Annotated[
        Path | None, Option(metavar="PATH", help="Probe querylift's own search of these documents, not a --target.")
    ] = None
    config: Annotated[
        Path | None, Option("--config", "-c", metavar="FILE", help="The querylift.toml of that search.")
    ] = None
    k: Annotated[
        int | None, Option("-k", metavar="N", help="How many hits count. Default: all returned; 5 of our own search.")
    ] = None
    timeout: Annotated[float, Option(metavar="SECONDS", help="For each call to the system.")] = 60
    concurrency: Annotated[int, Option(metavar="N", help="Calls to the system at once.")] = 4

    @contextmanager
    def open(self) -> Iterator[object]:
        """The target, as Prober takes it."""
        from querylift.augment.probe import HttpTarget

        if bool(self.target) == bool(self.corpus or self.config):
            raise ConfigError(
                "Name one system to probe: --target URL, --target file.py:function, "
                "or querylift's own search with --corpus PATH or -c FILE."
            )
        if self.target and "://" in self.target:
            yield HttpTarget(url=self.target, body=self.body, headers=self._headers())
        elif self.body or self.header:
            raise ConfigError("--body and --header need a --target that starts with http:// or https://.")
        elif self.target:
            # As under `python app.py`, the function's module can import its neighbours.
            home = self.target.rpartition(":")[0]
            sys.path.insert(0, str(Path(home).parent.resolve() if home.endswith(".py") else Path.cwd()))
            yield self.target
        else:
            with open_rewriter(Store(corpus=self.corpus).applied_to(Setup(config=self.config).settings())) as rewriter:
                yield rewriter

    def _headers(self) -> dict[str, str]:
        parts = [header.partition(":") for header in self.header or ()]
        if not all(colon for _, colon, _ in parts):
            raise ConfigError(
                "A header needs a name, a colon and a value, as in -H 'Authorization: Bearer ${RAG_KEY}'."
            )
        return {name.strip(): value for name, _, value in parts}


@dataclass(frozen=True, kw_only=True)
class Expectations:
    check: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="Any of ids, keywords, judge and original, joined by commas. Default: all that a row allows, "
            "or else agreement with the original's answer.",
        ),
    ] = None
    ids_column: Annotated[str | None, Option(metavar="HEADER", help="If not expected_ids or 文档id.")] = None
    keywords_column: Annotated[str | None, Option(metavar="HEADER", help="If not keywords or 关键词.")] = None
    judge: Annotated[
        str | None, Option(metavar="PROVIDER:MODEL", help="An LLM that marks answers against the reference.")
    ] = None
    judge_url: Annotated[str | None, Option(metavar="URL", help="Its server, if not the provider's usual.")] = None


@dataclass(frozen=True, kw_only=True)
class Variants:
    n: Annotated[int | None, Option("-n", min=1, metavar="N", help="Variants of each question. Default: 10.")] = None
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same variants.")] = 0
    generator: Annotated[
        list[str] | None,
        Option("--generator", "-g", metavar="NAMES", help="As for querylift augment. The default needs no LLM."),
    ] = None
    glossary: Annotated[list[str] | None, Option(metavar="FILE", help="Synonym groups to make variants from.")] = None
    llm: Annotated[str | None, Option(metavar="PROVIDER:MODEL", help="An LLM to write variants. See --judge.")] = None
    llm_url: Annotated[str | None, Option(metavar="URL", help="Its server, if not the provider's usual.")] = None
    originals: Annotated[
        Path | None, Option(metavar="FILE", help="The parents of FILE's rows, if it has no 'original' column.")
    ] = None
