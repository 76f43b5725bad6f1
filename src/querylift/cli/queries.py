"""What `rewrite` and `search` share: they take one query with its history, or a file of rows."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from querylift.errors import InputError

if TYPE_CHECKING:
    from querylift.batch import Output, Record, Work
    from querylift.config import Settings
    from querylift.files.rows import Row, RowError
    from querylift.types import Turn

_CONCURRENCY_WITH_LLM = 8
_MOST_CORES = 4


@dataclass(frozen=True, kw_only=True)
class Queries:
    query: Annotated[str | None, Argument(metavar="QUERY", help="What the user typed, or - for stdin.")] = None
    history: Annotated[
        Path | None, Option(metavar="FILE", help='The messages before it, as [{"role": "user", "content": "..."}].')
    ] = None
    input: Annotated[
        Path | None,
        Option("--input", "-i", metavar="FILE", help="Rows of id, query and history: a file, a folder or -."),
    ] = None
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the JSONL here. The same command resumes a killed run."),
    ] = None
    concurrency: Annotated[
        int | None, Option(min=1, max=256, metavar="N", help="Rows at once. Default: 8 with an LLM, else up to 4.")
    ] = None

    def __post_init__(self) -> None:
        if (self.query is None) == (self.input is None):
            raise InputError("Give either one query, in quotes, or a file of them with --input FILE.")
        if self.input and self.history:
            raise InputError("--history goes with one query. With --input, each row has its own history column.")
        if self.output and not self.input:
            raise InputError("--output goes with --input. To save one query's result, add: --json > FILE")
        if self.query == "-" and str(self.history) == "-":
            raise InputError("Only one of the query and the history can come from stdin.")

    def read_one(self) -> "tuple[str, tuple[Turn, ...]]":
        from querylift.files.datasets import read_history_file
        from querylift.files.sources import read_text
        from querylift.text.history import check_query

        query = check_query(read_text("-").rstrip("\r\n") if self.query == "-" else self.query)
        return query, read_history_file(self.history) if self.history else ()

    def run_file(self, work: "Work", settings: "Settings", **job: object) -> None:
        """Write a record for each row, and exit 1 if any is an error. `job` is whatever else shapes the records."""
        from querylift.batch import process

        # A program on the other end of stdin may wait for each answer before it sends the next row.
        cores = 1 if str(self.input) == "-" else min(os.cpu_count() or 1, _MOST_CORES)
        concurrency = self.rows_at_once(settings, cores)
        self.write_records(lambda rows, _: process(rows, work, concurrency=concurrency), settings, **job)

    def rows_at_once(self, settings: "Settings", cores: int) -> int:
        return self.concurrency or (_CONCURRENCY_WITH_LLM if settings.llm else cores)

    def write_records(
        self, engine: "Callable[[Iterator[Row | RowError], int], Iterable[Record]]", settings: "Settings", **job: object
    ) -> None:
        """`run_file` with any `engine`, which is given the rows that are left and how many came before them."""
        from querylift.batch import Output, read_rows, resumable, resumable_parquet

        source = self.input or "-"
        rows = read_rows(source)
        rows = chain(list(islice(rows, 1)), rows)  # An unreadable input must not cost the user their old output.
        with ExitStack() as stack:
            output = Output(sys.stdout.buffer)
            if self.output and str(self.output) != "-":
                signature = json.dumps([settings.to_dict(), job], sort_keys=True)
                is_parquet = self.output.suffix.lower() == ".parquet" and job["command"] == "rewrite"
                open_output = resumable_parquet if is_parquet else resumable
                output = stack.enter_context(open_output(self.output.expanduser(), source, rows, signature))
            if output.done:
                print(f"Resuming after row {output.done:,}.", file=sys.stderr)
            _write(engine(rows, output.done), output)
        if self.output or output.failed or not output.done:
            print(f"Rows: {output.done - output.failed:,} done, {output.failed:,} bad.", file=sys.stderr)
        if output.failed:
            raise Exit(1)


def _write(records: "Iterable[Record]", output: "Output") -> None:
    from querylift.cli.display import progress, warn

    with progress("rows", done=output.done, shown=not output.file.isatty()) as advance:
        for record in records:
            output.write(record)
            if "error" in record:
                warn(record["error"])
            advance()
