"""One turn's way down the funnel."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from querylift.resolve.builtin.units import fold_unit
from querylift.types import KEYWORDS, Context, Event, Rewrite, Variant
from querylift.waiting import call, ms_since, until

STEP = "resolve"
# The user's own words keep the rest of a search. benchmarks/resolve_weights.py compares other choices.
_MOST_WEIGHT = 0.9


class Progress:
    """The last good result of one call and the level now at work, so that a failure anywhere loses nothing."""

    def __init__(self, rewrite: Rewrite, context: Context) -> None:
        self.rewrite = rewrite
        self.context = context
        self.query = rewrite.query
        self.history = context.history
        self.enter("rules")

    def enter(self, level: str) -> None:
        self._level, self._start = level, time.perf_counter()

    async def wait(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a sync or async function off the event loop. Raises TimeoutError at the deadline."""
        if self.context.seconds_left() == 0:
            raise TimeoutError
        return await until(self.context.deadline, call(function, *args))

    def record(self, outcome: str, reason: str = "", rejected: tuple[str, ...] = (), **changes: Any) -> None:
        """Add this level's line to the trace, and change these fields of the result."""
        event = Event(self._level, outcome, reason, ms_since(self._start), rejected)
        self.rewrite = replace(self.rewrite, trace=(*self.rewrite.trace, event), **changes)

    def offer(self, shares: Mapping[str, float], dependence: float) -> None:
        """Make these resolve's variants, in place of any before. The surer the gate, the more they weigh."""
        others = (variant for variant in self.rewrite.variants if variant.step not in (STEP, KEYWORDS))
        ours = (Variant(text, "query", STEP, _MOST_WEIGHT * dependence * share) for text, share in shares.items())
        self.rewrite = replace(self.rewrite, variants=(*others, *ours))

    def offer_keywords(self, keywords: Sequence[str], dependence: float) -> None:
        """Add the query with these words after it, unless the first reading on offer has them all."""
        offered = (variant.text for variant in self.rewrite.variants if variant.step == STEP)
        best = fold_unit(next(offered, self.query))
        if not all(word in best for word in keywords):
            text = " ".join([self.query.strip(), *keywords])
            variant = Variant(text, "query", KEYWORDS, _MOST_WEIGHT * dependence)
            self.rewrite = replace(self.rewrite, variants=(*self.rewrite.variants, variant))
