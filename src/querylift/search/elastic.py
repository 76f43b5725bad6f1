"""An existing Elasticsearch or OpenSearch index, through the _search API that they share."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from querylift.search.endpoint import Endpoint
from querylift.search.filters import conditions, places
from querylift.search.records import stored_hit
from querylift.types import Filter, Hit

_BODY = {"size": "{k}", "query": "{search}", "_source": {"excludes": ["embedding", "vector", "vector_field"]}}


class Elasticsearch:
    """Full-text search of `fields`, such as ["title^2", "body"]: by default, all that the index searches."""

    lexical = True

    def __init__(
        self,
        *,
        url: str,
        index: str,
        fields: Sequence[str] = (),
        text_field: str | None = None,
        id_field: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        address = f"{url.rstrip('/')}/{quote(index, safe='*,')}/_search"
        self._endpoint = Endpoint(url=address, body=_BODY, headers=headers, path="hits.hits")
        self._fields = [fields] if isinstance(fields, str) else list(fields)
        self._text_field, self._id_field = text_field, id_field

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        # Unlike query_string, multi_match has no syntax: quotes, brackets and AND are plain text.
        match = {"query": query, "lenient": True, "tie_breaker": 0.3} | (
            {"fields": self._fields} if self._fields else {}
        )
        clauses = [_any_of(field, values) for field, values in conditions(filter).items()]
        found = await self._endpoint.call(k=k, search={"bool": {"must": {"multi_match": match}, "filter": clauses}})
        return [
            stored_hit(hit["_id"], hit["_score"], hit.get("_source", {}), self._text_field, self._id_field)
            for hit in found
        ]

    async def aclose(self) -> None:
        await self._endpoint.aclose()


def _any_of(field: str, values: list[Any]) -> dict[str, Any]:
    """Where dynamic mapping made a `.keyword` twin, only that counts: on the analysed field, hr would match hr-ops."""
    options: list[dict[str, Any]] = []
    for place in places(field):
        exact = f"{place}.keyword"
        options.append({"terms": {exact: values}})
        options.append({"bool": {"filter": {"terms": {place: values}}, "must_not": {"exists": {"field": exact}}}})
    return {"bool": {"should": options, "minimum_should_match": 1}}
