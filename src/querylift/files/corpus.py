"""Read a corpus as a stream of passages."""

import hashlib
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from querylift.errors import InputError, MissingExtraError
from querylift.files.chunks import chunk_markdown, chunk_text
from querylift.files.datasets import beir_file
from querylift.files.rows import Row
from querylift.files.sources import DOCUMENTS, MARKDOWN, PathLike, display_name, read_text, suffix_of
from querylift.files.tables import read_table

# Raise this when the same files would give other passages, so that stored indexes are rebuilt.
_READER_VERSION = 1
_UNREAD = (".doc", ".docx", ".pptx", ".html", ".csv", ".xlsx", ".jsonl")
_log = logging.getLogger("querylift")


@dataclass(frozen=True)
class Document:
    """One passage. Its title, or the headings above it, are the first line of `text`."""

    id: str
    text: str
    metadata: Mapping[str, Any] = field(default_factory=dict)


def read_corpus(path: PathLike) -> Iterator[Document]:
    """Yield the passages of a table or BEIR folder as they are, or of Markdown, text and PDF files in chunks.

    A table's other columns become metadata. A chunk's id is "FILE#N", with FILE relative to the folder.
    Raises InputError for a bad row, a duplicate id or a corpus with no text.
    """
    root = Path(path).expanduser()
    has_text = False
    if root.is_dir() and not beir_file(root, "corpus"):
        _warn_of_unread(root)
    for file in _files(root):
        if suffix_of(file) in DOCUMENTS:
            documents = _chunks(file, file.relative_to(root).as_posix() if root.is_dir() else file.name, root.is_dir())
        else:
            documents = _rows(file)
        for document in documents:
            has_text = has_text or bool(document.text.strip())
            yield document
    if not has_text:
        raise InputError(
            f"{display_name(path)}: the corpus is empty. Give a JSONL, CSV or XLSX file with a text column, "
            "a BEIR folder, or a folder of Markdown, text or PDF files"
        )


def corpus_fingerprint(path: PathLike) -> str:
    """A digest of the names and bytes of the files that `read_corpus` reads, wherever the corpus lies."""
    root = Path(path).expanduser()
    digest = hashlib.sha256(f"corpus {_READER_VERSION}".encode())
    for file in _files(root):
        if not file.is_file():
            raise InputError(f"{display_name(file)}: a corpus that is indexed must be a file or a folder, not a pipe")
        digest.update(os.fsencode(file.relative_to(root).as_posix() if root.is_dir() else file.name))
        try:
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}") from None
    return digest.hexdigest()[:32]


def _files(root: Path) -> list[Path]:
    if not root.exists() and str(root) != "-":
        raise InputError(f"{root}: no such file or folder")
    if not root.is_dir():
        return [root]
    if table := beir_file(root, "corpus"):
        return [table]
    return [file for file in _visible_files(root) if suffix_of(file) in DOCUMENTS]


def _visible_files(root: Path) -> list[Path]:
    found = []
    for folder, children, names in os.walk(root):
        children[:] = [child for child in children if not child.startswith(".") and child != "node_modules"]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.is_file())


def _warn_of_unread(root: Path) -> None:
    if unread := [file for file in _visible_files(root) if suffix_of(file) in _UNREAD]:
        more = f" and {len(unread) - 1} more" if len(unread) > 1 else ""
        _log.warning("Left out of the corpus: %s%s. In a folder, only Markdown, text and PDF are read", unread[0], more)


def _rows(file: Path) -> Iterator[Document]:
    seen: set[str] = set()
    for row in read_table(file, ("doc_id", "title", "metadata"), required=("text",), allow_blank=True):
        id = row.text("doc_id").strip() or str(row.position)
        if id in seen:
            raise row.error(f"duplicate id {id!r}. Give each passage its own")
        seen.add(id)
        title, text = row.text("title").strip(), row.text("text")
        metadata = _metadata(row) | ({"title": title} if title else {})
        yield Document(id, f"{title}\n{text}" if title else text, metadata)


def _metadata(row: Row) -> dict[str, Any]:
    given = row.structure("metadata") or {}
    merged = {**row.extra, **(given if isinstance(given, dict) else {"metadata": given})}
    return {key: value for key, value in merged.items() if value is not None and value != ""}


def _chunks(file: Path, name: str, one_of_many: bool) -> Iterator[Document]:
    pieces: list[tuple[str, dict[str, Any]]]
    try:
        if suffix_of(file) == ".pdf":
            pieces = [(text, {"page": n}) for n, page in enumerate(_pdf_pages(file), 1) for text in chunk_text(page)]
        elif suffix_of(file) in MARKDOWN:
            pieces = [
                (f"{title}\n{text}".strip(), {"title": title} if title else {})
                for title, text in chunk_markdown(read_text(file))
            ]
        else:
            pieces = [(text, {}) for text in chunk_text(read_text(file))]
    except InputError as error:
        if not one_of_many:
            raise
        _log.warning("Left out of the corpus: %s", error)
        return
    for number, (text, metadata) in enumerate(pieces, 1):
        yield Document(f"{name}#{number}", text, {"source": name, **metadata})


def _pdf_pages(file: Path) -> list[str]:
    try:
        from pypdf import PdfReader
    except ImportError:
        raise MissingExtraError(f"Reading {file.name}", "pdf") from None
    try:
        pages = [page.extract_text().encode(errors="replace").decode() for page in PdfReader(file).pages]
    except Exception as error:  # On a damaged file pypdf raises built-in exceptions as well as its own.
        raise InputError(f"{file} cannot be read as a PDF ({error})") from None
    if not any(page.strip() for page in pages):
        raise InputError(f"{file} has no text. If it is a scan, run OCR on it first")
    return pages
