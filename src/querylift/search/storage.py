"""Indexes kept between runs.

An index is one file: a line of JSON that describes its arrays, then their bytes. It is written under another name and
renamed into place, so readers and other builders only ever see a whole one, and a reader keeps the one that it opened.
"""

import json
import logging
import mmap
import os
import tempfile
import time
from contextlib import suppress
from dataclasses import fields
from hashlib import sha256
from pathlib import Path

import numpy as np

from querylift.errors import ConfigError
from querylift.files.corpus import corpus_fingerprint, read_corpus
from querylift.paths import cache_dir
from querylift.search.index import Index, build_index

# Raise it with any change to the arrays, or to how documents become terms.
VERSION = 1

_ALIGNMENT = 64
_ABANDONED_AFTER_S = 24 * 3600

logger = logging.getLogger("querylift")


def kept_index(corpus: Path) -> Index:
    """The index of a corpus on disk, built only if there is none for the corpus as it is now."""
    fingerprint = str(corpus_fingerprint(corpus))
    file = cache_dir() / "indexes" / f"{sha256(os.fsencode(corpus.resolve())).hexdigest()[:32]}.index"
    if (kept := _load(file, fingerprint)) is not None:
        return kept
    index = build_index(read_corpus(corpus))
    try:
        _save(index, file, fingerprint)
    except OSError as error:
        logger.warning("The index cannot be kept (%s). Set QUERYLIFT_CACHE_DIR to a folder that is writable.", error)
        return index
    return _load(file, fingerprint) or index


def _load(file: Path, fingerprint: str) -> Index | None:
    try:
        with file.open("rb") as stream:
            header = json.loads(stream.readline(65536))
            if header["version"] > VERSION:
                raise ConfigError(
                    f"The index {file} was written by a newer querylift (format {header['version']}, and this one "
                    f"reads {VERSION}). Upgrade querylift, or delete the file to have it rebuilt."
                )
            if (header["version"], header["corpus"]) != (VERSION, fingerprint):
                return None
            at = stream.tell()
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        arrays = {}
        for name, dtype, count in header["arrays"]:
            at += -at % _ALIGNMENT
            arrays[name] = np.frombuffer(mapped, dtype=dtype, count=count, offset=at)
            at += arrays[name].nbytes
        return Index(**arrays)
    except (OSError, ValueError, KeyError, TypeError):
        return None  # Missing or damaged: either way it is rebuilt.


def _save(index: Index, file: Path, fingerprint: str) -> None:
    arrays = {field.name: getattr(index, field.name) for field in fields(index)}
    described = [[name, array.dtype.str, len(array)] for name, array in arrays.items()]
    file.parent.mkdir(parents=True, exist_ok=True)
    _sweep(file.parent)
    descriptor, name = tempfile.mkstemp(dir=file.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(json.dumps({"version": VERSION, "corpus": fingerprint, "arrays": described}).encode() + b"\n")
            for array in arrays.values():
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
                stream.write(array.data)
            stream.flush()
            os.fsync(descriptor)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)


def _sweep(folder: Path) -> None:
    """Remove what builders that were killed left behind."""
    for partial in folder.glob("*.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_S:
                partial.unlink()
