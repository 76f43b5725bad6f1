"""Which turns belong together, so that no conversation is both tuned on and reported on."""

import random
from collections.abc import Sequence

from querylift.errors import InputError
from querylift.files.datasets import LabelledTurn
from querylift.files.logs import conversation_in
from querylift.llm.replies import sameness

Turns = tuple[LabelledTurn, ...]


def conversation_id(turn: LabelledTurn) -> str:
    return conversation_in(turn.extra)


def conversations(turns: Sequence[LabelledTurn]) -> list[list[LabelledTurn]]:
    """Turns are one conversation if they share its id or, without one, the message that opens it."""
    openings = [f"#{id}" if (id := conversation_id(turn)) else _opening(turn) for turn in turns]
    leader = {opening: opening for opening in openings}

    def find(opening: str) -> str:
        while leader[opening] != opening:
            leader[opening] = leader[leader[opening]]
            opening = leader[opening]
        return opening

    # A history that was cut to its last few messages opens with the query of an earlier turn.
    for turn, opening in zip(turns, openings, strict=True):
        if (asked := sameness(turn.query)) in leader:
            leader[find(asked)] = find(opening)
    groups: dict[str, list[LabelledTurn]] = {}
    for turn, opening in zip(turns, openings, strict=True):
        groups.setdefault(find(opening), []).append(turn)
    return list(groups.values())


def halves(turns: Sequence[LabelledTurn], seed: int) -> tuple[Turns, Turns]:
    """The turns to choose on and those to report on: whole conversations, in two parts of about equal size."""
    groups = conversations(turns)
    if len(groups) < 2:
        raise InputError("The data is one conversation, so no part of it can be held out. Add more conversations.")
    random.Random(seed).shuffle(groups)
    parts: tuple[set[str], set[str]] = set(), set()
    for group in groups:
        min(parts, key=len).update(turn.id for turn in group)
    first, second = (tuple(turn for turn in turns if turn.id in part) for part in parts)
    return first, second


def _opening(turn: LabelledTurn) -> str:
    return sameness(next((said.content for said in turn.history if said.role == "user"), turn.query))
