"""Reads a raw chat log as the turns in it that are worth a label."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from querylift.errors import InputError
from querylift.evaluate.conversations import conversation_id
from querylift.evaluate.data import check_log_format
from querylift.files.datasets import LabelledTurn
from querylift.files.rows import Row, RowError
from querylift.files.sources import display_name
from querylift.files.tables import read_table
from querylift.text.history import MAX_QUERY_CHARACTERS, read_history
from querylift.text.small_talk import is_small_talk
from querylift.text.window import MAX_TURNS
from querylift.types import Turn

_FIELDS = ("query", "id", "history", "rewrite", "reference", "role", "content")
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
    earlier: dict[str, tuple[Turn, ...]] = {}
    turns: dict[tuple[str, tuple[Turn, ...]], LabelledTurn] = {}
    for row in read_table(path, _FIELDS, required=(), on_error=log.bad.append):
        try:
            found = list(_turns_of(row, earlier))
        except RowError as error:
            log.bad.append(error)
            continue
        for turn in found:
            key = turn.query, turn.history
            if reason := _needless(turn) or ("repeats" if key in turns else ""):
                log.skipped[reason] += 1
            if not reason or (key in turns and turn.rewrite):
                turns[key] = turn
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


def _turns_of(row: Row, earlier: dict[str, tuple[Turn, ...]]) -> Iterator[LabelledTurn]:
    """`earlier` holds what the rows above have said in each conversation."""
    turn = LabelledTurn(id=row.id, query=row.text("query"), extra=row.extra, where=row.where)
    check_log_format(turn)
    conversation = conversation_id(turn)
    if row.text("role"):
        conversation = conversation or row.text("id")
        turn = replace(turn, extra={"conversation_id": conversation})
        # A message's "text" column is read as the query.
        said = _read_messages(row, {row.text("role"): row.values.get("content") or turn.query})
    elif "query" not in row.values and "history" in row.values:
        messages, extra = row.history(), {**row.extra, "conversation_id": conversation or row.id}
        for at in (at for at, message in enumerate(messages) if message.role == "user"):
            history = messages[max(0, at - MAX_TURNS) : at]
            yield replace(turn, id=f"{row.id}-{at + 1}", query=messages[at].content, history=history, extra=extra)
        return
    elif not turn.query.strip():
        raise row.error("it has no messages and no query")
    elif "history" in row.values or not conversation:
        yield replace(turn, history=row.history(), rewrite=row.text("rewrite").strip())
        return
    else:
        said = _read_messages(row, {"user": turn.query, "assistant": row.text("reference")})
    history = earlier.get(conversation, ())
    earlier[conversation] = (*history, *said)[-MAX_TURNS:]
    if said and said[0].role == "user":
        yield replace(turn, query=said[0].content, history=history, rewrite=row.text("rewrite").strip())


def _read_messages(row: Row, contents: dict[str, object]) -> tuple[Turn, ...]:
    try:
        return read_history({"role": role, "content": content} for role, content in contents.items())
    except InputError as error:
        raise row.error(str(error)) from None
