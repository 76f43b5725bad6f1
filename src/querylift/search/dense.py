"""Exact search by cosine similarity, over a corpus that is embedded here."""

import logging
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from querylift.errors import ModelError
from querylift.files.corpus import Document
from querylift.search import storage
from querylift.search.corpora import Corpus, open_index, path_of
from querylift.search.embedders import FunctionEmbedder, embed, open_embedder, unit_length
from querylift.search.index import Array, best_rows
from querylift.types import Embedder, Filter, Hit
from querylift.waiting import call, run_sync

_BATCH = 256
_SAME_MODEL_COSINE = 0.995

_log = logging.getLogger("querylift")


class Dense:
    """Takes the corpora that BM25 takes, and any embedder that `open_embedder` does.

    The vectors of a corpus on disk are kept by their text, so only new and edited passages are embedded again.
    Those of a function are not kept, since it has no name to keep them under.
    """

    lexical = False

    def __init__(self, corpus: Corpus, embedder: Any) -> None:
        self._index = open_index(corpus)
        self.embedder = open_embedder(embedder)
        path = None if isinstance(self.embedder, FunctionEmbedder) else path_of(corpus)
        texts = [document.text for document in self._index.documents()]
        self._has_text = np.array([bool(text.strip()) for text in texts])
        vectors = _vectors(self.embedder, [text for text in texts if text.strip()], path)
        self._vectors = np.zeros((len(texts), vectors.shape[1]), dtype=np.float32)
        self._vectors[self._has_text] = vectors

    def documents(self) -> Iterator[Document]:
        return self._index.documents()

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        vector = unit_length(await embed(self.embedder, [query]))[0]
        if len(vector) != self._vectors.shape[1]:
            raise ModelError(
                f"The embedder gave {len(vector)} numbers for the query, and {self._vectors.shape[1]} before."
            )
        hits: list[Hit] = await call(self._nearest, vector, k, filter) if vector.any() else []
        return hits

    def _nearest(self, vector: Array, k: int, filter: Filter | None) -> list[Hit]:
        scores = self._vectors @ vector
        rows = best_rows(scores, self._has_text & self._index.allowed(filter), k)
        return [self._index.hit(row, scores[row]) for row in rows]


def _vectors(embedder: Embedder, texts: list[str], corpus: Path | None) -> Array:
    by_digest = {_digest(text): text for text in texts}
    file = storage.file_for(corpus, embedder.name) if corpus else None
    known = _kept(file, embedder, by_digest) if file else {}
    missing = [digest for digest in by_digest if digest not in known]
    try:
        for at in range(0, len(missing), _BATCH):
            _log.info("Embedding passage %d of %d with %s.", at + 1, len(missing), embedder.name)
            batch = missing[at : at + _BATCH]
            known.update(zip(batch, _embed_now(embedder, [by_digest[digest] for digest in batch]), strict=True))
    finally:
        # After a failure or Ctrl-C too, so that the next run goes on from here.
        if file and missing and known:
            arrays = {"digests": np.fromiter(known, dtype=np.uint64), "vectors": np.concatenate(list(known.values()))}
            storage.save(file, embedder.name, arrays)
    return np.stack([known[_digest(text)] for text in texts])


def _kept(file: Path, embedder: Embedder, texts: dict[int, str]) -> dict[int, Array]:
    arrays = storage.load(file, embedder.name)
    if not arrays:
        return {}
    rows = zip(arrays["digests"].tolist(), arrays["vectors"].reshape(len(arrays["digests"]), -1), strict=True)
    known = {digest: vector for digest, vector in rows if digest in texts}
    if not known:
        return {}
    # A name does not pin a model: a folder is retrained, a server is given another, a prefix changes.
    digest, kept = next(iter(known.items()))
    fresh = _embed_now(embedder, [texts[digest]])[0]
    return known if fresh.shape == kept.shape and fresh @ kept > _SAME_MODEL_COSINE else {}


def _embed_now(embedder: Embedder, texts: list[str]) -> Array:
    return unit_length(run_sync(embed(embedder, texts, documents=True)))


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
