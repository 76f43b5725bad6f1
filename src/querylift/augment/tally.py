"""What a run made and dropped, counted as it goes."""

from collections import Counter
from dataclasses import dataclass, field

from querylift.augment.candidates import Augmented
from querylift.types import Usage

_SAMPLE_QUESTIONS = 200


@dataclass
class Tally:
    """`barren` has the ids of questions with no variant, and `sample` the first results, for the report."""

    questions: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    failed: int = 0
    barren: list[str] = field(default_factory=list)
    sample: list[Augmented] = field(default_factory=list)

    def add(self, result: Augmented) -> None:
        self.questions += 1
        self.kinds.update(one.kind for one in result.kept)
        self.reasons.update(one.reason for one in result.rejected)
        self.usage += result.usage
        self.failed += bool(result.errors)
        if not result.kept:
            self.barren.append(result.question.id)
        if len(self.sample) < _SAMPLE_QUESTIONS:
            self.sample.append(result)
