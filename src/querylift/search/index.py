"""An inverted index as a handful of flat arrays, which can be saved as they are and mapped back in at once."""

import json
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from querylift.errors import InputError
from querylift.files.corpus import Document
from querylift.search.filters import conditions, facet, facets
from querylift.search.terms import document_words, stem
from querylift.types import Filter, Hit

Array = NDArray[Any]

_BATCH_WORDS = 1_000_000


@dataclass(frozen=True, eq=False)
class Index:
    """Documents are numbered by row, and metadata values are terms too, which is how filters are answered."""

    hashes: Array  # of the terms, sorted
    starts: Array  # where the postings of each of those terms start
    ends: Array
    rows: Array  # the postings: which documents,
    counts: Array  # and how many times
    lengths: Array  # of the documents, in words
    records: Array  # the documents as JSON, end to end
    offsets: Array

    def __len__(self) -> int:
        return len(self.lengths)

    def postings(self, term: str) -> tuple[Array, Array]:
        wanted = np.uint64(_hash(term))
        at = int(self.hashes.searchsorted(wanted))
        found = at < len(self.hashes) and self.hashes[at] == wanted
        span = slice(self.starts[at], self.ends[at]) if found else slice(0, 0)
        return self.rows[span], self.counts[span]

    def allowed(self, filter: Filter | None) -> Array:
        """For each row, whether it passes the filter."""
        passing = np.ones(len(self), dtype=bool)
        for field, values in conditions(filter).items():
            matching = np.zeros(len(self), dtype=bool)
            for value in values:
                matching[self.postings(facet(field, value))[0]] = True
            passing &= matching
        return passing

    def hit(self, row: int, score: float) -> Hit:
        id, text, metadata = self._record(row)
        return Hit(id, float(score), text, metadata)

    def documents(self) -> Iterator[Document]:
        return (Document(*self._record(row)) for row in range(len(self)))

    def _record(self, row: int) -> Any:
        return json.loads(self.records[self.offsets[row] : self.offsets[row + 1]].tobytes())


def best_rows(scores: Array, eligible: Array, k: int) -> list[int]:
    """The k eligible rows with the highest scores. Ties go to the earlier row, whatever k is."""
    rows = np.flatnonzero(eligible)
    if 0 < k < len(rows):
        among = scores[rows]
        rows = rows[among >= np.partition(among, -k)[-k]]
    return [int(row) for row in rows[np.argsort(-scores[rows], kind="stable")[: max(k, 0)]]]


def build_index(documents: Iterable[Document]) -> Index:
    """Index in one pass, in time and memory that are linear in the corpus."""
    vocabulary = _Vocabulary()
    records, offsets, lengths = bytearray(), array("q", [0]), array("i")
    batches: list[tuple[Array, Array, Array]] = []
    terms: list[int] = []
    sizes: list[int] = []
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for document in documents:
        words = document_words(document.text)
        lengths.append(len(words))
        words += facets(document.metadata)
        terms += map(vocabulary.__getitem__, words)
        sizes.append(len(words))
        records += encode([document.id, document.text, dict(document.metadata)]).encode(errors="replace")
        offsets.append(len(records))
        if len(terms) >= _BATCH_WORDS:
            batches.append(_count(terms, sizes, len(lengths) - len(sizes)))
            terms, sizes = [], []
    if not any(lengths):
        raise InputError("The corpus is empty: there is no text to search. Give it at least one document with text.")
    batches.append(_count(terms, sizes, len(lengths) - len(sizes)))
    bounds, rows, counts = _merge(batches, len(vocabulary.numbers))
    hashes = np.fromiter(map(_hash, vocabulary.numbers), dtype=np.uint64)
    order = np.argsort(hashes)
    return Index(
        hashes=hashes[order],
        starts=bounds[order],
        ends=bounds[order + 1],
        rows=rows,
        counts=counts,
        lengths=np.asarray(lengths),
        records=np.frombuffer(records, dtype=np.uint8),
        offsets=np.asarray(offsets),
    )


class _Vocabulary(dict[str, int]):
    """From a word to the number of its stem."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __missing__(self, word: str) -> int:
        term = word if word.startswith("\0") else stem(word)
        number = self[word] = self.numbers.setdefault(term, len(self.numbers))
        return number


def _count(terms: list[int], sizes: list[int], first_row: int) -> tuple[Array, Array, Array]:
    """One batch as (term, row, count), sorted by term and then by row."""
    rows = np.repeat(np.arange(first_row, first_row + len(sizes)), sizes)
    pairs, counts = np.unique(np.array(terms, dtype=np.int64) << 32 | rows, return_counts=True)
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32), counts.clip(0, 65535).astype("u2")


def _merge(batches: list[tuple[Array, Array, Array]], size: int) -> tuple[Array, Array, Array]:
    """Put each batch straight in its place, and free it: sorting all the postings would take thrice the memory."""
    bounds = np.zeros(size + 1, dtype=np.int64)
    for batch in batches:
        distinct, totals = np.unique(batch[0], return_counts=True)
        bounds[distinct + 1] += totals
    bounds = bounds.cumsum()
    rows, counts = np.empty(bounds[-1], dtype=np.int32), np.empty(bounds[-1], dtype=np.uint16)
    filled = bounds[:-1].copy()
    while batches:
        terms, batch_rows, batch_counts = batches.pop(0)
        distinct, firsts, totals = np.unique(terms, return_index=True, return_counts=True)
        places = np.repeat(filled[distinct] - firsts, totals) + np.arange(len(terms))
        rows[places], counts[places] = batch_rows, batch_counts
        filled[distinct] += totals
    return bounds, rows, counts


def _hash(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=8).digest())
