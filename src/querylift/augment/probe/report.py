"""The findings of a run, and whether it passes."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, get_args

from querylift.augment.probe.results import Attempt, Outcome, Probed, Tally
from querylift.text.overlap import rouge_l
from querylift.types import Usage

FORMAT = 1
TALLY_HEADERS = ("kind", "break rate", "broke", "held", "errors", "time-outs", "unchecked", "original wrong")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `Prober.run` found. `usage` is what the judge spent, and `before` what a baseline had right."""

    target: str
    questions: tuple[Probed, ...]
    pass_mark: float | None = None
    usage: Usage
    before: frozenset[tuple[str, str]] | None = None

    @cached_property
    def total(self) -> Tally:
        return Tally.of(one.standing(variant) for one in self.questions for variant in one.variants)

    @cached_property
    def by_kind(self) -> dict[str, Tally]:
        """The kinds of variant, the most harmful first."""
        standings = defaultdict(list)
        for one in self.questions:
            for variant in one.variants:
                standings[variant.wording.kind].append(one.standing(variant))
        tallies = {kind: Tally.of(standings[kind]) for kind in sorted(standings)}
        return dict(sorted(tallies.items(), key=lambda item: (-(item[1].break_rate or 0), -item[1].broke)))

    @cached_property
    def originals(self) -> dict[str, int]:
        """How many originals had each outcome."""
        counts: Counter[str] = Counter(one.original.outcome for one in self.questions)
        return {outcome: counts[outcome] for outcome in get_args(Outcome)}

    @cached_property
    def checks(self) -> Counter[str]:
        """How many questions were held to each check."""
        return Counter(check for one in self.questions for check in one.checks)

    @cached_property
    def troubles(self) -> Counter[tuple[str, str]]:
        """The outcome and reason of everything that got no verdict, with how often each came up."""
        attempts = [one.original for one in self.questions] + [v for one in self.questions for v in one.variants]
        return Counter((attempt.outcome, attempt.reason) for attempt in attempts if not attempt.judged)

    @cached_property
    def regressions(self) -> list[tuple[Probed, Attempt]]:
        """The wordings that were right in the baseline and are not now, with the originals first."""
        attempts = [(one, one.original) for one in self.questions]
        attempts += [(one, variant) for one in self.questions for variant in one.variants]
        lost = ((one, attempt) for one, attempt in attempts if attempt.outcome != "right")
        return [
            (one, attempt) for one, attempt in lost if (one.case.query, attempt.wording.query) in (self.before or ())
        ]

    @property
    def passed(self) -> bool:
        """Whether nothing regressed, and the pass rate meets the mark or, with no mark, every wording got a verdict.

        A run in which no variant could be set beside a right original never passes. Nor does one meet a mark if
        most originals are wrong, since a system could then pass by knowing less.
        """
        if (rate := self.total.pass_rate) is None or self.regressions:
            return False
        return not self.troubles if self.pass_mark is None else rate >= self.pass_mark and not self._mostly_wrong

    @property
    def _mostly_wrong(self) -> bool:
        return self.originals["wrong"] > self.originals["right"]

    @property
    def conclusion(self) -> str:
        """`passed`, in a sentence."""
        if (rate := self.total.pass_rate) is None:
            cause = "no variant got a verdict" if self.originals["right"] else "no original was answered rightly"
            return f"FAIL: nothing was measured, since {cause}."
        if self.regressions:
            return f"FAIL: {len(self.regressions):,} of the wordings that the baseline had right are no longer right."
        wrong = f"{self.originals['wrong']:,} of {len(self.questions):,} originals"
        aside = f" Left out: {wrong}, answered wrongly." if self.originals["wrong"] else ""
        if self.pass_mark is not None and self._mostly_wrong:
            return f"FAIL: {wrong} were answered wrongly, which is most. The pass rate of the rest is {percent(rate)}."
        if self.pass_mark is not None:
            word, verb = ("PASS", "meets") if self.passed else ("FAIL", "is below")
            return f"{word}: the pass rate of {percent(rate)} {verb} the mark of {percent(self.pass_mark)}.{aside}"
        if self.troubles:
            return f"FAIL: {self.troubles.total():,} of the wordings got no verdict. The pass rate is {percent(rate)}."
        if self.before is not None:
            return f"PASS: all that the baseline had right is still right. The pass rate is {percent(rate)}.{aside}"
        return f"The pass rate is {percent(rate)}. No pass mark was set.{aside}"

    def worst(self, count: int) -> list[tuple[Probed, Attempt]]:
        """The smallest changes of wording that broke a right answer. Kinds take turns, the most harmful first."""
        kinds: dict[str, list[tuple[Probed, Attempt]]] = {kind: [] for kind in self.by_kind}
        broken = [(one, variant) for one in self.questions for variant in one.broken]
        for one, variant in sorted(broken, key=lambda pair: -rouge_l(pair[1].wording.query, pair[0].case.query)):
            kinds[variant.wording.kind].append((one, variant))
        return [pair for turn in zip_longest(*kinds.values()) for pair in turn if pair][:count]

    def tally_rows(self) -> list[tuple[str, ...]]:
        """The cells under TALLY_HEADERS: a row for each kind, then one for all."""
        return [
            (
                kind,
                percent(t.break_rate),
                *map(str, (t.broke, t.held, t.errors, t.timeouts, t.unchecked, t.original_wrong)),
            )
            for kind, t in (*self.by_kind.items(), ("all", self.total))
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "target": self.target,
            "passed": self.passed,
            "pass_mark": self.pass_mark,
            "conclusion": self.conclusion,
            "originals": self.originals,
            "total": self.total.to_dict(),
            "by_kind": {kind: tally.to_dict() for kind, tally in self.by_kind.items()},
            "worst": [{"id": one.case.id, "original": one.case.query, **v.to_dict()} for one, v in self.worst(20)],
            "regressions": [{"id": one.case.id, **attempt.to_dict()} for one, attempt in self.regressions],
            "usage": asdict(self.usage),
            "questions": [
                {
                    "id": one.case.id,
                    "checks": one.checks,
                    "original": one.original.to_dict(),
                    "variants": [variant.to_dict() for variant in one.variants],
                }
                for one in self.questions
            ],
        }
