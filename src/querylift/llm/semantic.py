"""Find a cached query that means the same as a new one."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from querylift.types import Embedder
from querylift.waiting import until

log = logging.getLogger("querylift")

_EMBED_S = 1.0
_MAX_DISTANCE = 0.05
_MAX_ENTRIES = 2000


class SemanticIndex:
    """The vectors of the most recently cached queries, in this process's memory.

    Queries are neighbours at a small cosine distance, but never across a change of number, code, name,
    negation or opposite, which embeddings barely see.
    """

    def __init__(self, embedder: Embedder) -> None:
        import numpy

        from querylift.text.facts import changed_fact

        self._numpy, self._changed_fact = numpy, changed_fact
        self._embedder = embedder
        self._entries: OrderedDict[str, tuple[str, str, Any]] = OrderedDict()
        self._lock = threading.Lock()

    async def embed(self, query: str, deadline: float | None) -> Any:
        """The query's unit vector, or None if the embedder fails or would use up the LLM's time."""
        now = time.monotonic()
        allowed = _EMBED_S if deadline is None else min(_EMBED_S, (deadline - now) / 4)
        try:
            vector = self._numpy.asarray((await until(now + allowed, self._embedder.embed([query])))[0], "float32")
        except Exception as error:
            log.info("The semantic cache was skipped: its embedder raised %s.", type(error).__name__)
            return None
        return vector / (self._numpy.linalg.norm(vector) or 1.0)

    def neighbours(self, scope: str, query: str, vector: Any) -> Iterator[str]:
        """The cache keys of up to five queries in `scope` that mean the same, nearest first."""
        with self._lock:
            entries = list(self._entries.items())
        distances = ((1 - float(known @ vector), key, text) for key, (at, text, known) in entries if at == scope)
        for _, key, text in sorted(entry for entry in distances if entry[0] < _MAX_DISTANCE)[:5]:
            if not (self._changed_fact(text, query) or self._changed_fact(query, text)):
                yield key

    def add(self, scope: str, query: str, vector: Any, key: str) -> None:
        with self._lock:
            self._entries[key] = scope, query, vector
            if len(self._entries) > _MAX_ENTRIES:
                self._entries.popitem(last=False)
