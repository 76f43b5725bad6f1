"""The API proper, and the routes that watch over it."""

import asyncio
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import ValidationError

from querylift.errors import QueryliftError
from querylift.server import schemas
from querylift.server.model_queue import QueueFull
from querylift.server.replies import explain, reply
from querylift.server.schemas import REFUSALS
from querylift.server.service import Service
from querylift.types import Verdict

# Of one batch: enough to overlap the LLM's waits, and few enough to leave the queue to other callers.
_ROWS_AT_ONCE = 16
_RETRY_S = 0.05


def add_api(app: FastAPI, service: Service) -> None:
    @app.post("/v1/rewrite", response_model=schemas.RewriteResult, responses=REFUSALS)
    async def rewrite(body: schemas.RewriteRequest, request: Request) -> Response:
        """Turn a follow-up into a standalone question, and expand it. Late or failed, it returns the query."""
        return reply((await service.rewrite(body.query, body.turns(), body.deadline(request))).to_dict())

    @app.post("/v1/rewrite/batch", response_model=schemas.BatchResult, responses=REFUSALS)
    async def rewrite_batch(body: schemas.BatchRequest, request: Request) -> Response:
        """Rewrite many turns under one deadline. A bad row gets an error, and the others go on."""
        deadline, room = body.deadline(request), asyncio.Semaphore(_ROWS_AT_ONCE)

        async def in_turn(row: object, number: int) -> dict[str, Any]:
            async with room:
                return await _rewrite_row(service, row, number, deadline)

        return reply({"results": await asyncio.gather(*(in_turn(row, n) for n, row in enumerate(body.rows, 1)))})

    @app.post("/v1/search", response_model=schemas.SearchResult, responses=REFUSALS)
    async def search(body: schemas.SearchRequest, request: Request) -> Response:
        """Rewrite a query, search for it and its variants, and fuse the hits."""
        answer = await service.search(
            body.query, body.turns(), body.deadline(request), k=body.k, filter=body.filter, rewrite=body.rewrite
        )
        return reply({**answer.to_dict(), "hits": answer.hits})

    @app.post("/v1/check", response_model=Verdict, responses=REFUSALS)
    async def check(body: schemas.CheckRequest, request: Request) -> Response:
        """The guard alone: may this candidate be searched in place of the query?"""
        deadline = body.deadline(request)
        return reply(
            await service.check(body.query, body.candidate, body.turns(), deadline, paraphrase=body.paraphrase)
        )


def add_probes(app: FastAPI, service: Service) -> None:
    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health", openapi_extra={"security": []})
    async def health() -> Response:
        """200 for as long as the process answers. Needs no key."""
        return reply({"status": "ok"})

    @app.api_route("/ready", methods=["HEAD"], include_in_schema=False)
    @app.get("/ready", openapi_extra={"security": []}, responses={503: {"description": "It is shutting down."}})
    async def ready() -> Response:
        """200 once everything is loaded, even with the LLM down, and 503 from SIGTERM on. Needs no key."""
        breakers = {name: breaker.state for name, breaker in service.breakers.items()}
        if service.draining:
            return reply({"status": "draining", "breakers": breakers}, 503)
        return reply({"status": "ready", "breakers": breakers})

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, 401: REFUSALS[401]})
    async def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(service.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _rewrite_row(service: Service, given: object, number: int, deadline: float) -> dict[str, Any]:
    id = given.get("id") if isinstance(given, dict) else None
    named = {"id": id if isinstance(id, str | int) else str(number)}
    while True:
        try:
            row = schemas.Row.model_validate(given)
            return named | (await service.rewrite(row.query, row.turns(), deadline)).to_dict()
        except QueueFull:
            # The batch was admitted, so its rows wait for room. At the deadline they fall back without the model.
            await asyncio.sleep(_RETRY_S)
        except ValidationError as error:
            return named | {"error": explain(error.errors())}
        except QueryliftError as error:
            return named | {"error": str(error)}
