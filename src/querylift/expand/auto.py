"""Auto: the router, which spends an LLM call only where one is likely to pay."""

import time
from dataclasses import dataclass, replace
from typing import ClassVar

from querylift.expand.attempt import check_range, nothing_to_expand
from querylift.expand.queries import SHORT_WORDS, count_words, exact_code, is_comparison, is_simple
from querylift.expand.together import Together
from querylift.types import Context, Event, Rewrite, Step
from querylift.waiting import ms_since


@dataclass(frozen=True, kw_only=True)
class Auto:
    """`terms` always. Then HyDE for a long question or multi-query for a short one, and step-back for a comparison.

    No LLM is asked about an exact code or a simple question, or with less than `min_budget_ms` left.
    """

    name: ClassVar[str] = "auto"

    terms: Step | None = None
    multi_query: Step | None = None
    hyde: Step | None = None
    step_back: Step | None = None
    min_budget_ms: float = 500.0

    def __post_init__(self) -> None:
        check_range(self.name, "min_budget_ms", self.min_budget_ms, 0.0)

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        if self.terms:
            rewrite = await self.terms.run(rewrite, context)
        started = time.perf_counter()
        steps, why = self._route(rewrite, context)
        chosen = " and ".join(step.name for step in steps) or "no LLM"
        event = Event(self.name, "routed", f"{chosen}: {why}", ms_since(started))
        return await Together(steps=steps).run(replace(rewrite, trace=(*rewrite.trace, event)), context)

    def _route(self, rewrite: Rewrite, context: Context) -> tuple[tuple[Step, ...], str]:
        question, left = rewrite.text, context.seconds_left()
        if reason := nothing_to_expand(rewrite):
            return (), reason
        compares = is_comparison(question)
        if (code := exact_code(question)) and not compares:
            return (), f"{code} is an exact code"
        if is_simple(question):
            return (), "it is a simple question"
        words = count_words(question)
        long = words > SHORT_WORDS
        why = f"it is {'long' if long else 'short'} ({words} word{'s' * (words > 1)})" + " and a comparison" * compares
        wanted = (self.hyde if long else self.multi_query, self.step_back if compares else None)
        if not (steps := tuple(step for step in wanted if step)):
            return (), f"{why}, but no LLM is set"
        if left is not None and left * 1000 < self.min_budget_ms:
            return (), f"{why}, but the budget of {left * 1000:.0f} ms is under {self.min_budget_ms:.0f} ms"
        return steps, why
