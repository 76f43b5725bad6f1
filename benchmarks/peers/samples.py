"""Which turns are measured, and in what order."""

import random
from dataclasses import replace
from pathlib import Path

from querylift.evaluate.conversations import conversations
from querylift.evaluate.data import HANDBOOK, Data, read_data
from querylift.evaluate.text_scores import depends_on_history
from querylift.files.datasets import LabelledTurn
from querylift.text.language import language

SEED = 0


def sample(source: Path, size: int | None) -> Data:
    """The first `size` turns of the conversations in a seeded order, so a larger sample holds every smaller one.

    A conversation's turns stay together, as do a language's, so the server's prompt cache helps as it does in use.
    """
    data = read_data(source)
    talks = conversations(data.turns)
    random.Random(SEED).shuffle(talks)
    turns = [turn for talk in talks for turn in sorted(talk, key=lambda turn: len(turn.history))][:size]
    return replace(data, turns=tuple(sorted(turns, key=spoken)))


def spoken(turn: LabelledTurn) -> str:
    return turn.lang or language(turn.query)


def warm_up_turn(lang: str, *, follow_up: bool) -> LabelledTurn:
    """A turn of the bundled handbook, which no part measures."""
    turn = next(turn for turn in read_data(HANDBOOK).turns if spoken(turn) == lang and depends_on_history(turn))
    return turn if follow_up else replace(turn, query=turn.rewrite, history=())
