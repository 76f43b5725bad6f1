"""Finds the spans that a rewrite restored from the history, whoever wrote it."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from querylift.text.tokens import Token, is_function_word, plain, tokenize
from querylift.text.window import Passage, recent_passages
from querylift.types import Source, Turn


def find_sources(query: str, rewrite: str, history: Sequence[Turn]) -> tuple[Source, ...]:
    """The longest runs of words that the rewrite adds to the query and that stand in the recent history, in order.

    Case and width are ignored. A run neither starts nor ends with a function word, and the newest turn wins a tie.
    """
    flat = plain(rewrite)
    passages = recent_passages(history)
    sources = []
    for run in _added_runs(tokenize(plain(query)), tokenize(flat)):
        at = 0
        while at < len(run):
            source, length = _longest_source(run[at:], rewrite, flat, passages)
            sources += [source] if source else []
            at += length
    return tuple(sources)


def _added_runs(asked: list[Token], written: list[Token]) -> list[list[Token]]:
    own = {token.text for token in asked if not is_function_word(token.text)}
    matcher = SequenceMatcher(None, [token.text for token in asked], [token.text for token in written])
    kept = {block.b + step for block in matcher.get_matching_blocks() for step in range(block.size)}
    moved = own - {written[at].text for at in kept}
    runs: list[list[Token]] = [[]]
    for at, token in enumerate(written):
        if token.text in moved or (at in kept and token.text in own):
            runs.append([])
        else:
            runs[-1].append(token)
    return runs


def _longest_source(tokens: list[Token], rewrite: str, flat: str, passages: list[Passage]) -> tuple[Source | None, int]:
    """The source of the first few tokens, and how many of them it accounts for."""
    best: tuple[Source | None, int] = None, 1
    if is_function_word(tokens[0].text):
        return best
    start = tokens[0].start
    for count, last in enumerate(tokens, 1):
        phrase = flat[start : last.end]
        place = next(((passage, at) for passage in passages if (at := _find(passage.text, phrase)) >= 0), None)
        if place is None:
            break
        if not is_function_word(last.text):
            passage, at = place
            at += passage.offset
            best = Source(rewrite[start : last.end], start, last.end, passage.turn, at, at + len(phrase)), count
    return best


def _find(text: str, phrase: str) -> int:
    """Like `str.find`, but never inside a Latin word or a number."""
    at = text.find(phrase)
    while at >= 0:
        end = at + len(phrase)
        if not (_joined(text[at - 1 : at] if at else "", phrase[0]) or _joined(phrase[-1], text[end : end + 1])):
            break
        at = text.find(phrase, at + 1)
    return at


def _joined(left: str, right: str) -> bool:
    return bool(left and right) and (left + right).isascii() and (left + right).isalnum()
