"""Results as the rows of a file."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from querylift.augment.candidates import Augmented, Candidate, Question
from querylift.files.columns import header_key

Row = dict[str, Any]

KEPT_COLUMNS = ("id", "parent_id", "query", "reference", "kind", "scores", "original")
REJECTED_COLUMNS = ("parent_id", "query", "reason", "detail", "kind", "scores", "original")


def kept_rows(result: Augmented) -> Iterator[Row]:
    """A column of the user's that has one of our names is kept as `parent_NAME`."""
    question = result.question
    for number, candidate in enumerate(result.kept, 1):
        row = {
            "id": f"{question.id}-{number}",
            "parent_id": question.id,
            "query": candidate.text,
            "reference": question.reference,
            **_described(candidate, question),
        }
        taken = set(map(header_key, row)) if question.extra else ()
        for name, value in question.extra.items():
            while name in row or header_key(name) in taken:
                name = f"parent_{name}"
            row[name] = value
        yield row


def rejected_rows(result: Augmented) -> Iterator[Row]:
    for candidate in result.rejected:
        yield {
            "parent_id": result.question.id,
            "query": candidate.text,
            "reason": candidate.reason,
            "detail": candidate.detail,
            **_described(candidate, result.question),
        }


def _described(candidate: Candidate, question: Question) -> Row:
    row: Row = {"kind": candidate.kind, "scores": dict(candidate.scores), "original": question.query}
    if candidate.history:
        row |= {"history": [asdict(turn) for turn in candidate.history], "rewrite": question.query}
    return row
