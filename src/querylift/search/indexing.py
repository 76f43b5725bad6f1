"""Builds an index in one pass, in time and memory that are linear in the corpus."""

import json
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from querylift.errors import InputError
from querylift.files.corpus import Document
from querylift.search.filters import facets
from querylift.search.index import Array, Index
from querylift.search.terms import CHARACTER_BITS, split_document, term_key
from querylift.text.tokens import regular_stem

_BATCH_TERMS = 1_000_000


class _Postings(NamedTuple):
    """Those of one batch, sorted by term and then by row. `totals` says how many each of `keys` has."""

    keys: Array
    totals: Array
    rows: Array
    counts: Array


class _WordKeys(dict[str, int]):
    """Each distinct word is stemmed and hashed once."""

    def __missing__(self, word: str) -> int:
        key = self[word] = term_key(regular_stem(word))
        return key


def build_index(documents: Iterable[Document]) -> Index:
    records, offsets, lengths = bytearray(), array("q", [0]), array("i")
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    word_keys = _WordKeys()

    def batches() -> Iterator[_Postings]:
        keys: list[array[int]] = []
        characters: list[str] = []
        size = 0
        for document in documents:
            records.extend(encode([document.id, document.text, dict(document.metadata)]).encode(errors="replace"))
            offsets.append(len(records))
            words, runs = split_document(document.text)
            lengths.append(len(words) + 2 * sum(map(len, runs)) - len(runs))
            keys.append(array("Q", [*map(word_keys.__getitem__, words), *map(term_key, facets(document.metadata))]))
            characters.append(" ".join(runs) + " ")
            size += lengths[-1]
            if size >= _BATCH_TERMS:
                yield _count(keys, characters, len(lengths) - len(keys))
                keys, characters, size = [], [], 0
        yield _count(keys, characters, len(lengths) - len(keys))

    counted = list(batches())
    if not any(lengths):
        raise InputError("The corpus is empty: there is no text to search. Give it at least one document with text.")
    return Index(*_merge(counted), np.asarray(lengths), np.frombuffer(records, dtype=np.uint8), np.asarray(offsets))


def _count(word_keys: list["array[int]"], characters: list[str], first_row: int) -> _Postings:
    """Each document has the keys of its words, and its runs of characters, each followed by a space."""
    rows = np.arange(first_row, first_row + len(word_keys), dtype=np.int32)
    points = np.frombuffer("".join(characters).encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    point_rows = rows.repeat([len(text) for text in characters])
    single = points != ord(" ")
    paired = single[:-1] & single[1:]
    pairs = (points[:-1] << np.uint64(CHARACTER_BITS) | points[1:])[paired]
    keys = np.concatenate([np.frombuffer(b"".join(word_keys), dtype=np.uint64), points[single], pairs])
    rows = np.concatenate([rows.repeat([len(one) for one in word_keys]), point_rows[single], point_rows[:-1][paired]])

    distinct, terms = np.unique(keys, return_inverse=True)
    postings, counts = np.unique(terms.astype(np.int64) << 32 | rows, return_counts=True)
    totals = np.bincount(postings >> 32).astype(np.int32)
    return _Postings(distinct, totals, (postings & 0xFFFFFFFF).astype(np.int32), counts.clip(0, 65535).astype("u2"))


def _merge(batches: list[_Postings]) -> tuple[Array, Array, Array, Array]:
    """Put each batch straight in its place, and free it: sorting all the postings would take thrice the memory."""
    keys = np.concatenate([batch.keys for batch in batches])
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]  # np.unique would copy them, or hash them slowly.
    bounds = np.zeros(len(keys) + 1, dtype=np.int64)
    for batch in batches:
        bounds[keys.searchsorted(batch.keys) + 1] += batch.totals
    bounds = bounds.cumsum()
    rows, counts = np.empty(bounds[-1], dtype=np.int32), np.empty(bounds[-1], dtype=np.uint16)
    filled = bounds[:-1].copy()
    while batches:
        batch = batches.pop(0)
        terms, firsts = keys.searchsorted(batch.keys), batch.totals.cumsum() - batch.totals
        places = np.repeat(filled[terms] - firsts, batch.totals) + np.arange(len(batch.rows))
        rows[places], counts[places] = batch.rows, batch.counts
        filled[terms] += batch.totals
    return keys, bounds, rows, counts
