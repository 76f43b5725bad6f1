"""What a pipeline made of one turn, whether it ran just now or left a file."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from querylift.errors import InputError, RetrievalError
from querylift.files.cells import as_list
from querylift.files.datasets import LabelledTurn
from querylift.files.rows import Row, RowError
from querylift.files.sources import display_name
from querylift.files.tables import read_table
from querylift.search.records import read_hit
from querylift.types import Event, Rewrite, Status, Usage, Variant

_STATUSES = frozenset(Status)
_STRUCTURES = ("variants", "trace", "usage", "hits")


@dataclass(frozen=True, slots=True, kw_only=True)
class Output:
    """None is "not known". Only querylift's own outputs have a `status`, and a turn that failed has an `error`.

    `hits` are ids, best first. `answered` is a judge's opinion of them.
    """

    text: str | None = None
    status: str = ""
    variants: tuple[Variant, ...] = ()
    trace: tuple[Event, ...] = ()
    usage: Usage | None = None
    ms: float | None = None
    hits: tuple[str, ...] | None = None
    answered: bool | None = None
    error: str = ""

    @classmethod
    def of(cls, made: Rewrite) -> Self:
        return cls(
            text=made.text, status=made.status, variants=made.variants, trace=made.trace, usage=made.usage, ms=made.ms
        )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """From JSON as `querylift rewrite` writes it. A variant may be bare text. Only `text` is required."""
        variants = (Variant(one) if isinstance(one, str) else Variant(**one) for one in record.get("variants") or ())
        trace = (Event(**{**one, "rejected": tuple(one.get("rejected", ()))}) for one in record.get("trace") or ())
        status, usage, ms, hits = (record.get(name) for name in ("status", "usage", "ms", "hits"))
        return cls(
            text=record["text"],
            status=str(status) if status in _STATUSES else "",
            variants=tuple(variants),
            trace=tuple(trace),
            usage=Usage(**usage) if usage else None,
            ms=None if ms in (None, "") else float(str(ms)),
            hits=None if hits in (None, "") else _ids(hits),
        )

    def to_search(self, query: str) -> Rewrite:
        """Another rewriter's text is searched alone: blending in the user's words is querylift's own safeguard."""
        text = self.text or ""
        return Rewrite(query if self.status else text, text, Status.SUCCESS_REWRITTEN, self.variants)

    def candidates(self) -> list[str]:
        """The rewrites that a writer proposed and the guard turned down."""
        rollbacks = (event for event in self.trace if (event.step, event.outcome) == ("guard", "rollback"))
        return [text for event in rollbacks for text in event.rejected[:1]]

    def fallbacks(self) -> list[Event]:
        return [event for event in self.trace if event.outcome in ("failed", "late")]

    def missed(self, error: str) -> Self:
        return replace(self, hits=(), error=error)


def read_outputs(path: str | Path, turns: Sequence[LabelledTurn]) -> list[Output]:
    """The output for each turn, matched by id or else by position. A turn with no usable row has failed."""
    name, queries = display_name(path), {turn.id: turn.query.strip() for turn in turns}
    found: dict[str, Output] = {}
    first_rows: dict[str, int] = {}
    bad: list[RowError] = []
    fields = ("id", "query", "status", "ms", *_STRUCTURES)
    for row in read_table(path, fields, required=("output",), allow_blank=True, on_error=bad.append):
        row.claim_id(first_rows)
        if (id := row.id) not in queries:
            continue
        if (asked := row.text("query").strip()) and asked != queries[id]:
            raise row.error(f"the query is {asked[:60]!r}, but turn {id!r} of the data asks {queries[id][:60]!r}")
        found[id] = _output(row)
    if bad and not first_rows:
        raise bad[0]
    if not found:
        raise InputError(f"{name} has no output for any turn of the data. Give it their ids, such as {turns[0].id!r}.")
    problems = {error.id: str(error) for error in bad}
    return [found.get(id) or Output(error=problems.get(id, f"{name} has no row with this id")) for id in queries]


def _ids(hits: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(as_list(hits) if isinstance(hits, str) else map(_id, hits)))


def _id(hit: object) -> str:
    return sys.intern(hit if isinstance(hit, str) else read_hit(hit).id)


def _output(row: Row) -> Output:
    record = {name: row.structure(name) for name in _STRUCTURES if name in row.values}
    try:
        return Output.from_record(
            record | {"text": row.text("output"), "status": row.text("status"), "ms": row.text("ms")}
        )
    except (TypeError, ValueError, RetrievalError) as error:
        raise row.error(f"ms, variants, trace, usage and hits must be as querylift writes them ({error})") from None
