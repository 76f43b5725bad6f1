"""One worker's application."""

import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI

from querylift import __version__
from querylift.rewriter import Rewriter
from querylift.server.dify import add_dify
from querylift.server.door import Door
from querylift.server.options import Options
from querylift.server.playground import add_playground
from querylift.server.replies import handle_errors
from querylift.server.routes import add_api, add_probes
from querylift.server.service import Service


def create_app(rewriter: Rewriter, options: Options) -> FastAPI:
    """The application closes the Rewriter when it shuts down."""
    service = Service(rewriter, options)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        _notice_sigterm(service)
        async with rewriter:
            yield
            service.queue.close()

    app = FastAPI(
        title="querylift",
        version=__version__,
        summary="Turn what people type into what a retriever needs, in Chinese and English.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"logs": False},  # An exception's message may quote a user.
    )
    app.state.service = service
    handle_errors(app)
    for add_routes in (add_api, add_dify, add_probes, add_playground):
        add_routes(app, service)
    app.add_middleware(Door, service, {getattr(route, "path", "") for route in app.routes})
    if options.api_key:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}]
    return app


def _notice_sigterm(service: Service) -> None:
    """uvicorn drains on SIGTERM without telling the application, which must stop reporting that it is ready."""
    drain = signal.getsignal(signal.SIGTERM)

    def notice(number: int, frame: FrameType | None) -> None:
        service.draining = True
        if callable(drain):
            drain(number, frame)

    if callable(drain) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, notice)
