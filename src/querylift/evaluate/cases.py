"""The turns that went worst, for a person to read."""

import heapq
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from querylift.evaluate.outputs import Output
from querylift.evaluate.scores import Columns, Scorer
from querylift.evaluate.text_scores import format_fault, invented
from querylift.files.datasets import LabelledTurn
from querylift.text.language import language
from querylift.text.messages import clipped

_MOST_CASES = 200
_SHOWN_TURNS, _SHOWN_CHARACTERS = 4, 400


def worst_cases(
    scorer: Scorer, outputs: Sequence[Output], raw: Sequence[Output], columns: Columns
) -> list[dict[str, Any]]:
    """Harm comes first, and then help that was not given."""
    signs = (
        ("failed", "failed", 1),
        ("degraded", "degradation", 1),
        ("invented", "over_rewriting", 1),
        ("format", "format_failure", 1),
        ("needless change", "bypass", 0),
        ("unresolved", "resolution", 0),
        ("intent changed", "intent_preservation", 0),
        ("not found", scorer.goal, 0),
    )
    columns = {**columns, "failed": np.array([bool(output.error) for output in outputs], dtype=float)}
    faults = {fault: columns[name] == bad for fault, name, bad in signs if name in columns}
    severity = np.sum([found * 0.5**place for place, found in enumerate(faults.values())], axis=0)
    worst = heapq.nlargest(_MOST_CASES, np.flatnonzero(severity).tolist(), key=severity.__getitem__)
    return [
        _case(scorer.turns[at], outputs[at], raw[at], [fault for fault, found in faults.items() if found[at]])
        for at in worst
    ]


def _case(turn: LabelledTurn, output: Output, raw: Output, faults: list[str]) -> dict[str, Any]:
    text = output.text or ""
    if output.text is None:
        faults = [fault for fault in faults if fault in ("failed", "degraded")]
    notes = [output.error, *(f"{event.step}: {event.reason}" for event in output.fallbacks())]
    notes += [f"the guard turned down: {candidate}" for candidate in output.candidates()]
    if "invented" in faults:
        notes.append(f"nobody said: {', '.join(dict.fromkeys(invented(turn, text)))}")
    if "format" in faults:
        notes.append(f"the output {format_fault(turn, text)}")
    case: dict[str, Any] = {
        "id": turn.id,
        "lang": turn.lang or language(turn.query),
        "kind": turn.kind,
        "faults": faults,
        "history": [{"role": said.role, "content": _clipped(said.content)} for said in turn.history[-_SHOWN_TURNS:]],
        "query": turn.query,
        "text": output.text,
        "rewrite": turn.rewrite,
        "variants": [_clipped(variant.text) for variant in output.variants if variant.text != text],
        "status": output.status,
        "notes": [_clipped(note) for note in notes if note],
    }
    if turn.judgements and output.hits is not None:
        case["ranks"] = _ranks(turn, {"raw": raw, "rewritten": output})
    return case


def _ranks(turn: LabelledTurn, outputs: Mapping[str, Output]) -> dict[str, int | None]:
    """Where each search put the first relevant document."""
    relevant = set(turn.ground_truth_ids)
    return {
        name: next((rank for rank, id in enumerate(output.hits, 1) if id in relevant), None)
        for name, output in outputs.items()
        if output.hits is not None
    }


def _clipped(text: str) -> str:
    return clipped(text, _SHOWN_CHARACTERS)
