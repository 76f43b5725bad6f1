"""Dify's external knowledge API. It carries no history, so a query can be expanded but not resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from querylift.errors import InputError
from querylift.server.replies import reply
from querylift.server.schemas import MAX_HITS, REFUSALS, Name, Timed, Value
from querylift.server.service import Service
from querylift.types import Filter, Hit

_EQUALITIES = ("is", "=", "in")
_EXAMPLE: Any = {"knowledge_id": "docs", "query": "parental leave", "retrieval_setting": {"top_k": 3}}


class RetrievalSetting(BaseModel):
    top_k: int = Field(default=5, ge=1, le=MAX_HITS)
    score_threshold: float | None = Field(default=0, ge=0, le=1)


class Condition(BaseModel):
    name: Name
    comparison_operator: Name = Field(description=f"One of: {', '.join(_EQUALITIES)}.")
    value: Value | list[Value] | None = None

    def values(self) -> list[Any]:
        if self.comparison_operator == "in" and isinstance(self.value, str):  # Dify's own stores split it so.
            return [part.strip() for part in self.value.split(",") if part.strip()]
        return self.value if isinstance(self.value, list) else [self.value]


class MetadataCondition(BaseModel):
    logical_operator: Literal["and", "or"] | None = "and"
    conditions: list[Condition] | None = None

    def to_filter(self) -> Filter | None:
        """A condition that stores cannot apply is refused: to ignore it would show passages that were ruled out."""
        filter: dict[str, list[Any]] = {}
        for condition in self.conditions or ():
            if condition.comparison_operator not in _EQUALITIES or condition.value is None:
                raise InputError(f"A metadata condition needs a value, and one of: {', '.join(_EQUALITIES)}.")
            if self.logical_operator != "or" and condition.name in filter:
                raise InputError("Metadata conditions that are joined by 'and' must be on different fields.")
            filter.setdefault(condition.name, []).extend(condition.values())
        if self.logical_operator == "or" and len(filter) > 1:
            raise InputError("Metadata conditions that are joined by 'or' must all be on one field.")
        return filter or None


class RetrievalRequest(Timed):
    model_config = ConfigDict(allow_inf_nan=False, json_schema_extra={"examples": [_EXAMPLE]})
    knowledge_id: str = Field("", description="Ignored: a service has one corpus.")
    query: str
    retrieval_setting: RetrievalSetting = RetrievalSetting()
    metadata_condition: MetadataCondition | None = None


@dataclass(frozen=True)
class Record:
    """The best hit scores 1, and the others their share of its score."""

    content: str
    score: float
    title: str
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Records:
    records: list[Record]


def add_dify(app: FastAPI, service: Service) -> None:
    @app.post("/retrieval", response_model=Records, responses=REFUSALS)
    async def dify_retrieval(body: RetrievalRequest, request: Request) -> Response:
        """Dify's external knowledge API. Register the service's address in Dify, which adds /retrieval itself."""
        if not body.query.strip():  # Dify tries a new connection with an empty query.
            return reply(Records([]))
        setting = body.retrieval_setting
        filter = body.metadata_condition.to_filter() if body.metadata_condition else None
        answer = await service.search(
            body.query, (), body.deadline(request), k=setting.top_k, filter=filter, rewrite=True
        )
        records = map(_record, answer.hits, scaled([hit.score for hit in answer.hits]))
        return reply(Records([record for record in records if record.score >= (setting.score_threshold or 0)]))


def scaled(scores: Sequence[float]) -> list[float]:
    """From 0 to 1 and never rising, since Dify compares and sorts them. BM25's have no top, and RRF's are tiny."""
    floor = min(0.0, *scores) if scores else 0.0
    span = max(scores, default=0.0) - floor
    return list(accumulate(((score - floor) / span if span else 1.0 for score in scores), min))


def _record(hit: Hit, score: float) -> Record:
    title = hit.metadata.get("title") or hit.metadata.get("source") or hit.id
    return Record(hit.text, score, str(title), {"id": hit.id, **hit.metadata})
