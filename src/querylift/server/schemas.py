"""What callers send and get. A request has no field for a URL, a path, a key or a model, and others are refused."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema

from querylift.text.history import MAX_HISTORY_MESSAGES, MAX_QUERY_CHARACTERS, read_history
from querylift.types import Hit, Rewrite, Turn

MAX_DEADLINE_MS = 60_000
MAX_ROWS = 256
MAX_HITS = 100

# The library checks queries and messages, so that it and the service take the same ones and word faults alike.
Query = Annotated[
    str,
    Field(description="What the user typed.", json_schema_extra={"minLength": 1, "maxLength": MAX_QUERY_CHARACTERS}),
]
_CONTENT = {"anyOf": [{"type": "string"}, {"type": "array"}, {"type": "null"}]}
_ROLE = {"type": "string", "enum": ["user", "assistant", "system", "tool"]}
_MESSAGE = {"type": "object", "properties": {"role": _ROLE, "content": _CONTENT}, "required": ["role"]}
Name = Annotated[str, Field(min_length=1, max_length=1000)]
Value = Annotated[str, Field(max_length=1000)] | bool | int | float

_CHAT = [{"role": "user", "content": "What is Harbor Drive?"}]
_TURN: dict[str, Any] = {"query": "How much does it cost?", "history": _CHAT}


def _example(body: dict[str, Any]) -> ConfigDict:
    return ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_extra={"examples": [body]})


class Timed(BaseModel):
    deadline_ms: Annotated[float, Field(gt=0, le=MAX_DEADLINE_MS)] | None = Field(
        None, description="Replaces the service's deadline. It runs from the request's arrival."
    )

    def deadline(self, request: Request) -> float:
        """A moment on `time.monotonic()`."""
        return float(request.state.arrived + (self.deadline_ms or request.app.state.service.deadline_ms) / 1000)


class Conversation(BaseModel):
    query: Query
    history: list[Annotated[Any, WithJsonSchema(_MESSAGE)]] | None = Field(
        None, description=f"Up to {MAX_HISTORY_MESSAGES:,} messages before the query, oldest first, as OpenAI's."
    )

    def turns(self) -> tuple[Turn, ...]:
        return read_history(self.history)


class RewriteRequest(Timed, Conversation):
    model_config = _example(_TURN)


class Row(Conversation):
    model_config = _example({"id": "a", **_TURN})
    id: str | int | None = Field(None, description="Comes back with the result. By default, the row's number.")


class BatchRequest(Timed):
    model_config = _example({"rows": [{"id": "a", **_TURN}, {"id": "b", "query": "年假有几天？"}]})
    # Each is checked on its own, so that a bad one does not cost the others.
    rows: list[SkipValidation[Row]] = Field(max_length=MAX_ROWS, description=f"Up to {MAX_ROWS} turns.")


class SearchRequest(Timed, Conversation):
    model_config = _example({**_TURN, "k": 3})
    k: int = Field(5, ge=1, le=MAX_HITS, description="How many hits.")
    filter: dict[Name, Value | list[Value]] | None = Field(
        None, description="Only hits with this metadata. A list means any of its values, and a dot a nested field."
    )
    rewrite: bool = Field(True, description="False searches for the query as it came.")


class CheckRequest(Timed, Conversation):
    model_config = _example({**_TURN, "candidate": "How much does Harbor Drive cost?"})
    candidate: str = Field(description="A rewrite of the query, from any source.")
    paraphrase: bool = Field(False, description="Let plain words be replaced. Numbers, names and negations never may.")


@dataclass(frozen=True)
class Failure:
    error: str


@dataclass(frozen=True)
class RewriteResult(Rewrite):
    """Search for `text` and the `variants`. Only in shadow mode is there a `shadow`: what would have come back."""

    shadow: Rewrite | None = None


@dataclass(frozen=True)
class SearchResult(RewriteResult):
    """The rewrite, with the fused hits."""

    hits: tuple[Hit, ...] = ()


@dataclass(frozen=True)
class RowResult(RewriteResult):
    id: str | int = ""


@dataclass(frozen=True)
class RowFailure(Failure):
    id: str | int = ""


@dataclass(frozen=True)
class BatchResult:
    """One result for each row, in order."""

    results: list[RowResult | RowFailure]


REFUSALS: dict[int | str, dict[str, Any]] = {
    code: {"model": Failure, "description": description}
    for code, description in {
        400: "The body is not JSON.",
        401: "The API key is missing or wrong.",
        408: "The body came too slowly.",
        409: "The service has nothing to search.",
        413: "The body is over 4 MB.",
        415: "The content type is not application/json.",
        422: "A field is missing, unknown or wrong.",
        502: "Every retrieval failed, or a model did and the settings are strict.",
        503: "The service is at its capacity. See Retry-After.",
        504: "The deadline passed, and there was nothing to fall back on.",
    }.items()
}
