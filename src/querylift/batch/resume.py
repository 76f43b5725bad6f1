"""An output file that a killed run can go on with."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, get_type_hints

from querylift.batch.rows import Record, input_files
from querylift.errors import InputError
from querylift.files.parquet import parquet_schema, write_parquet
from querylift.files.rows import Row, RowError
from querylift.files.writing import check_output, json_line
from querylift.types import Rewrite

_FORMAT = 1


@dataclass
class Output:
    """An open JSONL file. It holds `done` rows, an earlier run's included, of which `failed` are errors."""

    file: BinaryIO
    done: int = 0
    failed: int = 0

    def write(self, record: Record) -> None:
        self.file.write(f"{json_line(record)}\n".encode(errors="replace"))
        self.file.flush()
        self.done += 1
        self.failed += "error" in record


@contextmanager
def resumable(path: Path, source: str | Path, rows: Iterator[Row | RowError], settings: str) -> Iterator[Output]:
    """Open `path` for the records of `rows`, and take from `rows` those that an unfinished run has already written.

    PATH.unfinished exists until the block ends without an error. While it does, only the same input and `settings`
    may go on with the file. Without it, the file is written afresh.
    """
    marker = path.with_name(f"{path.name}.unfinished")
    _check_apart(path, source)
    if path.suffix.lower() in (".json", ".csv", ".tsv", ".xlsx", ".gz", ".parquet"):
        raise InputError(f"The output is JSON Lines, not {path.suffix}. End its name with .jsonl.")
    if path.exists() and not path.is_file():  # A pipe or a device has nothing to resume from.
        with path.open("wb") as stream:
            yield Output(stream)
        return
    job = {
        "version": _FORMAT,
        "input": _digest(source),
        "settings": hashlib.sha256(settings.encode()).hexdigest(),
    }
    resuming = marker.exists() and path.exists() and path.stat().st_size > 0
    if resuming:
        _check_same_job(marker, job)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if resuming else "wb") as file:
        output = Output(file)
        if resuming:
            _skip_written(output, rows, marker)
        else:
            marker.write_text(json.dumps(job), encoding="utf-8")
        yield output
    marker.unlink(missing_ok=True)


@contextmanager
def resumable_parquet(
    path: Path, source: str | Path, rows: Iterator[Row | RowError], settings: str
) -> Iterator[Output]:
    """`resumable` for rewrites in Parquet, which cannot be appended to: they gather in PATH.lines until the end."""
    _check_apart(path, source)
    schema = parquet_schema({"id": str, **get_type_hints(Rewrite), "error": str})
    lines = path.with_name(f"{path.name}.lines")
    with resumable(lines, source, rows, settings) as output:
        yield output
        with lines.open("rb") as written:
            write_parquet(path, map(json.loads, written), schema)
    lines.unlink()


def _check_apart(path: Path, source: str | Path) -> None:
    check_output(path, source, formats=None)
    if (folder := Path(source).expanduser()).is_dir() and path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path} is inside the input folder, and would be read as a part of it. Write it elsewhere.")


def _digest(source: str | Path) -> str:
    digest = hashlib.sha256()
    for path in input_files(source):
        if str(path) == "-" or not path.expanduser().is_file():
            return "a stream"
        with path.expanduser().open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _check_same_job(marker: Path, job: Record) -> None:
    try:
        started = json.loads(marker.read_bytes())
        newer = started["version"] > _FORMAT
    except (ValueError, LookupError, TypeError):
        raise _cannot_resume(marker, "its record of that run is damaged") from None
    if newer:
        raise _cannot_resume(marker, "a newer querylift began it")
    for part in ("input", "settings"):
        if started.get(part) != job[part]:
            raise _cannot_resume(marker, f"the {part} changed since it began")


def _skip_written(output: Output, rows: Iterator[Row | RowError], marker: Path) -> None:
    end = 0
    for line in output.file:
        if not line.endswith(b"\n"):
            break  # The kill came in the middle of this line.
        try:
            record, row = json.loads(line), next(rows)
            same = "error" in record or (
                isinstance(row, Row) and (record["id"], record["query"]) == (row.id, row.text("query"))
            )
        except (ValueError, LookupError, TypeError, StopIteration, RowError):
            same = False
        if not same:
            raise _cannot_resume(marker, f"its line {output.done + 1} does not match the input")
        end += len(line)
        output.done += 1
        output.failed += "error" in record
    output.file.seek(end)
    output.file.truncate()


def _cannot_resume(marker: Path, reason: str) -> InputError:
    return InputError(
        f"{marker.with_suffix('')} holds an unfinished run, which cannot go on because {reason}. "
        f"Name another output, or delete {marker} to start again."
    )
