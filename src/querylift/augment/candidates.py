"""What goes into augmentation, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from querylift.text.history import check_query
from querylift.types import Turn, Usage


@dataclass(frozen=True)
class Question:
    """One row of a test set. `extra` holds the user's other columns."""

    query: str
    reference: str = ""
    id: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_query(self.query)


@dataclass(frozen=True)
class Candidate:
    """Another wording of a question. A follow-up has a `history`, and one that was dropped has a `reason`.

    Text that no rule made, such as an LLM's, could say anything, and is checked harder.
    """

    text: str
    kind: str = "given"
    history: tuple[Turn, ...] = ()
    by_rule: bool = False
    scores: Mapping[str, float] = field(default_factory=dict)
    reason: str = ""
    detail: str = ""

    def scored(self, **scores: float) -> "Candidate":
        return replace(self, scores={**self.scores, **{name: round(score, 4) for name, score in scores.items()}})

    def dropped(self, reason: str, detail: str = "") -> "Candidate":
        return replace(self, reason=reason, detail=detail)


@dataclass(frozen=True)
class Augmented:
    """A question's variants, and those that were dropped. `errors` says which models failed, and how."""

    question: Question
    kept: tuple[Candidate, ...]
    rejected: tuple[Candidate, ...] = ()
    errors: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
