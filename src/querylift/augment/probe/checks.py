"""Decides whether a reply is right: by ids, keywords, a judge, or the reply to the original."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from querylift.augment.probe.cases import Case
from querylift.augment.probe.judge import Judge
from querylift.augment.probe.matching import disagreement, missing_ids, missing_keywords
from querylift.augment.probe.replies import Response
from querylift.errors import RetrievalError
from querylift.files.chunks import as_labelled
from querylift.llm.replies import sameness
from querylift.text.tokens import stems

CHECKS = ("ids", "keywords", "judge", "original")


@dataclass(frozen=True, kw_only=True)
class Checker:
    """The checks of one run. With `only`, just those are used, and one that a reply cannot meet is never skipped."""

    judge: Judge | None = None
    only: Sequence[str] = ()
    _asked_by: dict[str, str] = field(default_factory=dict, init=False)

    def choose(self, case: Case, original: Response) -> tuple[str, ...]:
        """The checks for every wording of a question. Raises RetrievalError if the reply lacks what they look at."""
        offered = {"ids": case.ids, "keywords": case.keywords, "judge": self.judge and case.reference.strip()}
        wanted = [name for name, given in offered.items() if given and (not self.only or name in self.only)]
        has_text = original.answer is not None or bool(original.passages) or not original.ids
        usable = [name for name in wanted if (original.ids is not None if name == "ids" else has_text)]
        if (lacking := [name for name in wanted if name not in usable]) and (self.only or not usable):
            part = "ids" if lacking[0] == "ids" else "answer"
            raise RetrievalError(
                f"The {lacking[0]} check found no {part} in the reply. "
                f"Say where to look with --{part}-path, or choose another check with --check."
            )
        return (*usable, "original") if not usable or "original" in self.only else tuple(usable)

    def remember(self, case: Case, original: Response) -> None:
        """Note whose answer this is, so that a variant of another question is caught if it gets the same one."""
        if original.answer and len(stems(original.answer)) > 1:  # A bare "Yes" belongs to no one question.
            self._asked_by.setdefault(sameness(original.answer), case.query)

    async def fault(
        self, case: Case, checks: Sequence[str], query: str, response: Response, original: Response
    ) -> str | None:
        """What is wrong with the reply to one wording, or None. Raises ModelError if the judge fails."""
        if not (response.text.strip() or response.ids):
            return "the reply is empty"
        if "ids" in checks and (fault := missing_ids(case.ids, as_labelled(response.ids or (), case.ids))):
            return fault
        if "keywords" in checks and (fault := missing_keywords(case.keywords, response.text)):
            return fault
        judge = self.judge if "judge" in checks else None
        if judge and (fault := await judge.fault(case.query, case.reference, response.text)):
            return fault
        if "original" in checks and response is not original:
            return await self._difference(case, query, response, original)
        return None

    async def _difference(self, case: Case, query: str, response: Response, original: Response) -> str | None:
        if not original.answer:
            return missing_ids((original.ids or ())[:1], response.ids or ())
        # A system that repeats the question would otherwise agree with itself on the strength of that.
        theirs, ours = original.answer.replace(case.query, " "), response.text.replace(query, " ")
        if not ours.strip() and theirs.strip():
            return "the answer is empty"
        if sameness(theirs) == sameness(ours):
            return None
        if self.judge:
            return await self.judge.fault(case.query, original.answer, response.text)
        if other := self._asked_by.get(sameness(response.text)):
            return f"got the answer to another question, {other!r}"
        return disagreement(theirs, ours)
