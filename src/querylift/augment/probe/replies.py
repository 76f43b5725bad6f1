"""Finds the answer and the document ids in whatever a system replies."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from querylift.errors import RetrievalError
from querylift.search.records import read_hits
from querylift.search.template import as_text, outline, pick
from querylift.types import Hit

_ANSWER_FIELDS = ("answer", "response", "result", "output", "output_text", "reply", "completion", "content", "text")
_HIT_FIELDS = (
    *("ids", "doc_ids", "document_ids", "source_ids", "hits", "sources", "source_documents", "source_nodes"),
    *("documents", "docs", "results", "citations", "references", "contexts", "context", "chunks", "passages"),
)
# "message" is only a wrapper: as text, it is more often a status ("success", "internal error") than an answer.
_WRAPPERS = ("data", "result", "response", "output", "outputs", "answer", "message", "hits")
_DEEPEST = 3


@dataclass(frozen=True)
class Response:
    """What a system gave. `answer` and `ids` are None where its reply has no such part, which is not being empty."""

    answer: str | None = None
    ids: tuple[str, ...] | None = None
    passages: str = ""

    @property
    def text(self) -> str:
        """The answer or, from a system that only retrieves, the text of its hits."""
        return self.passages if self.answer is None else self.answer


def read_response(reply: Any, answer_path: str = "", ids_path: str = "", k: int | None = None) -> Response:
    """Each part comes from its path, or else from the usual names. Raises RetrievalError if neither is there."""
    if isinstance(reply, tuple) and len(reply) == 2 and isinstance(reply[0], str) and isinstance(reply[1], list):
        reply = {"answer": reply[0], "ids": reply[1]}
    answer = _as_answer(_at(reply, answer_path, "answer")) if answer_path else _usual_answer(reply)
    hits = _as_hits(_at(reply, ids_path, "ids")) if ids_path else _usual_hits(reply)
    if not (answer or hits) and (error := _field(reply, "error")):
        raise RetrievalError(f"The reply holds an error: {error}")
    if hits is None and answer is None:
        shape = outline(reply) if isinstance(reply, Mapping | list) else f"a {type(reply).__name__}"
        raise RetrievalError(
            f"No answer or ids were found in the reply, which is {shape}. "
            "Say where they are, as in --answer-path data.answer or --ids-path 'sources.*.id'."
        )
    if hits is None:
        return Response(answer)
    return Response(answer, tuple(hit.id for hit in hits[:k]), "\n".join(hit.text for hit in hits[:k] if hit.text))


def _at(reply: Any, path: str, part: str) -> Any:
    try:
        return pick(reply, path)
    except LookupError as error:
        raise RetrievalError(f"The reply has nothing at '{path}': {error}. Check --{part}-path.") from None


def _as_answer(value: Any) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _as_hits(value: Any) -> list[Hit]:
    return read_hits([] if value is None else value if isinstance(value, list | tuple) else [value])


def _usual_answer(reply: Any) -> str | None:
    if reply is None or isinstance(reply, str):
        return reply or ""
    levels = list(_levels(reply))
    # Names come before depth, so that {"result": "ok", "data": {"answer": ...}} gives the answer.
    for name in _ANSWER_FIELDS:
        for level in levels:
            if isinstance(value := _field(level, name), str):
                return value
    given = [level["answer"] for level in levels if isinstance(level, Mapping) and "answer" in level]
    return next((as_text(value) for value in given if not isinstance(value, Mapping)), None)


def _usual_hits(reply: Any) -> list[Hit] | None:
    named = (_field(level, name) for name in (*_HIT_FIELDS, "data") for level in _levels(reply))
    for value in (reply, *named):
        if isinstance(value, list | tuple):
            with suppress(RetrievalError):  # A list of something else.
                return read_hits(value)
    return None


def _levels(reply: Any, depth: int = 0) -> Iterator[Any]:
    """The reply and the envelopes inside it, OpenAI's first choice among them."""
    if reply is None or isinstance(reply, str | list | tuple) or depth > _DEEPEST:
        return
    yield reply
    choices = _field(reply, "choices")
    for inner in (*(_field(reply, name) for name in _WRAPPERS), *(choices[:1] if isinstance(choices, list) else ())):
        yield from _levels(inner, depth + 1)


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
