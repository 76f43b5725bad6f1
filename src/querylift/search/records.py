"""Whatever a store or a caller calls a document, read as a Hit."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import pairwise
from typing import Any

from querylift.errors import RetrievalError
from querylift.search.template import as_text, pick
from querylift.types import Hit

ID_FIELDS = ("id", "_id", "doc_id", "node_id")
TEXT_FIELDS = ("text", "page_content", "content", "document", "body", "passage")
SCORE_FIELDS = ("score", "_score", "relevance_score", "similarity")
METADATA_FIELDS = ("metadata", "meta")
_NODE = "_node_content"


def read_hit(item: Any) -> Hit:
    """A Hit, dict, string, (item, score) pair, or a LangChain, LlamaIndex or Haystack document.

    A missing score is NaN. With no id, a string is its own id and anything else gets a digest of its text.
    """
    if isinstance(item, str):
        return Hit(item, math.nan, item)
    if isinstance(item, int):
        return Hit(str(item), math.nan)
    if isinstance(item, tuple | list) and len(item) == 2 and hasattr(item[1], "__float__"):
        return replace(read_hit(item[0]), score=float(item[1]))
    id, text, score = _first(item, ID_FIELDS), _first(item, TEXT_FIELDS), _first(item, SCORE_FIELDS)
    metadata = _first(item, METADATA_FIELDS)
    metadata = dict(metadata) if isinstance(metadata, Mapping) else {}
    if isinstance(item, Mapping):
        known = ID_FIELDS + TEXT_FIELDS + SCORE_FIELDS + METADATA_FIELDS
        metadata = {key: value for key, value in item.items() if key not in known} | metadata
    if id is None and not isinstance(text, str):
        seen = f"the fields {', '.join(map(str, item))}" if isinstance(item, Mapping) else f"a {type(item).__name__}"
        raise RetrievalError(f"A document needs an 'id' or a 'text', but got {seen}.")
    text = text if isinstance(text, str) else ""
    if id is None:
        id = _first(metadata, ID_FIELDS)
    if id is None:
        id = sha256(text.encode(errors="replace")).hexdigest()[:16]
    try:
        return Hit(str(id), math.nan if score is None else float(score), text, metadata)
    except (TypeError, ValueError):
        raise RetrievalError(f"The score of the hit '{id}' is not a number.") from None


def read_hits(items: Any) -> list[Hit]:
    """A store's answer, best first. Its order is trusted: scores that are missing or disagree become 1/rank."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise RetrievalError(f"A retriever must return a list of hits, but it returned a {type(items).__name__}.")
    hits = [read_hit(item) for item in items]
    scores = [hit.score for hit in hits]
    if all(map(math.isfinite, scores)) and all(above >= below for above, below in pairwise(scores)):
        return hits
    return [replace(hit, score=1 / rank) for rank, hit in enumerate(hits, 1)]


def stored_hit(id: Any, score: float, stored: Mapping[str, Any], text_field: str | None, id_field: str | None) -> Hit:
    """A hit from a store that keeps text and metadata in one JSON object, the latter perhaps under "metadata"."""
    if not text_field and (node_text := _node_text(stored)):
        stored, text_field = {**stored, _NODE: node_text}, _NODE
    text_field = text_field or next((name for name in TEXT_FIELDS if isinstance(stored.get(name), str)), None)
    text = at_path(stored, text_field) if text_field else ""
    metadata = {key: value for key, value in stored.items() if key != text_field}
    if isinstance(metadata.get("metadata"), Mapping):
        metadata |= metadata.pop("metadata")
    if isinstance(metadata.get("meta"), Mapping):
        metadata = {**metadata["meta"], **metadata}
    return Hit(str(at_path(stored, id_field) if id_field else id), float(score), as_text(text), metadata)


def at_path(item: Mapping[str, Any], path: str) -> Any:
    try:
        return pick(item, path)
    except LookupError as error:
        raise RetrievalError(f"A hit has nothing at '{path}': {error}.") from None


def _node_text(stored: Mapping[str, Any]) -> Any:
    """In Qdrant, LlamaIndex keeps a passage's text only inside the JSON of its node."""
    try:
        node = json.loads(stored[_NODE])
        return node.get("text") or node["text_resource"]["text"]
    except (LookupError, ValueError, TypeError, AttributeError):
        return None


def _first(item: Any, names: tuple[str, ...]) -> Any:
    for name in names:
        value = item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
        if value is not None:
            return value
    return None
