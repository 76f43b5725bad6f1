"""The filters that go by shared wording: weighted, pareto and threshold. None of them measures meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from querylift.augment.candidates import Candidate
from querylift.augment.task import Task
from querylift.errors import ConfigError
from querylift.text.overlap import bleu, rouge_l

_WEIGHT = 0.7
_ALIKE_PENALTY = 0.3


@dataclass(frozen=True, kw_only=True)
class Weighted:
    """Keeps the best n by `weight × ROUGE-L + (1 − weight) × (1 − BLEU)`.

    Each pick after the first loses score for its BLEU against the nearest earlier pick, so that they differ.
    """

    weight: float = _WEIGHT

    def __post_init__(self) -> None:
        check_shares(weight=self.weight)

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]:
        scored = [
            one.scored(weighted=_weighted(one.scores["rouge_l"], one.scores["bleu"], self.weight)) for one in candidates
        ]
        likeness = dict.fromkeys(range(len(scored)), 0.0)
        picked: list[Candidate] = []
        while likeness and len(picked) < n:
            best = max(likeness, key=lambda at: scored[at].scores["weighted"] - _ALIKE_PENALTY * likeness[at])
            picked.append(scored[best])
            likeness = {
                at: max(old, bleu(scored[at].text, scored[best].text)) for at, old in likeness.items() if at != best
            }
        return [*picked, *(scored[at].dropped("weighted", f"not among the best {n}") for at in likeness)]


@dataclass(frozen=True)
class Pareto:
    """Keeps those that no other beats on both high ROUGE-L and low BLEU, the highest ROUGE-L first."""

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]:
        best = front(candidates)
        return [
            one if position(one) in best else one.dropped("pareto", "another does better on ROUGE-L and BLEU")
            for one in sorted(candidates, key=lambda one: -one.scores["rouge_l"])
        ]


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """Keeps those with ROUGE-L of at least `min_rouge`, and BLEU below `max_bleu`."""

    min_rouge: float = 0.4
    max_bleu: float = 0.3

    def __post_init__(self) -> None:
        check_shares(min_rouge=self.min_rouge, max_bleu=self.max_bleu)

    async def sift(self, task: Task, candidates: Sequence[Candidate], n: int) -> list[Candidate]:
        return [self._judged(one) for one in candidates]

    def _judged(self, candidate: Candidate) -> Candidate:
        if candidate.scores["rouge_l"] < self.min_rouge:
            return candidate.dropped("threshold", f"ROUGE-L is below {self.min_rouge:g}")
        if candidate.scores["bleu"] >= self.max_bleu:
            return candidate.dropped("threshold", f"BLEU is not below {self.max_bleu:g}")
        return candidate


def best_first(candidates: Iterable[Candidate], query: str) -> list[Candidate]:
    """The default order of text that no rule made. Of the scores that need no model, only this one beats chance."""
    return sorted(candidates, key=lambda one: -_weighted(rouge_l(one.text, query), bleu(one.text, query), _WEIGHT))


def _weighted(rouge_score: float, bleu_score: float, weight: float) -> float:
    return weight * rouge_score + (1 - weight) * (1 - bleu_score)


def position(candidate: Candidate) -> tuple[float, float]:
    return candidate.scores["bleu"], candidate.scores["rouge_l"]


def front(candidates: Iterable[Candidate]) -> set[tuple[float, float]]:
    """The positions from which ROUGE-L cannot be raised without raising BLEU."""
    best, highest = set(), -1.0
    for place in sorted(map(position, candidates), key=lambda place: (place[0], -place[1])):
        if place[1] > highest:
            best.add(place)
            highest = place[1]
    return best


def check_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise ConfigError(f"{name} must be from 0 to 1, not {share:g}.")
