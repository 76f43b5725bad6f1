"""The system under test: an HTTP endpoint, a Python function, or querylift's own search."""

import inspect
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from querylift.config.functions import load_function
from querylift.errors import ConfigError, RetrievalError
from querylift.pipeline import raise_on_failure
from querylift.rewriter import Rewriter
from querylift.search.endpoint import Endpoint
from querylift.types import Message
from querylift.waiting import call

_DEFAULT_BODY = {"query": "{query}", "history": "{history}"}
_PLACEHOLDERS = {"query", "history", "messages", "k"}
_DEFAULT_K = 5
_REFUSED_REQUEST = ("answered HTTP 400", "answered HTTP 405", "answered HTTP 422")


@dataclass(frozen=True, kw_only=True)
class HttpTarget:
    """A JSON endpoint. `{query}`, `{history}`, `{messages}` and `{k}` are filled into `body` or the URL.

    The default is a POST of {"query": ...}, or a GET if the URL has `{query}`. `${NAME}` in a header or the URL is
    read from the environment, and is kept out of reports.
    """

    url: str
    body: Mapping[str, Any] | str | None = None
    headers: Mapping[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class Target:
    """Any system, ready to be asked. `history_fix` is empty if it takes a history, and else says how it could."""

    name: str
    ask: Callable[[str, list[Message]], Awaitable[Any]]
    history_fix: str = ""
    redact: Callable[[str], str] = str


@asynccontextmanager
async def open_target(source: Any, k: int | None) -> AsyncIterator[Target]:
    if isinstance(source, str) and "://" in source:
        source = HttpTarget(url=source)
    if isinstance(source, HttpTarget):
        async with _http(source, k or _DEFAULT_K) as target:
            yield target
    elif isinstance(source, Rewriter):
        yield _search(source, k or _DEFAULT_K)
    else:
        yield await call(_function, source)


@asynccontextmanager
async def _http(source: HttpTarget, k: int) -> AsyncIterator[Target]:
    body = _DEFAULT_BODY if source.body is None and "{query}" not in source.url else source.body
    # The prober holds the time limit, so that a time-out is told from an error.
    endpoint = Endpoint(url=source.url, body=body, headers=source.headers, timeout_s=math.inf)
    if endpoint.placeholders - _PLACEHOLDERS or not endpoint.placeholders & {"query", "messages"}:
        found = ", ".join(f"{{{name}}}" for name in sorted(endpoint.placeholders)) or "no placeholder"
        raise ConfigError(
            f"The request needs {{query}} or {{messages}}, and may have {{history}} and {{k}}, but it has {found}. "
            """Write it as in --body '{"question": "{query}"}'."""
        )

    async def ask(query: str, history: list[Message]) -> Any:
        messages = [*history, {"role": "user", "content": query}]
        # The default body leaves an empty history out, for the many servers that know no such field.
        earlier = (history or None) if body is _DEFAULT_BODY else history
        try:
            return await endpoint.call(query=query, history=earlier, messages=messages, k=k)
        except RetrievalError as error:
            if body is _DEFAULT_BODY and any(sign in str(error) for sign in _REFUSED_REQUEST):
                hint = """It was sent a POST of {"query": ...}. For another shape: --body '{"question": "{query}"}'."""
                raise RetrievalError(f"{error} {hint}") from None
            raise

    fix = "" if endpoint.placeholders & {"history", "messages"} else 'Add "{history}" or "{messages}" to the body.'
    try:
        await endpoint.prepare()
        yield Target(name=endpoint.name, ask=ask, history_fix=fix, redact=endpoint.redact)
    finally:
        await endpoint.aclose()


def _search(rewriter: Rewriter, k: int) -> Target:
    if rewriter.parts.searcher is None:
        raise ConfigError("There is nothing to search. Add --corpus PATH, or give the config a retriever.")

    async def ask(query: str, history: list[Message]) -> Any:
        results = await rewriter.asearch(query, history, k=k)
        raise_on_failure(results.rewrite)  # Or a dead LLM would be reported as a weakness to some wording.
        return results.hits

    return Target(name="querylift search", ask=ask)


def _function(source: Any) -> Target:
    if isinstance(source, str) and not source.rpartition(":")[2].replace(".", "_").isidentifier():
        raise ConfigError("The target must be a URL that starts with http:// or https://, or file.py:function.")
    try:
        function = load_function(source, "target")
    except SystemExit:
        raise ConfigError(f"{source} exits when it is loaded. Put its script under `if __name__ == ...`.") from None
    signature = inspect.signature(function)
    takes_history = "history" in signature.parameters
    try:
        signature.bind("", **({"history": []} if takes_history else {}))
    except TypeError:
        raise ConfigError(
            f"A target is called as f(query) or f(query, history), but this one takes {signature}."
        ) from None

    async def ask(query: str, history: list[Message]) -> Any:
        try:
            return await call(function, query, **({"history": history} if takes_history else {}))
        except SystemExit as error:  # It would stop the event loop.
            raise RetrievalError(f"The target called exit({error.code!r}).") from None

    name = source if isinstance(source, str) else getattr(function, "__name__", type(function).__name__)
    return Target(name=name, ask=ask, history_fix="" if takes_history else "Give the function a `history` parameter.")
