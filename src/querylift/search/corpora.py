"""From a path, or documents in memory, to an index."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from querylift.errors import InputError, RetrievalError
from querylift.files.corpus import Document, corpus_fingerprint, read_corpus
from querylift.search import storage
from querylift.search.index import Index
from querylift.search.indexing import build_index
from querylift.search.records import read_hit

Corpus: TypeAlias = str | os.PathLike[str] | Iterable[Any]


def path_of(corpus: Corpus) -> Path | None:
    return Path(corpus).expanduser() if isinstance(corpus, str | os.PathLike) else None


def open_index(corpus: Corpus) -> Index:
    if isinstance(corpus, str | os.PathLike):
        return _kept_index(Path(corpus).expanduser())
    if hasattr(corpus, "columns"):  # Its documents would be the names of its columns.
        raise InputError('A corpus in memory is a list of documents. For a DataFrame, use to_dict("records").')
    if isinstance(corpus, Mapping):
        corpus = ({"id": id, "text": text} for id, text in corpus.items())
    return build_index(_documents(corpus))


def _kept_index(corpus: Path) -> Index:
    """Built only if there is none for the corpus's bytes as they are now."""
    file, fingerprint = storage.file_for(corpus), corpus_fingerprint(corpus)
    if arrays := storage.load(file, fingerprint):
        return Index(**arrays)
    built = vars(build_index(read_corpus(corpus)))
    storage.save(file, fingerprint, built)
    return Index(**(storage.load(file, fingerprint) or built))


def _documents(items: Iterable[Any]) -> Iterator[Document]:
    rows: dict[str, int] = {}
    for row, item in enumerate(items):
        try:
            hit = read_hit({"id": row, "text": item} if isinstance(item, str) else item)
        except RetrievalError as error:
            raise InputError(f"Document {row} cannot be indexed. {error}") from None
        if rows.setdefault(hit.id, row) == row:
            title = hit.metadata.get("title")
            text = f"{title}\n{hit.text}" if isinstance(title, str) and title not in hit.text else hit.text
            yield Document(hit.id, text, dict(hit.metadata))
        elif hit.id != read_hit({"text": hit.text}).id:  # The same text twice with no id is one document.
            raise InputError(f"Documents {rows[hit.id]} and {row} both have the id '{hit.id}'. Give each its own.")
