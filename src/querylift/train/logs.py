"""Reads a raw chat log as the turns in it that are worth a label."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from querylift.errors import InputError
from querylift.evaluate.data import check_log_format
from querylift.files.datasets import LabelledTurn, read_log_turns
from querylift.files.rows import RowError
from querylift.files.sources import display_name
from querylift.text.history import MAX_QUERY_CHARACTERS
from querylift.text.small_talk import is_small_talk
from querylift.types import Turn

_SHAPES = (
    'A log has a conversation in each row, as {"id": ..., "messages": [...]}; or a turn, as {"query": ..., '
    '"history": [...]}; or rows in order with a conversation_id, and either role and content or query and answer.'
)


@dataclass
class Log:
    """`skipped` counts the turns that need no label, by the reason."""

    turns: list[LabelledTurn] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    bad: list[RowError] = field(default_factory=list)


def read_log(path: str | Path) -> Log:
    log = Log()
    turns: dict[tuple[str, tuple[Turn, ...]], LabelledTurn] = {}
    for turn in read_log_turns(path, unique_ids=False, on_error=log.bad.append):
        check_log_format(turn)
        key, rewrite = (turn.query, turn.history), turn.rewrite.strip()
        if reason := _needless(turn) or ("repeats" if key in turns else ""):
            log.skipped[reason] += 1
        if not reason or (key in turns and rewrite):
            turns[key] = replace(turn, rewrite=rewrite)
    log.turns = list(turns.values())
    if not log.turns:
        counts = [f"{count:,} {reason}" for reason, count in log.skipped.items()]
        counts += [f"{len(log.bad):,} unreadable rows, such as {error}" for error in log.bad[:1]]
        raise InputError(f"{display_name(path)} has no turn to label ({'; '.join(counts) or 'it is empty'}). {_SHAPES}")
    return log


def _needless(turn: LabelledTurn) -> str:
    """Why no model would ever be asked about the turn."""
    if not turn.history:
        return "with no history"
    if len(turn.query) > MAX_QUERY_CHARACTERS:
        return f"of over {MAX_QUERY_CHARACTERS:,} characters"
    return "of small talk" if is_small_talk(turn.query, turn.history) else ""
