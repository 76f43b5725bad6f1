"""The playground and the API reference: static pages, and the two calls that are the playground's own."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response

from querylift import handbook
from querylift.files.corpus import read_corpus
from querylift.files.datasets import read_turns
from querylift.server.replies import reply
from querylift.server.schemas import RewriteRequest
from querylift.server.service import Service, ms_until
from querylift.waiting import abandon

_STATIC = Path(__file__).with_name("static")
_PAGES = {"index.html": "/", "api.html": "/docs"}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HITS = 3


def add_playground(app: FastAPI, service: Service) -> None:
    """Trials are not traffic: they are never shadowed, logged or counted as decisions."""
    for file in _STATIC.iterdir():
        if file.suffix in _TYPES:
            app.get(_PAGES.get(file.name, f"/static/{file.name}"), include_in_schema=False)(_serving(file))

    rewriter = service.rewriter
    if sample := rewriter.parts.searcher is None:
        rewriter = rewriter.derive(retriever=list(read_corpus(handbook.PASSAGES)))
    examples = [
        {"query": turn.query, "history": turn.history, "kind": turn.kind, "right": turn.ground_truth_ids}
        for turn in read_turns(handbook.DEMO)
    ]

    @app.get("/playground/setup", include_in_schema=False)
    async def setup() -> Response:
        llm = rewriter.parts.llm
        return reply(
            {"llm": llm and llm.name, "sample": sample, "shadow": service.options.shadow, "examples": examples}
        )

    @app.post("/playground/compare", include_in_schema=False)
    async def compare(body: RewriteRequest, request: Request) -> Response:
        turns, left = body.turns(), ms_until(body.deadline(request))
        as_typed = asyncio.ensure_future(rewriter.asearch(body.query, k=_HITS, rewrite=False, deadline_ms=left))
        try:
            after = await rewriter.asearch(body.query, turns, k=_HITS, deadline_ms=left)
            before = await as_typed
        finally:
            abandon(as_typed)
        return reply({"history": turns, "rewrite": after.rewrite, "before": before.hits, "after": after.hits})


def _serving(file: Path) -> Callable[[], Awaitable[Response]]:
    content = file.read_bytes()

    async def page() -> Response:
        return Response(content, headers={"Content-Security-Policy": _POLICY}, media_type=_TYPES[file.suffix])

    return page
