"""The embedded default: BM25 as Lucene scores it, with no key, server or download."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from querylift.files.corpus import Document
from querylift.search.corpora import Corpus, open_index
from querylift.search.index import Array, best_rows
from querylift.search.terms import query_terms
from querylift.types import Filter, Hit
from querylift.waiting import call

K1 = 1.5
B = 0.75


class BM25:
    """Searches a file or folder, whose index is kept between runs, or documents in memory.

    A document is a string, a dict with `id`, `text` and any metadata, or an object with those attributes.

    >>> BM25([{"id": "travel", "text": "差旅报销标准"}, {"id": "leave", "text": "年假申请流程"}]).search("报销")[0].id
    'travel'
    """

    lexical = True

    def __init__(self, corpus: Corpus) -> None:
        self._index = open_index(corpus)
        lengths = self._index.lengths
        self._damping = (K1 * (1 - B + B * lengths / lengths.mean())).astype(np.float32)

    def __len__(self) -> int:
        return len(self._index)

    def documents(self) -> Iterator[Document]:
        return self._index.documents()

    def search(self, query: str, k: int = 5, filter: Filter | None = None) -> list[Hit]:
        """Up to k hits, best first. A document that shares no term with the query is never one."""
        scores = self._scores(query)
        return [self._index.hit(row, scores[row]) for row in self._best(scores, k, filter)]

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        hits: list[Hit] = await call(self.search, query, k, filter)
        return hits

    def search_weighted(self, queries: Mapping[str, float], k: int, filter: Filter | None = None) -> list[Hit]:
        """Rank the whole corpus by the weighted sum of its scores for several queries."""
        each = {query: weight * self._scores(query) for query, weight in queries.items()}
        total = sum(each.values(), np.zeros(len(self), dtype=np.float32))
        return [
            replace(self._index.hit(row, total[row]), found_by=tuple(query for query in each if each[query][row] > 0))
            for row in self._best(total, k, filter)
        ]

    def _best(self, scores: Array, k: int, filter: Filter | None) -> list[int]:
        return best_rows(scores, (scores > 0) & self._index.allowed(filter), k)

    def _scores(self, query: str) -> Array:
        scores = np.zeros(len(self), dtype=np.float32)
        for term, weight in query_terms(query).items():
            rows, counts = self._index.postings(term)
            if len(rows):
                rarity = math.log(1 + (len(self) - len(rows) + 0.5) / (len(rows) + 0.5))
                np.add.at(scores, rows, np.float32(weight * rarity) * counts / (counts + self._damping[rows]))
        return scores
