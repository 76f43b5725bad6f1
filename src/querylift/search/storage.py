"""Arrays kept between runs: a corpus's index, and its vectors.

Each is one file: a line of JSON that describes its arrays, then their bytes. It is written under another name and
renamed into place, so readers and other builders only ever see a whole one, and a reader keeps the one that it opened.
"""

import json
import logging
import mmap
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from querylift.errors import ConfigError, InputError
from querylift.files.writing import atomic_file
from querylift.paths import cache_dir
from querylift.search.index import Array

# Raise it with any change to the arrays, or to how documents become terms.
VERSION = 2

_ALIGNMENT = 64
_ABANDONED_AFTER_S = 24 * 3600

_log = logging.getLogger("querylift")


def file_for(corpus: Path, embedder: str = "") -> Path:
    name = sha256(os.fsencode(f"{corpus.resolve()}\0{embedder}")).hexdigest()[:32]
    return cache_dir() / "indexes" / f"{name}.{'vectors' if embedder else 'index'}"


def load(file: Path, stamp: str) -> dict[str, Array] | None:
    """The flat arrays that were saved with this stamp, mapped into memory. None if they must be made again."""
    try:
        with file.open("rb") as stream:
            header = json.loads(stream.readline(65536))
            if header["version"] > VERSION:
                raise ConfigError(
                    f"The index {file} was written by a newer querylift (format {header['version']}, and this one "
                    f"reads {VERSION}). Upgrade querylift, or delete the file to have it rebuilt."
                )
            if (header["version"], header["stamp"]) != (VERSION, stamp):
                return None
            at = stream.tell()
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        arrays = {}
        for name, dtype, count in header["arrays"]:
            at += -at % _ALIGNMENT
            arrays[name] = np.frombuffer(mapped, dtype=dtype, count=count, offset=at)
            at += arrays[name].nbytes
        return arrays
    except (OSError, ValueError, KeyError, TypeError):
        return None


def save(file: Path, stamp: str, arrays: Mapping[str, Array]) -> None:
    """A cache that cannot be written costs time, not the search, so it only warns."""
    described = [[name, array.dtype.str, array.size] for name, array in arrays.items()]
    try:
        with atomic_file(file, private=True) as stream:
            _sweep(file.parent)
            stream.write(json.dumps({"version": VERSION, "stamp": stamp, "arrays": described}).encode() + b"\n")
            for array in arrays.values():
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
                stream.write(array.data)
    except InputError as error:
        _log.warning("The index cannot be kept: %s. Set QUERYLIFT_CACHE_DIR to a folder that is writable.", error)


def _sweep(folder: Path) -> None:
    """Remove what builders that were killed left behind."""
    for draft in (*folder.glob(".*.tmp"), *folder.glob("*.partial")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                draft.unlink()
