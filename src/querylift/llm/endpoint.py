"""One HTTP endpoint behind a maker's SDK: its client, its retries and its errors."""

import asyncio
import functools
import json
import os
import random
import threading
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any

from querylift.errors import ModelError
from querylift.keys import Keys, address_of
from querylift.llm.failures import in_time

_ATTEMPTS = 3
_FIRST_PAUSE_S = 0.2
_PATIENCE_S = 120.0  # The deadline of a call that was given none.
_TRANSIENT = {408, 409, 429, 500, 502, 503, 504, 529}
_BAD_REQUEST = {400, 413, 422}
_HINTS = {401: "Check the API key.", 403: "Check the API key.", 404: "Check the model's name and the server's URL."}


class RefusedError(ModelError):
    """The server would not accept the request as it was written. `detail` is what it said."""

    detail = ""


@functools.cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    # A client belongs to one loop, so every client lives on this one, which runs nobody else's code. Keying by the
    # process gives a forked child its own.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="querylift-llm", daemon=True).start()
    return loop


class Endpoint:
    """Posts JSON from any thread or event loop, and never runs past a deadline."""

    def __init__(self, *, name: str, url: str, keys: Keys, sdk: ModuleType, build_client: Callable[[str], Any]) -> None:
        self._name, self._keys, self._sdk, self._build_client = name, keys, sdk, build_client
        # An SDK would put the path after a query, such as Azure's ?api-version=.
        self._base = url.partition("?")[0]
        self._query = url.removeprefix(self._base)
        self.address = address_of(url)
        self._shown = self._keys.redact(self.address)
        self._closed = False
        self._open()

        from anyio.lowlevel import checkpoint

        # The SDKs load anyio's backend on their first request, which would spend that call's deadline.
        asyncio.run_coroutine_threadsafe(checkpoint(), self._home).result()

    def _open(self) -> None:
        self._client, self._home, self._pid = self._build_client(self._base), _loop(os.getpid()), os.getpid()

    async def post(self, path: str, body: Mapping[str, Any], deadline: float | None) -> Any:
        if self._closed:
            raise ModelError(f"{self._name} has been closed")
        if self._pid != os.getpid():
            self._open()
        if deadline is None:
            deadline = time.monotonic() + _PATIENCE_S
        future = asyncio.run_coroutine_threadsafe(self._post(path + self._query, body, deadline), self._home)
        return await in_time(self._name, deadline, asyncio.wrap_future(future))

    def close(self) -> None:
        if not self._closed and self._pid == os.getpid():
            self._closed = True
            asyncio.run_coroutine_threadsafe(self._client.close(), self._home).result(timeout=5)

    async def _post(self, path: str, body: Mapping[str, Any], deadline: float) -> Any:
        # The SDKs' own retries know no deadline, and would repeat a call whose quota is used up.
        for attempt in range(_ATTEMPTS):
            pause = _FIRST_PAUSE_S * 2**attempt * random.SystemRandom().uniform(0.75, 1.25)
            try:
                return self._decode(await self._client.post(path, cast_to=str, body=body))
            except self._sdk.APIStatusError as error:
                failure = self._explain(error.status_code, error.response.text)
                if error.status_code not in _TRANSIENT or "insufficient_quota" in error.response.text:
                    break
                pause = max(pause, _retry_after(error.response.headers.get("retry-after", "")))
            except self._sdk.APIConnectionError as error:
                cause = self._keys.quote(str(error.__cause__ or "") or str(error))
                failure = ModelError(f"{self._name} cannot be reached at {self._shown} ({cause}). Is it running?")
            if attempt + 1 == _ATTEMPTS or time.monotonic() + pause >= deadline:
                break
            await asyncio.sleep(pause)
        raise failure

    def _decode(self, text: str) -> Any:
        try:
            answer = json.loads(text)
        except ValueError:
            raise ModelError(f"{self._name} did not answer with JSON. Is {self._shown} its API's URL?") from None
        if isinstance(answer, dict) and answer.get("error"):
            raise ModelError(f"{self._name} reported an error: {self._keys.quote(_error_text(text))}")
        return answer

    def _explain(self, status: int, text: str) -> ModelError:
        detail = self._keys.quote(_error_text(text))
        message = f"{self._name} answered HTTP {status}: {detail} {_HINTS.get(status, '')}".strip()
        if status not in _BAD_REQUEST:
            return ModelError(message)
        refusal = RefusedError(message)
        refusal.detail = detail
        return refusal


def _error_text(text: str) -> str:
    try:
        error = json.loads(text)["error"]
        if isinstance(error, str):
            return error
        code = error.get("code") or error.get("type")
        return f"{error['message']} ({code})" if code else str(error["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return text


def _retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date. Zero if it says neither."""
    try:
        return float(header)
    except ValueError:
        try:
            return parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return 0.0
