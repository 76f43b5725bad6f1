"""Every request comes in here, and is refused before it costs anything if it may not or cannot be served."""

import asyncio
import contextlib
import logging
import time
import traceback
from collections.abc import Collection

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from querylift.server.access import refuse_stranger
from querylift.server.model_queue import QueueFull
from querylift.server.replies import refusal
from querylift.server.service import Service
from querylift.waiting import blocking_jobs

MAX_BODY_BYTES = 4 * 2**20
# With the model's queue, these bound what one worker holds, however slow its LLM, its store and its callers are.
_MAX_REQUESTS = 1000
_MAX_HELD_BYTES = 64 * 2**20
_MAX_BLOCKING_JOBS = 256
_UPLOAD_S = 10
_LINGER_S = 1
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
log = logging.getLogger("querylift")


class Door:
    """ASGI middleware. It leaves the moment of arrival, from which the deadline runs, in `request.state.arrived`."""

    def __init__(self, app: ASGIApp, service: Service, routes: Collection[str]) -> None:
        self._app, self._service, self._routes = app, service, routes
        self._metrics = service.metrics
        self._requests = self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        arrived = scope.setdefault("state", {})["arrived"] = time.monotonic()
        route = scope["path"] if scope["path"] in self._routes else "other"

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.request_seconds.labels(route).observe(time.monotonic() - arrived)
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            response = await self._serve(scope, receive, counted)
        except QueueFull:
            response = self._shed("queue")
        except Exception as error:
            # Its message may quote a user, so the log has only its kind and its place.
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("A bug: %s failed with %s.\n%s", route, type(error).__name__, place)
            response = refusal(500, "querylift has met a bug. The service's log says where.")
        if response:
            await response(scope, receive, counted)
        return None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> Response | None:
        """Returns a refusal for the caller to send, or None once the request has been answered."""
        headers = Headers(scope=scope)
        if response := refuse_stranger(scope["path"], headers, self._service.options):
            return response
        if scope["method"] != "POST":  # Probes and metrics must answer under any load.
            await self._app(scope, receive, send)
            return None
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _TooLarge()
        if self._service.queue.full:
            return self._shed("queue")
        if self._requests >= _MAX_REQUESTS:
            return self._shed("requests")
        if blocking_jobs() >= _MAX_BLOCKING_JOBS:
            return self._shed("threads")
        body = bytearray()
        self._count(1)
        try:
            if response := await self._read(receive, body):
                return response

            async def replay() -> Message:
                return {"type": "http.request", "body": bytes(body)}

            await self._app(scope, replay, send)
            return None
        finally:
            self._held_bytes -= len(body)
            self._count(-1)

    async def _read(self, receive: Receive, body: bytearray) -> Response | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_UPLOAD_S):
                while (message := await receive())["type"] == "http.request":
                    body += (chunk := message.get("body", b""))
                    self._held_bytes += len(chunk)
                    if len(body) > MAX_BODY_BYTES:
                        return _TooLarge()
                    if self._held_bytes > _MAX_HELD_BYTES:
                        return self._shed("memory")
                    if not message.get("more_body"):
                        return None
        return refusal(408, f"The body did not arrive whole within {_UPLOAD_S} s.", {"Connection": "close"})

    def _count(self, change: int) -> None:
        self._requests += change
        self._metrics.in_flight.set(self._requests)

    def _shed(self, reason: str) -> Response:
        self._metrics.shed.labels(reason).inc()
        message = "The service is at its capacity. Try again in a second, or go on with the query as it is."
        return refusal(503, message, {"Retry-After": "1"})


class _TooLarge(Response):
    """Answers at once, and hangs up a moment later: a client that is cut off while sending may never see why."""

    def __init__(self) -> None:
        message = "The body is over the limit of 4 MB. Send only the newest messages, or a smaller batch."
        super().__init__(refusal(413, message).body, 413, {"Connection": "close"}, "application/json")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_S):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})
