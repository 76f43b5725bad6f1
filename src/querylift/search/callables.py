"""Any function as a retriever."""

import inspect
from collections.abc import AsyncIterable, Callable, Iterator
from copy import deepcopy
from typing import Any

from querylift.errors import ConfigError, InputError
from querylift.search.records import read_hits
from querylift.types import Filter, Hit, Retriever
from querylift.waiting import call

_COUNT_NAMES = ("k", "top_k", "limit", "n", "n_results", "size")
_FILTER_NAMES = ("filter", "filters", "where")


def as_retriever(source: Any, *, lexical: bool | None = None) -> Retriever:
    """A Retriever as it is, or one made of a sync or async function, or of a framework's retriever.

    The function takes the query, and if it likes `k` and `filter`. Say `lexical=True` if it matches words.
    """
    if isinstance(source, Retriever):
        if lexical in (None, source.lexical) and inspect.iscoroutinefunction(source.retrieve):
            return source
        return FunctionRetriever(source.retrieve, lexical=source.lexical if lexical is None else lexical)
    # LlamaIndex retrievers have `retrieve`, and LangChain's have `invoke`.
    function = getattr(source, "retrieve", None) or getattr(source, "invoke", None) or source
    if not callable(function):
        raise ConfigError(
            f"A {type(source).__name__} cannot be searched. Give the path of a corpus, a list of documents, "
            "a retriever from querylift.search, or a function from a query to a list of hits."
        )
    return FunctionRetriever(function, lexical=bool(getattr(source, "lexical", False)) if lexical is None else lexical)


class FunctionRetriever:
    def __init__(self, function: Callable[..., Any], *, lexical: bool) -> None:
        self.lexical = lexical
        self._function = function
        self._count_name, self._filter_name = _parameter_names(function)

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> list[Hit]:
        options: dict[str, Any] = {self._count_name: k} if self._count_name else {}
        if self._filter_name:
            options[self._filter_name] = deepcopy(dict(filter)) if filter else None
        elif filter:
            # Searching without it could show documents that the caller may not see.
            raise InputError("A filter was given, but the retriever takes none. Add a `filter` parameter to it.")
        answer = await call(self._function, query, **options)
        if isinstance(answer, AsyncIterable):
            answer = [item async for item in answer]
        elif isinstance(answer, Iterator):
            answer = await call(list, answer)
        return read_hits(answer)[:k]


def _parameter_names(function: Callable[..., Any]) -> tuple[str | None, str | None]:
    """What the function calls k and the filter: a usual name, or else its next required parameters."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return None, None
    others = [p for p in list(signature.parameters.values())[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    spare = (p.name for p in others if p.default is p.empty and p.name not in _COUNT_NAMES + _FILTER_NAMES)
    count = next((p.name for p in others if p.name in _COUNT_NAMES), None) or next(spare, None)
    filter = next((p.name for p in others if p.name in _FILTER_NAMES), None) or next(spare, None)
    # A framework's method takes **kwargs too, but may ignore a filter in them.
    if not inspect.ismethod(function) and any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        count, filter = count or "k", filter or "filter"
    try:
        signature.bind("", **{name: None for name in (count, filter) if name})
    except TypeError:
        raise ConfigError(
            f"A retriever is called as f(query), f(query, k) or f(query, k, filter), but this one takes {signature}."
        ) from None
    return count, filter
