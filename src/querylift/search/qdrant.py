"""An existing Qdrant collection."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError, MissingExtraError, RetrievalError
from querylift.keys import Keys
from querylift.search.clients import check_collection, check_one_place, existing_folder, failing_as
from querylift.search.embedders import embed, open_embedder
from querylift.search.filters import conditions, places, spellings
from querylift.search.records import stored_hit
from querylift.types import Filter, Hit
from querylift.waiting import call

_DISTANCES = ("Euclid", "Manhattan")
_INDEXED_TYPES = {"keyword": (str,), "uuid": (str,), "integer": (int,), "float": (int, float), "bool": (bool,)}


class Qdrant:
    """A collection in a folder, on a server, or behind your own client. `embedder` must be the one that filled it.

    Embedded Qdrant locks its folder, so a program that has it open passes `client`. Point ids are integers or UUIDs:
    `id_field` names the payload field with the document's own. `vector` chooses among named vectors.
    """

    lexical = False

    def __init__(
        self,
        *,
        collection: str,
        embedder: Any,
        path: str | Path | None = None,
        url: str | None = None,
        api_key: str | None = None,
        client: Any = None,
        vector: str | None = None,
        text_field: str | None = None,
        id_field: str | None = None,
    ) -> None:
        check_one_place("Qdrant", path=path, url=url, client=client)
        try:
            import qdrant_client
        except ImportError:
            raise MissingExtraError("Searching Qdrant", "qdrant") from None
        self._filter_type, self._keys = qdrant_client.models.Filter, Keys()
        self._collection, self._text_field, self._id_field = collection, text_field, id_field
        self._owned = client is None
        with failing_as(ConfigError, "Qdrant cannot be opened", self._keys):
            if path is not None:
                folder = existing_folder("Qdrant", path, "meta.json")
                client = qdrant_client.QdrantClient(path=folder, force_disable_check_same_thread=True)
            elif url is not None:
                key = self._keys.headers({"api-key": api_key})["api-key"] if api_key else None
                client = qdrant_client.QdrantClient(url=self._keys.url(url), api_key=key, check_compatibility=False)
        self._client = client
        try:
            with failing_as(ConfigError, "Qdrant cannot be opened", self._keys):
                self._describe(vector)
            self.embedder = open_embedder(embedder)
        except BaseException:
            self._close()  # Or the folder would stay locked against the next try.
            raise

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        clauses = [self._any_of(field, values) for field, values in conditions(filter).items()]
        if not all(clauses):
            return []  # To Qdrant, an empty `should` is no condition at all.
        vector = (await embed(self.embedder, [query]))[0].tolist()
        if len(vector) != self._size:
            raise RetrievalError(
                f"The embedder gives vectors of {len(vector)} numbers, but '{self._collection}' holds vectors of "
                f"{self._size}. Use the embedder that filled the collection."
            )
        with failing_as(RetrievalError, "Qdrant failed", self._keys):
            where = self._filter_type(must=[{"should": clause} for clause in clauses]) if clauses else None
            found = await call(
                self._client.query_points, self._collection, vector, using=self._vector, query_filter=where, limit=k
            )
        return [self._hit(point) for point in found.points]

    async def aclose(self) -> None:
        await call(self._close)

    def _close(self) -> None:
        if self._owned:
            self._owned = False
            self._client.close()

    def _describe(self, vector: str | None) -> None:
        if not self._client.collection_exists(self._collection):  # True of an alias too, which is not listed.
            check_collection(
                "Qdrant", self._collection, [one.name for one in self._client.get_collections().collections]
            )
        info = self._client.get_collection(self._collection)
        vectors = info.config.params.vectors or {}
        named = vectors if isinstance(vectors, Mapping) else {"": vectors}
        vector = next(iter(named)) if vector is None and len(named) == 1 else vector or ""
        if vector not in named:
            choices = ", ".join(map(repr, named)) or "it has none"
            raise ConfigError(f"Set `vector` to one of the dense vectors of '{self._collection}': {choices}.")
        self._vector, self._size = vector or None, named[vector].size
        self._is_distance = named[vector].distance in _DISTANCES
        self._indexed = {key: _INDEXED_TYPES.get(index.data_type) for key, index in info.payload_schema.items()}

    def _any_of(self, field: str, values: list[Any]) -> list[dict[str, Any]]:
        """Where there is a payload index, keep to its key and type: a server in strict mode refuses anything else."""
        keys = [key for key in places(field) if self._indexed.get(key)] or places(field)
        return [
            {"key": key, "range": {"gte": spelt, "lte": spelt}}
            if type(spelt) in (int, float)
            else {"key": key, "match": {"value": spelt}}
            for key in keys
            for value in values
            for spelt in spellings(value)
            if type(spelt) in (self._indexed.get(key) or (type(spelt),))
        ]

    def _hit(self, point: Any) -> Hit:
        score = 1 - point.score if self._is_distance else point.score
        return stored_hit(point.id, score, point.payload or {}, self._text_field, self._id_field)
