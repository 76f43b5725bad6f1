"""The checks that every candidate passes before any filter: it is new, and it asks for the same thing."""

import re
from collections.abc import Iterable
from functools import cached_property

from querylift.augment.candidates import Candidate, Question
from querylift.augment.scripts import simplified
from querylift.augment.swaps import undo_listed_swaps
from querylift.llm.replies import sameness
from querylift.resolve.guard import check_rewrite
from querylift.text.facts import added_fact, changed_fact
from querylift.text.formatting import format_failure
from querylift.text.glossary import Glossary
from querylift.text.language import HAN, language
from querylift.text.overlap import bleu, rouge_l
from querylift.text.questions import answers_instead
from querylift.text.tokens import content_words, stem, stems
from querylift.text.vocabulary import is_light_word

_Fault = tuple[str, str]
_PIECE = re.compile(f"[{HAN}]|[^{HAN}]+")
_LEAKED_WORDS = 3


class Checks:
    """Scores the candidates of one question, and drops those that fail."""

    def __init__(self, question: Question, glossary: Glossary | None) -> None:
        self._question = question
        self._query = simplified(question.query)
        self._glossary = glossary
        self._own = Candidate(question.query)
        self._seen: set[str] = set()

    def apply(self, candidate: Candidate) -> Candidate:
        text, query = candidate.text, self._question.query
        candidate = candidate.scored(rouge_l=rouge_l(text, query), bleu=bleu(text, query))
        fault = None if candidate.reason else self._repeat(candidate) or self._change(candidate)
        return candidate.dropped(*fault) if fault else candidate

    def _repeat(self, candidate: Candidate) -> _Fault | None:
        # A rule changes case or punctuation on purpose. From an LLM, that is a copy.
        key = _key(candidate) if candidate.by_rule else sameness(_key(candidate))
        if key == (_key(self._own) if candidate.by_rule else sameness(self._own.text)):
            return "copy", "the same as the question"
        if key in self._seen:
            return "duplicate", "the same as another variant"
        self._seen.add(key)
        return None

    def _change(self, candidate: Candidate) -> _Fault | None:
        if candidate.history:
            return self._bad_follow_up(candidate)
        text = simplified(candidate.text)
        if self._glossary:
            text = undo_listed_swaps(self._query, text, self._glossary)
        if not candidate.by_rule and (failure := format_failure(text, self._query)):
            return "format", failure
        if change := changed_fact(self._query, text):
            return "fact", change
        return None if candidate.by_rule else self._drift(text, candidate.kind)

    def _drift(self, text: str, kind: str) -> _Fault | None:
        ours, theirs = _topic(self._query), _topic(text)
        if (ours and ours.isdisjoint(theirs)) or language(text) != language(self._query):
            return "unrelated", "has none of the question's words, or is in another language"
        leaked = [word for word in dict.fromkeys(content_words(text)) if stem(word) in self._answer]
        if leaked and len(leaked) >= min(_LEAKED_WORDS, len(self._answer)):
            return "leak", f"takes {', '.join(map(repr, leaked))} from the reference"
        if kind != "llm-keywords" and answers_instead(self._query, text, ()):
            return "answer", "answers the question in place of asking it"
        return None

    def _bad_follow_up(self, candidate: Candidate) -> _Fault | None:
        """Seen from the other end, the question must be a faithful rewrite of the follow-up."""
        query = self._question.query
        if stems(query) <= stems(candidate.text):
            return "standalone", "does not depend on its conversation"
        if change := added_fact(query, candidate.text):
            return "fact", change
        verdict = check_rewrite(candidate.text, query, candidate.history)
        return None if verdict.ok else ("unrecoverable", f"as a rewrite of this turn, the question {verdict.reason}")

    @cached_property
    def _answer(self) -> set[str]:
        """The words that the reference has and the question lacks."""
        words = content_words(simplified(self._question.reference))
        return {stem(word) for word in words if not is_light_word(word) and word not in self._query} - stems(
            self._query
        )


class Register:
    """Which question each wording of a file belongs to."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self._owners = {_key(Candidate(question.query)): question for question in questions}

    def claim(self, question: Question, candidate: Candidate) -> Candidate:
        if candidate.reason:
            return candidate
        key = _key(candidate)
        if owner := self._owners.get(key):
            return candidate.dropped("duplicate", f"already belongs to question {owner.id or repr(owner.query)}")
        self._owners[key] = question
        return candidate


def _key(candidate: Candidate) -> str:
    return "\n".join([*(turn.content for turn in candidate.history), " ".join(candidate.text.split())])


def _topic(text: str) -> set[str]:
    """Stems and single Chinese characters, so that 退款 and 退钱 have something in common."""
    return {piece for word in stems(text) for piece in _PIECE.findall(word)}
