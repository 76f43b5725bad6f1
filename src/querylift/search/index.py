"""An inverted index as a handful of flat arrays, which can be saved as they are and mapped back in at once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from querylift.files.corpus import Document
from querylift.search.filters import conditions, facet
from querylift.search.terms import term_key
from querylift.types import Filter, Hit

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Index:
    """Documents are numbered by row, and metadata values are terms too, which is how filters are answered."""

    keys: Array  # of the terms, sorted
    bounds: Array  # where the postings of each of those terms start, and where the last ones end
    rows: Array  # the postings: which documents,
    counts: Array  # and how many times
    lengths: Array  # of the documents, in words
    records: Array  # the documents as JSON, end to end
    offsets: Array

    def __len__(self) -> int:
        return len(self.lengths)

    def postings(self, term: str) -> tuple[Array, Array]:
        wanted = np.uint64(term_key(term))
        at = int(self.keys.searchsorted(wanted))
        found = at < len(self.keys) and self.keys[at] == wanted
        span = slice(self.bounds[at], self.bounds[at + 1]) if found else slice(0, 0)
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
