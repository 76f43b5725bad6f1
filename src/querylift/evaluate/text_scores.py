"""What one output's text scores against one turn's labels. A measure that does not apply to the turn is left out."""

import re
from collections import Counter
from functools import lru_cache

from querylift.evaluate.outputs import Output
from querylift.files.datasets import LabelledTurn
from querylift.llm.replies import sameness
from querylift.text.formatting import format_failure
from querylift.text.language import has_chinese
from querylift.text.overlap import bleu, rouge_l
from querylift.text.provenance import inventions
from querylift.text.tokens import content_words, fold, is_function_word, plain, stem, stems, tokenize
from querylift.text.window import Passage

_PLAIN_WORD = re.compile("[a-z]+")
_NUMERAL = re.compile(r"[\d零〇一二两三四五六七八九十百千万亿半]")


def depends_on_history(turn: LabelledTurn) -> bool | None:
    """Whether the labels say that the query, as typed, lacks something. None if there are no such labels."""
    if not turn.history:
        return False
    if turn.rewrite.strip():
        return sameness(turn.rewrite) != sameness(turn.query)
    if turn.must_contain or turn.must_not_contain:
        return not resolves(turn, turn.query)
    return None


def resolves(turn: LabelledTurn, text: str) -> bool:
    said = fold(text)
    if turn.must_contain or turn.must_not_contain:
        return all(fold(wanted) in said for wanted in turn.must_contain) and not any(
            fold(unwanted) in said for unwanted in turn.must_not_contain
        )
    return _absent_words(turn.rewrite, turn.query).isdisjoint(_absent_words(turn.rewrite, text))


def decision_scores(turn: LabelledTurn, depends: bool | None, text: str | None) -> dict[str, float]:
    """Whether a follow-up was resolved, or a standalone turn with a history was left alone."""
    if depends:
        return {"resolution": bool(text) and resolves(turn, text or "")}
    return {"bypass": text == turn.query} if depends is False and turn.history else {}


def text_scores(turn: LabelledTurn, depends: bool | None, output: Output) -> dict[str, float]:
    scores, text = decision_scores(turn, depends, output.text), output.text or ""
    if reference := turn.rewrite.strip():
        scores["exact_match"] = sameness(text) == sameness(reference)
        scores["BLEU"], scores["ROUGE-L"] = bleu(text, reference), rouge_l(text, reference)
        ours, theirs = _added_words(turn.query, text), _added_words(turn.query, reference)
        if ours or theirs:
            scores["restoration_F1"] = 2 * (ours & theirs).total() / (ours.total() + theirs.total())
    if output.text is not None:
        scores["format_failure"] = format_fault(turn, text) is not None
        scores["over_rewriting"] = invents = bool(invented(turn, text))
        if output.status and output.trace:
            scores["over_rewriting_before_guard"] = invents or any(invented(turn, one) for one in output.candidates())
    return scores


def format_fault(turn: LabelledTurn, text: str) -> str | None:
    if text == turn.query:
        return None
    return format_failure(text, turn.query, plain("\n".join(said.content for said in turn.history)))


def invented(turn: LabelledTurn, text: str) -> list[str]:
    """The content words and numbers that are in neither the query nor the whole history."""
    if not (added := _added_words(turn.query, text)):
        return []
    passages = [Passage(plain(said.content), at, 0, said.role) for at, said in enumerate(turn.history)]
    # Most outputs copy their words as they stand, which is far quicker to see than every other form of them.
    said = "\n".join([plain(turn.query), *(passage.text for passage in passages)])
    words = set(_PLAIN_WORD.findall(said))
    if all(
        not _NUMERAL.search(word) and (word in words or is_function_word(word) or (has_chinese(word) and word in said))
        for word in added
    ):
        return []
    return [invention.text for invention in inventions(turn.query, text, passages)]


def _added_words(query: str, text: str) -> Counter[str]:
    return Counter() if text == query else _words(text) - _words(query)


@lru_cache(maxsize=16)  # One turn's texts are each asked for several times.
def _words(text: str) -> Counter[str]:
    return Counter(token.text for token in tokenize(plain(text)))


def _absent_words(reference: str, text: str) -> set[str]:
    """The reference's content words that the text has in no inflection. Chinese may be cut elsewhere in each."""
    said, known = fold(text), stems(text)
    return {
        word for word in content_words(reference) if not (word in said if has_chinese(word) else stem(word) in known)
    }
