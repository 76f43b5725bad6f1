"""What came of each wording, and the counts that are drawn from it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from querylift.augment.probe.cases import Case, Wording

# "unchecked" is never the wording's fault: the judge failed, there was nothing to compare with, or it was not sent.
Outcome = Literal["right", "wrong", "error", "timeout", "unchecked"]


@dataclass(frozen=True)
class Attempt:
    """One wording, what the system gave for it, and why that was not right."""

    wording: Wording
    outcome: Outcome
    reason: str = ""
    answer: str = ""
    ids: tuple[str, ...] = ()
    ms: float = 0.0

    @property
    def judged(self) -> bool:
        return self.outcome in ("right", "wrong")

    @property
    def reply(self) -> str:
        return f"{self.answer}\nids: {', '.join(self.ids)}".lstrip() if self.ids else self.answer

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("wording"), **fields}


@dataclass(frozen=True)
class Probed:
    """A case after its run. `checks` names what its replies were held to."""

    case: Case
    checks: tuple[str, ...]
    original: Attempt
    variants: tuple[Attempt, ...]

    def standing(self, variant: Attempt) -> str:
        """The field of Tally that a variant counts towards."""
        if variant.outcome in ("error", "timeout"):
            return f"{variant.outcome}s"
        if self.original.outcome == "wrong":
            return "original_wrong"
        if not (variant.judged and self.original.judged):
            return "unchecked"
        return "held" if variant.outcome == "right" else "broke"

    @property
    def broken(self) -> list[Attempt]:
        return [variant for variant in self.variants if self.standing(variant) == "broke"]


@dataclass(frozen=True)
class Tally:
    """Variants, each counted once. Those that `held` or `broke` were right or wrong where their original was right."""

    held: int = 0
    broke: int = 0
    errors: int = 0
    timeouts: int = 0
    unchecked: int = 0
    original_wrong: int = 0

    @classmethod
    def of(cls, standings: Iterable[str]) -> "Tally":
        return cls(**Counter(standings))

    @property
    def variants(self) -> int:
        return sum(asdict(self).values())

    @property
    def break_rate(self) -> float | None:
        """How often a variant is wrong where its original is right. Errors and time-outs have no part in it."""
        return self.broke / (self.held + self.broke) if self.held or self.broke else None

    @property
    def pass_rate(self) -> float | None:
        """The share that held, of all but the `original_wrong`. Errors and time-outs count against it."""
        return self.held / (self.variants - self.original_wrong) if self.held or self.broke else None

    def to_dict(self) -> dict[str, Any]:
        return {"variants": self.variants, **asdict(self), "break_rate": self.break_rate, "pass_rate": self.pass_rate}
