"""Reads the turns that a model can learn from, and counts the rows that it cannot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from querylift.errors import InputError
from querylift.evaluate.conversations import conversation_id
from querylift.evaluate.data import check_log_format
from querylift.evaluate.text_scores import depends_on_history
from querylift.files.datasets import LabelledTurn, read_turns
from querylift.files.rows import RowError
from querylift.files.sources import display_name
from querylift.llm.replies import UNCHANGED
from querylift.text.history import check_query
from querylift.train.dialogues import Example
from querylift.types import Status, Turn

LABELLED_BY = "labelled_by"
LABEL_ADVICE = "To have an LLM label a raw log, run: querylift label LOG --llm PROVIDER:MODEL -o labelled.jsonl"

_FIRST = "have no history, so there is nothing to restore"
_UNLABELLED = f"have no rewrite. For a turn that stands alone, repeat the query or write {UNCHANGED}"
_OWN_DECISION = (
    "are decisions that no LLM made. A model learns nothing from its own output: "
    "add a rewrite to those that are wrong, or pass the log through querylift label"
)
_REPEATED = "repeat a turn, whose last label counts"


@dataclass(frozen=True, kw_only=True)
class Labelled:
    """Each of `turns` has a history and a rewrite, which is the query itself if that stands alone.

    `questions` are the rows with no history. `skipped` has a sentence for each kind of row that was left out.
    """

    name: str
    turns: tuple[LabelledTurn, ...]
    questions: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


def is_follow_up(turn: LabelledTurn) -> bool:
    return turn.rewrite != turn.query


def read_labelled(path: str | Path) -> Labelled:
    """From a table of labelled turns, or from a decision log's corrections and the turns that an LLM decided."""
    bad: list[RowError] = []
    skipped: Counter[str] = Counter()
    turns: dict[tuple[str, tuple[Turn, ...]], LabelledTurn] = {}
    questions = []
    for turn in read_turns(path, unique_ids=False, on_error=bad.append):
        check_log_format(turn)
        try:
            check_query(turn.query)
        except InputError as error:
            skipped[f"have a query that cannot be used. {error}".removesuffix(".")] += 1
            continue
        if not turn.history:
            skipped[_FIRST] += 1
            questions.append(turn.query)
        elif labelled := _with_label(turn):
            skipped[_REPEATED] += (turn.query, turn.history) in turns
            turns[turn.query, turn.history] = labelled
        else:
            skipped[_OWN_DECISION if "trace" in turn.extra else _UNLABELLED] += 1
    notes = [f"{count:,} row(s) {reason}." for reason, count in skipped.items() if count]
    notes += [f"{len(bad):,} row(s) cannot be read. The first: {error}." for error in bad[:1]]
    # The user's ids may repeat, and scoring tells turns apart by them.
    numbered = tuple(replace(turn, id=str(number)) for number, turn in enumerate(turns.values(), 1))
    return Labelled(name=display_name(path), turns=numbered, questions=tuple(questions), skipped=tuple(notes))


def as_examples(turns: Sequence[LabelledTurn]) -> list[Example]:
    rewrites = {(turn.query, turn.history[-1]): turn.rewrite for turn in turns}

    def resolved(history: tuple[Turn, ...]) -> tuple[Turn, ...]:
        pairs = pairwise(history)
        return history[0], *(Turn(said.role, rewrites.get((said.content, last), said.content)) for last, said in pairs)

    return [Example(turn.query, turn.history, turn.rewrite, resolved(turn.history)) for turn in turns]


def _with_label(turn: LabelledTurn) -> LabelledTurn | None:
    rewrite, labeller = turn.rewrite.strip(), turn.extra.get(LABELLED_BY)
    if not rewrite:
        rewrite, labeller = _llm_decision(turn), "the service's LLM"
    if not rewrite:
        return None
    is_changed = rewrite.upper() != UNCHANGED and depends_on_history(replace(turn, rewrite=rewrite))
    # The follow-ups that augment makes of one question share their rewrite, so they must not be split up.
    extra = {"conversation_id": conversation_id(turn) or turn.extra.get("parent_id"), LABELLED_BY: labeller}
    return replace(turn, rewrite=rewrite if is_changed else turn.query, extra=extra, judgements=())


def _llm_decision(turn: LabelledTurn) -> str:
    """What a decision log's row says, if an LLM said it and the guard let it through."""
    status, trace = turn.extra.get("status"), turn.extra.get("trace")
    if status not in (Status.SUCCESS_REWRITTEN, Status.BYPASS_MODEL_UNCHANGED) or not isinstance(trace, list):
        return ""
    asked_llm = any(isinstance(event, dict) and event.get("step") == "llm" for event in trace)
    return str(turn.extra.get("text") or "") if asked_llm else ""
