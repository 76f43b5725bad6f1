"""One HTTP call, described by a JSON template."""

import asyncio
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from querylift.errors import RetrievalError
from querylift.keys import Keys, address_of
from querylift.search import template
from querylift.waiting import call

if TYPE_CHECKING:
    import ssl

    import httpx2

_LARGEST_REPLY = 64 * 2**20


class Endpoint:
    """Sends `body` with its `{placeholders}` filled in, and returns the value at `path` in the JSON reply.

    Placeholders also work in the URL, after its host. `${NAME}` in a header or the URL is read from the environment,
    and never appears in an error. Redirects are not followed, since they could carry a key to another host.
    """

    def __init__(
        self,
        *,
        url: str,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        path: str = "",
        method: str | None = None,
        timeout_s: float = 30.0,
    ) -> None:
        self._keys = Keys()
        self._url, self._headers = self._keys.url(url), self._keys.headers(headers)
        self._body = template.parse(body)
        self._path, self._timeout_s = path, timeout_s
        self._method = (method or ("GET" if body is None else "POST")).upper()
        self._clients: dict[asyncio.AbstractEventLoop, httpx2.AsyncClient] = {}
        self.placeholders = frozenset(template.placeholders([self._url, self._body]))
        self.name = self._keys.redact(address_of(self._url))

    async def call(self, **values: Any) -> Any:
        """Raises RetrievalError if the server fails, is late, or answers with anything else."""
        status, content = await self._send(values)
        if not 200 <= status < 300:
            said = self._keys.quote(content.decode(errors="replace"))
            hint = " Check the key in its headers." if status in (401, 403) else ""
            hint = " Use the URL that it redirects to." if 300 <= status < 400 else hint
            raise RetrievalError(f"{self.name} answered HTTP {status}.{hint} {said}".strip())
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            raise RetrievalError(f"{self.name} did not answer with JSON. Check the URL.") from None
        try:
            return template.pick(reply, self._path)
        except LookupError as error:
            raise RetrievalError(f"The reply of {self.name} has nothing at '{self._path}': {error}.") from None

    async def prepare(self) -> None:
        """Make the client now, so that the first call is not charged for it."""
        await self._client()

    def redact(self, text: str) -> str:
        """The text without the keys of the URL and headers, for a reply that echoes them."""
        return self._keys.redact(text)

    async def aclose(self) -> None:
        clients, self._clients = self._clients, {}
        for loop, client in clients.items():
            if loop is asyncio.get_running_loop():
                await client.aclose()
            elif loop.is_running():
                asyncio.run_coroutine_threadsafe(client.aclose(), loop)

    async def _send(self, values: Mapping[str, Any]) -> tuple[int, bytes]:
        client = await self._client()
        import httpx2

        def encoded(match: re.Match[str]) -> str:
            text = template.as_text(values.get(match[1] or match[2], match[0]))
            return quote(text, safe="", errors="replace").replace(".", "%2E")

        url = template.PLACEHOLDER.sub(encoded, self._url)
        headers = httpx2.Headers(self._headers)
        body = None
        if self._body is not None:
            body = json.dumps(template.fill(self._body, values), ensure_ascii=False).encode(errors="replace")
            headers.setdefault("Content-Type", "application/json")
        content = bytearray()
        try:
            # An HTTP timeout is per read, so a server that trickles bytes would never meet it.
            async with (
                asyncio.timeout(self._timeout_s),
                client.stream(self._method, url, content=body, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > _LARGEST_REPLY:
                        raise RetrievalError(f"The reply of {self.name} is over the limit of 64 MB.")
        except TimeoutError:
            raise RetrievalError(f"{self.name} did not answer in {self._timeout_s:g} s.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = self._keys.quote(str(error)) or type(error).__name__
            raise RetrievalError(f"{self.name} cannot be reached ({cause}). Is it running at that URL?") from None
        return response.status_code, bytes(content)

    async def _client(self) -> "httpx2.AsyncClient":
        """A client belongs to one loop. Making it loads the HTTP library and certificates, so that is done off it."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            client = await call(_new_client)
            self._clients = {other: kept for other, kept in self._clients.items() if not other.is_closed()}
            self._clients.setdefault(loop, client)
        return self._clients[loop]


def _new_client() -> "httpx2.AsyncClient":
    import httpx2

    return httpx2.AsyncClient(timeout=None, verify=_certificates())


@cache
def _certificates() -> "ssl.SSLContext":
    import httpx2

    return httpx2.create_ssl_context()
