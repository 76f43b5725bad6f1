"""The one table writer. A file appears whole or not at all, and never in an input's place."""

import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from querylift.errors import InputError
from querylift.files.records import json_line
from querylift.files.sheets import write_grid
from querylift.files.sources import DOCUMENTS, PathLike, suffix_of

__all__ = ["atomic_file", "check_output", "json_line", "write_grid", "write_table", "write_text"]

FORMATS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".txt", "")

Rows = Iterable[Mapping[str, Any]]


def check_output(path: PathLike | None, *inputs: PathLike | None, formats: Sequence[str] | None = FORMATS) -> None:
    """Refuse an output that is one of the inputs or cannot be written. Call it before long or paid work.

    `formats` lists the accepted suffixes; None accepts any.
    """
    if path is None or str(path) == "-":
        return
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write")
    if formats is not None and suffix_of(path) not in formats:
        raise InputError(f"{path}: unknown output format. End the name with one of: {' '.join(formats).strip()}")
    for source in (Path(source).expanduser() for source in inputs if source is not None):
        if target.exists() and source.exists() and (target.samefile(source) or _is_read_from(source, target)):
            raise InputError(f"{path} is also the input, which is never overwritten. Choose another name")
    nearest = next(folder for folder in target.absolute().parents if folder.exists())
    if not target.exists() and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{path} cannot be written: {nearest} is not a folder that you may write to")


def _is_read_from(folder: Path, file: Path) -> bool:
    """Whether a file is one of the documents in a folder, or a part of a BEIR folder."""
    is_beir = file.name.startswith(("corpus.jsonl", "queries.jsonl")) or file.parent.name == "qrels"
    return file.resolve().is_relative_to(folder.resolve()) and (is_beir or suffix_of(file) in DOCUMENTS)


@contextmanager
def atomic_file(path: PathLike, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Write bytes that replace `path` only if the block ends well. A name that ends in .gz is compressed.

    A new file that is `private` can be read by its owner alone.
    """
    target = Path(path).expanduser()
    is_device = target.exists() and not target.is_file()
    final = target.resolve()
    draft = target if is_device else final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            if private:
                draft.touch(0o600)
            with draft.open("wb") as stream:
                if target.suffix.lower() == ".gz":
                    with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                        yield cast(IO[bytes], packed)
                else:
                    yield stream
                if not is_device:  # Or a power cut could leave the new name on an empty file.
                    stream.flush()
                    os.fsync(stream.fileno())
            if not is_device:
                if final.exists():
                    shutil.copymode(final, draft)
                draft.replace(final)
        finally:
            if not is_device:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode())


def write_table(path: PathLike | None, rows: Rows, *, columns: Sequence[str] = ()) -> int:
    """Write rows in the format that the name ends with, and count them. None or "-" is JSON Lines on stdout.

    JSON, JSON Lines and plain lines (the query alone) stream. A sheet has `columns` first, then every other key of
    any row, and holds a list or an object as JSON.
    """
    if path is None or str(path) == "-":
        return _write_stream(sys.stdout, rows, ".jsonl")
    check_output(path)
    suffix = suffix_of(path)
    with atomic_file(path) as stream:
        if suffix in (".csv", ".tsv", ".xlsx"):
            held = list(rows)
            names = list(dict.fromkeys([*columns, *(key for row in held for key in row)]))
            write_grid(stream, [names, *([row.get(name) for name in names] for row in held)], suffix)
            return len(held)
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        count = _write_stream(text, rows, suffix)
        text.detach()
        return count


def _write_stream(stream: IO[str], rows: Rows, suffix: str) -> int:
    count = 0
    for count, row in enumerate(rows, 1):
        if suffix == ".json":
            stream.write(("[\n  " if count == 1 else ",\n  ") + json_line(row))
        elif suffix == ".txt":
            stream.write(" ".join(str(row.get("query", next(iter(row.values()), ""))).splitlines()) + "\n")
        else:
            stream.write(json_line(row) + "\n")
    if suffix == ".json":
        stream.write("\n]\n" if count else "[]\n")
    stream.flush()
    return count
