"""Where `rewrite --input` runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from querylift.cli.options import open_rewriter
from querylift.cli.queries import Queries
from querylift.errors import InputError

if TYPE_CHECKING:
    from querylift.batch import Record
    from querylift.config import Settings


@dataclass(frozen=True, kw_only=True)
class Engine:
    engine: Annotated[
        Literal["local", "ray"], Option(case_sensitive=False, help="Run --input in this process, or on Ray Data.")
    ] = "local"
    ray_address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="A running Ray cluster, or auto. Default: start a local one.")
    ] = None
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Ray workers, each with its own model. Default: one for each CPU.")
    ] = None

    def __post_init__(self) -> None:
        if self.engine != "ray" and (self.ray_address or self.workers):
            raise InputError("--ray-address and --workers go with --engine ray. Without Ray, use --concurrency.")

    def run_on_ray(self, queries: Queries, settings: "Settings") -> None:
        from querylift.batch import read_rows
        from querylift.batch.ray_cluster import LOCAL, cluster
        from querylift.cli.display import FailureWarnings
        from querylift.types import Rewrite

        source = queries.input
        if source is None or str(source) == "-" or _is_pipe(source.expanduser()):
            raise InputError("--engine ray reads a file or a folder, not one query or a pipe. Name it with --input.")
        # A mistake in the input or the settings should not have to wait for a cluster.
        next(read_rows(source), None)
        open_rewriter(settings).close()
        warnings, concurrency = FailureWarnings(), queries.rows_at_once(settings, cores=1)

        def records(_: object, done: int) -> "Iterator[Record]":
            from querylift.batch.ray_engine import rewrite_on_ray

            workers = self.workers or max(cpus, 1)
            for record in rewrite_on_ray(source, settings, workers=workers, concurrency=concurrency, skip=done):
                if "error" not in record:
                    warnings.check(Rewrite(**{name: value for name, value in record.items() if name != "id"}))
                yield record

        with cluster(self.ray_address or LOCAL, self.workers) as cpus:
            queries.write_records(records, settings, command="rewrite")


def _is_pipe(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())
