"""Read a chat log, in any of its usual shapes, as the user's turns with their histories."""

import logging
import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from querylift.errors import InputError
from querylift.files.columns import header_key
from querylift.files.rows import Row, RowError
from querylift.files.sources import PathLike
from querylift.files.tables import scan_table
from querylift.text.history import read_history
from querylift.text.window import MAX_TURNS
from querylift.types import Turn

DECISION_LOG_FORMAT = 1
EXCHANGE_FIELDS = ("id", "query", "history", "reply", "reference", "time")
_LABELS = ("rewrite", "must_contain", "must_not_contain", "ground_truth_ids")
_ID_HEADERS = {
    *("conversationid", "sessionid", "session", "dialogueid", "dialogid", "threadid", "chatid"),
    *("会话id", "对话id", "会话编号", "对话编号", "會話id", "對話id"),
}
_MOST_CONVERSATIONS = 100_000
_log = logging.getLogger("querylift")


def conversation_in(columns: Mapping[str, Any]) -> str:
    """What a column such as conversation_id or session_id says, or nothing."""
    values = (value for header, value in columns.items() if header_key(header) in _ID_HEADERS)
    return next((str(value).strip().removesuffix(".0") for value in values if value not in (None, "")), "")


class Conversations:
    """What the rows so far have said in each conversation. The longest silent ones are forgotten, to bound memory."""

    def __init__(self) -> None:
        self._said: OrderedDict[str, tuple[tuple[Turn, ...], list[int]]] = OrderedDict()
        self._warned = False

    def with_history(self, row: Row) -> Row:
        """A row that has a conversation id and no history column gains the exchanges above it as its history."""
        if "history" in row.values or not (conversation := conversation_in(row.extra)):
            return row
        field = "reply" if "reply" in row.values else "reference"
        answer = "" if isinstance(row.values.get(field), list | dict) else row.text(field)
        said = _read(row, {"user": row.text("query"), "assistant": answer})
        return _turn(row, row.text("query"), self.advance(conversation, said, row))

    def advance(self, conversation: str, said: Sequence[Turn], row: Row) -> tuple[Turn, ...]:
        """Add what a row says to its conversation, and return what was said before."""
        history, before = self._said.pop(conversation, ((), []))
        time = [int(number) for number in re.findall(r"[0-9]{1,19}", str(row.values.get("time") or ""))]
        if time and time < before and not self._warned:
            self._warned = True
            _log.warning(
                "%s seems older than the row above it in its conversation. Histories follow the order of the rows, "
                "so sort the log from oldest to newest.",
                row.where,
            )
        self._said[conversation] = (*history, *said)[-MAX_TURNS:], time
        if len(self._said) > _MOST_CONVERSATIONS:
            self._said.popitem(last=False)
        return history


def scan_log(path: PathLike, fields: Sequence[str]) -> Iterator[Row | RowError]:
    """A row for each turn of the user's, with its query and history, and each bad row as an error in its place.

    A row of the file is a turn, an exchange or a message in order, or a whole conversation.
    """
    conversations = Conversations()
    wanted = (*fields, *EXCHANGE_FIELDS, *_LABELS, "role", "content")
    for row in scan_table(path, wanted, instead=("role", "history"), allow_blank=True):
        try:
            yield from [row] if isinstance(row, RowError) else _turns(row, conversations)
        except RowError as error:
            yield error


def _turns(row: Row, conversations: Conversations) -> Iterable[Row]:
    conversation, has_labels = conversation_in(row.extra), any(row.values.get(label) for label in _LABELS)
    # A test set may have a role column too, for who asks. A message's "text" column is found as the query.
    is_message = "content" in row.values or row.headers.get("query", "").strip().lower() == "text"
    if is_message and "role" in row.values and "history" not in row.values:
        said = _read(row, {row.text("role"): row.values.get("content") or row.text("query")})
        if not conversation and row.text("id"):
            conversation, row = row.id, _part(row, row.position, row.id)
        history = conversations.advance(conversation, said, row)
        return [_turn(row, one.content, history) for one in said if one.role == "user"]
    if "query" not in row.values and "history" in row.values and not has_labels:
        said = row.history()
        return [
            _turn(_part(row, at + 1, conversation or row.id), one.content, said[max(0, at - MAX_TURNS) : at])
            for at, one in enumerate(said)
            if one.role == "user"
        ]
    turn = conversations.with_history(row)
    if turn.text("query").strip():
        return [turn]
    if turn is not row and not has_labels:  # The bot spoke first, or the user sent a picture.
        return []
    raise row.error("the query is empty" if "query" in row.values else "it has no query column")


def _turn(row: Row, query: str, history: Sequence[Turn]) -> Row:
    return replace(row, values={**row.values, "query": query, "history": [asdict(one) for one in history]})


def _part(row: Row, number: int, conversation: str) -> Row:
    """One turn of a row whose id is its conversation's."""
    values = {**row.values, "id": f"{row.id}-{number}"}
    return replace(row, values=values, extra={**row.extra, "conversation_id": conversation})


def _read(row: Row, contents: Mapping[str, object]) -> tuple[Turn, ...]:
    try:
        return read_history({"role": role, "content": content} for role, content in contents.items())
    except InputError as error:
        raise row.error(str(error)) from None
