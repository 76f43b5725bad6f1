"""Open a file or standard input, and turn its bytes into text."""

import gzip
import io
import math
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from querylift.errors import InputError

PathLike = str | Path

MARKDOWN = (".md", ".markdown", ".mdx")
DOCUMENTS = (*MARKDOWN, ".txt", ".rst", ".pdf")
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def display_name(path: PathLike) -> str:
    return "stdin" if str(path) == "-" else str(path)


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format: ".jsonl" for "Log.JSONL.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a file, or stdin for "-", and unpack gzip. A failure while reading becomes an InputError."""
    name = display_name(path)
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).expanduser().open("rb"))
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(io.BytesIO(stream.read()))
            reader = cast(io.BufferedReader, stream)
            if reader.peek(2).startswith(b"\x1f\x8b"):
                reader = io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=reader)))
            yield reader
    except FileNotFoundError:
        raise InputError(f"{name}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder, and a file is needed here") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip file is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}") from None


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Word lists and short files look like noise to the detector, so none is refused for that, and valid UTF-8 wins.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as UTF-8")
    return str(best).removeprefix("\ufeff")


def read_text(path: PathLike) -> str:
    """Read a whole text file, or stdin for "-"."""
    with open_bytes(path) as stream:
        return decode(stream.read(), display_name(path))
