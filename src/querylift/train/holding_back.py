"""Sets whole conversations aside, so that no turn is scored by a model that has seen its neighbours."""

import random
from collections.abc import Sequence

from querylift.errors import InputError
from querylift.evaluate.conversations import Turns, conversations
from querylift.files.datasets import LabelledTurn


def hold_back(turns: Sequence[LabelledTurn], share: float, most: int, seed: int) -> tuple[Turns, Turns]:
    """The turns that are left, and about a `share` of them all, up to `most`. Neither part is empty."""
    groups = conversations(turns)
    if len(groups) < 2:
        raise InputError(
            "The turns are in too few conversations for any to be held back. Add more conversations or, if these only "
            "open with the same words, give each row a conversation_id."
        )
    random.Random(seed).shuffle(groups)
    wanted = min(round(share * len(turns)), most)
    held: set[str] = set()
    for group in groups:
        if len(held) + len(group) <= wanted:
            held.update(turn.id for turn in group)
    held = held or {turn.id for turn in min(groups, key=len)}
    return tuple(turn for turn in turns if turn.id not in held), tuple(turn for turn in turns if turn.id in held)
