"""Any search service that speaks JSON over HTTP."""

from collections.abc import Mapping
from typing import Any

from querylift.errors import ConfigError, InputError, RetrievalError
from querylift.search.endpoint import Endpoint
from querylift.search.records import at_path, read_hits
from querylift.search.template import outline
from querylift.types import Filter, Hit

_DEFAULT_BODY = {"query": "{query}", "k": "{k}", "filter": "{filter}"}
_LIST_FIELDS = ("hits", "results", "documents", "records", "items", "data")


class HttpRetriever:
    """Fills `{query}`, `{k}` and `{filter}` into the body or URL, and reads the list at the path `hits`.

    The paths `id_field`, `text_field` and `score_field` are needed only if a hit does not use the usual names.
    """

    def __init__(
        self,
        *,
        url: str,
        body: Mapping[str, Any] | str | None = None,
        headers: Mapping[str, str] | None = None,
        method: str | None = None,
        hits: str = "",
        id_field: str | None = None,
        text_field: str | None = None,
        score_field: str | None = None,
        lexical: bool = False,
    ) -> None:
        self.lexical = lexical
        body = _DEFAULT_BODY if body is None and "{query}" not in url else body
        self._endpoint = Endpoint(url=url, body=body, headers=headers, method=method, path=hits)
        self._fields = {"id": id_field, "text": text_field, "score": score_field}
        if "query" not in self._endpoint.placeholders or self._endpoint.placeholders - set(_DEFAULT_BODY):
            found = ", ".join(f"{{{name}}}" for name in sorted(self._endpoint.placeholders)) or "no placeholder"
            raise ConfigError(f"A search request needs {{query}} and may have {{k}} and {{filter}}, but has {found}.")

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        if filter and "filter" not in self._endpoint.placeholders:
            # Searching without it could show documents that the caller may not see.
            raise InputError('A filter was given, but the request has no place for it. Add "{filter}" to its body.')
        reply = await self._endpoint.call(query=query, k=k, filter=dict(filter) if filter else None)
        return read_hits([self._renamed(item) for item in self._list_in(reply)[:k]])

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    def _list_in(self, reply: Any) -> list[Any]:
        found = reply
        while isinstance(found, Mapping):
            found = next((found[name] for name in _LIST_FIELDS if isinstance(found.get(name), list | dict)), None)
        if not isinstance(found, list):
            raise RetrievalError(
                f"{self._endpoint.name} answered with {outline(reply)}. Set `hits` to the path of its list of hits."
            )
        return found

    def _renamed(self, item: Any) -> Any:
        if not isinstance(item, Mapping):
            return item
        others = {key: value for key, value in item.items() if key not in self._fields.values()}
        return others | {name: at_path(item, path) for name, path in self._fields.items() if path}
