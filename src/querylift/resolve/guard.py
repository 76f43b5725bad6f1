"""The last level of the funnel: a deterministic check that a rewrite restored what was missing and did nothing else."""

import re
from collections.abc import Iterable, Iterator, Sequence

from querylift.errors import InputError
from querylift.text.facts import lost_fact
from querylift.text.formatting import format_failure
from querylift.text.history import check_query, read_history
from querylift.text.language import HAN, has_chinese, language
from querylift.text.provenance import Invention, inventions
from querylift.text.questions import answers_instead, changed_question, lost_question_word
from querylift.text.retention import dropped_words, essence, repeats_a_turn
from querylift.text.reversals import added_negation, lost_negation
from querylift.text.tokens import is_function_word, stems, tokenize
from querylift.text.window import MAX_TURNS, Passage, recent_passages
from querylift.types import Status, Verdict

_MAX_GROWTH = 3
_SANE_ADDITION = 200  # In `_size`: about 35 English words, or 65 Chinese characters.
_HAN = re.compile(f"[{HAN}]")
_FOREIGN_LETTER = re.compile(rf"[^\W\x00-\x7f{HAN}]")
_OTHER_LANGUAGE = "is in another language than the query"
_Fault = tuple[Status, str]


def check_rewrite(
    query: str, candidate: str, history: Iterable[object] | None = (), *, paraphrase: bool = False
) -> Verdict:
    """Whether `candidate` may be searched in place of `query`. `history` holds OpenAI-style messages or Turns.

    With `paraphrase`, plain words may be replaced by new ones. Numbers, units, codes, names and negations still
    may not. Raises InputError if the query or the history cannot be used; any candidate text gets a verdict.

    >>> check_rewrite("Is the fee 3.5%?", "Is the fee 5.3%?").reason
    "invented the number '5.3%'"
    """
    check_query(query)
    if not isinstance(candidate, str):
        raise InputError(f"The candidate must be text, not {type(candidate).__name__}.")
    passages = recent_passages(read_history(history, newest=MAX_TURNS))
    if candidate != query:
        for status, reason in _faults(query, candidate, passages, paraphrase):
            return Verdict(False, reason, status)
    return Verdict(True)


def _faults(query: str, candidate: str, passages: Sequence[Passage], paraphrase: bool) -> Iterator[_Fault]:
    """Lazily, and the length first, so that no later check reads a runaway text."""
    grown = len(candidate) > _MAX_GROWTH * len(query)
    runaway = Status.ROLLBACK_LENGTH_EXPLODED, f"grew from {len(query):,} to {len(candidate):,} characters"
    if grown and _size(candidate) - _size(query) > _SANE_ADDITION:
        yield runaway
    if failure := format_failure(candidate, query, "\n".join(passage.text for passage in passages)):
        yield Status.ROLLBACK_FORMAT_FAILURE, failure
    if _changes_language(query, candidate, passages):
        yield Status.ROLLBACK_INTENT_CHANGED, _OTHER_LANGUAGE
    if answers_instead(query, candidate, passages):
        yield Status.ROLLBACK_INTENT_CHANGED, "answers the question in place of asking it"

    invented = inventions(query, candidate, passages)
    if grown and 2 * sum(_size(piece.text) for piece in invented) > max(_size(candidate), _SANE_ADDITION // 2):
        yield runaway
    for piece in invented:
        if piece.kind != "word" or not paraphrase:
            yield Status.ROLLBACK_ENTITY_HALLUCINATION, f"invented the {piece.kind} {piece.text!r}"
    if loss := _loss(query, candidate, passages, invented):
        yield Status.ROLLBACK_INTENT_CHANGED, loss


def _size(text: str) -> int:
    """Length, with a Chinese character worth three letters."""
    return len(text) + 2 * len(_HAN.findall(text))


def _changes_language(query: str, candidate: str, passages: Sequence[Passage]) -> bool:
    written = language(candidate)
    if written == language(query):
        return False
    # A bare name or code ("iPhone 15?") has no language of its own, and takes that of the conversation.
    words = [token.text for token in tokenize(query)]
    has_grammar = any(map(is_function_word, words)) if has_chinese(query) else sum(map(is_function_word, words)) > 1
    users = (passage.text for passage in passages if passage.role == "user")
    return has_grammar or written not in map(language, users)


def _loss(query: str, candidate: str, passages: Sequence[Passage], new_words: Sequence[Invention]) -> str | None:
    """What the candidate lost or turned round. Only a paraphrase has `new_words`, which may replace others."""
    core = essence(query, candidate, passages)
    if reason := (
        lost_fact(core, candidate)
        or lost_negation(core, candidate, passages)
        or added_negation(query, candidate, passages)
        or changed_question(core, candidate)
        or lost_question_word(core, candidate)
    ):
        return reason
    if repeats_a_turn(query, candidate, passages):
        return "repeats an earlier turn"
    if not new_words:
        return next((f"dropped {word!r}" for word in dropped_words(core, candidate)), None)
    if any(_FOREIGN_LETTER.search(word.text) for word in new_words):
        return _OTHER_LANGUAGE
    if stems(candidate) <= stems(" ".join(word.text for word in new_words)) and len(stems(candidate)) > 2:
        return "keeps nothing of the conversation"
    return None
