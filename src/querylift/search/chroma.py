"""An existing Chroma collection."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError, MissingExtraError, RetrievalError
from querylift.keys import Keys
from querylift.search.clients import check_collection, check_one_place, existing_folder, failing_as
from querylift.search.embedders import embed, open_embedder
from querylift.search.filters import conditions, spellings
from querylift.types import Filter, Hit
from querylift.waiting import call


class Chroma:
    """A collection in a folder, on a server, or behind your own client. `embedder` must be the one that filled it.

    A hit's score is 1 minus Chroma's distance.
    """

    lexical = False

    def __init__(
        self,
        *,
        collection: str,
        embedder: Any,
        path: str | Path | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        client: Any = None,
    ) -> None:
        check_one_place("Chroma", path=path, url=url, client=client)
        self._keys = Keys()
        self._owned = client is None
        with failing_as(ConfigError, "Chroma cannot be opened", self._keys):
            self._client = self._connect(path, url, headers) if self._owned else client
            check_collection("Chroma", collection, [one.name for one in self._client.list_collections()])
            # Left to its default, the embedding function would download a model.
            self._collection = self._client.get_collection(collection, embedding_function=None)
        self.embedder = open_embedder(embedder)

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        wanted = conditions(filter)
        if not all(wanted.values()):
            return []
        where = _joined("$and", [_any_of(field, values) for field, values in wanted.items()]) if wanted else None
        vectors = await embed(self.embedder, [query])
        with failing_as(RetrievalError, "Chroma failed", self._keys):
            found = await call(self._collection.query, query_embeddings=vectors, n_results=k, where=where)
        rows = zip(*(found[name][0] for name in ("ids", "distances", "documents", "metadatas")), strict=True)
        return [Hit(id, 1 - distance, text or "", dict(metadata or {})) for id, distance, text, metadata in rows]

    async def aclose(self) -> None:
        if self._owned:
            self._owned = False
            await call(self._client.close)

    def _connect(self, path: str | Path | None, url: str | None, headers: Mapping[str, str] | None) -> Any:
        try:
            import chromadb
        except ImportError:
            raise MissingExtraError("Searching Chroma", "chroma") from None
        if path is not None:
            return chromadb.PersistentClient(existing_folder("Chroma", path, "chroma.sqlite3"))
        return chromadb.HttpClient(self._keys.url(url or ""), headers=self._keys.headers(headers))


def _any_of(field: str, values: list[Any]) -> Any:
    # $in takes values of one type only, and $contains is what looks inside a list.
    spelt = [spelling for value in values for spelling in spellings(value)]
    by_type = [[value for value in spelt if type(value) is kind] for kind in dict.fromkeys(map(type, spelt))]
    tests = [{"$in": same} for same in by_type] + [{"$contains": value} for value in spelt]
    return _joined("$or", [{field: test} for test in tests])


def _joined(operator: str, clauses: list[Any]) -> Any:
    """Chroma refuses $and and $or over a single clause."""
    return clauses[0] if len(clauses) == 1 else {operator: clauses}
