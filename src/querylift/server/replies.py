"""JSON answers, and what each kind of failure becomes. An error is always {"error": "a message for a person"}."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from querylift.errors import ConfigError, DeadlineError, InputError, QueryliftError
from querylift.files.writing import json_line

_CODES = {InputError: 422, ConfigError: 409, DeadlineError: 504}
_UPSTREAM_FAILED = 502
_ROUTING = {404: "There is no such route. /docs lists them.", 405: "This route does not take that method."}


def reply(content: object, code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json_line(content).encode(errors="replace"), code, headers, "application/json")


def refusal(code: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": message}, code, headers)


def explain(faults: Sequence[Any]) -> str:
    """The first of pydantic's faults, without the value, which pydantic would repeat."""
    fault = faults[0]
    place = [str(part)[:40] for part in fault["loc"]]
    if not (field := ".".join(place[1:] if place[:1] == ["body"] else place)):
        return 'Expected a JSON object, such as {"query": "...", "history": []}.'
    if fault["type"] == "extra_forbidden":
        return f"There is no field called '{field}'. /docs lists the fields. Settings belong to the server."
    if fault["type"] == "missing":
        return f"The field '{field}' is missing."
    return f"The field '{field}' is wrong. {fault['msg']}."


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(QueryliftError)
    async def ours(_: Request, error: QueryliftError) -> Response:
        code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), _UPSTREAM_FAILED)
        return refusal(code, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return refusal(415, "Send JSON, with the header Content-Type: application/json.")
        if (fault := error.errors()[0])["type"] == "json_invalid":
            return refusal(400, f"The body is not valid JSON. {fault['ctx']['error']} (character {fault['loc'][1]}).")
        return refusal(422, explain(error.errors()))

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        if error.status_code == 400:
            return refusal(400, "The body cannot be read as JSON. It must be UTF-8, and not nested without end.")
        return refusal(error.status_code, _ROUTING.get(error.status_code, error.detail), error.headers)
