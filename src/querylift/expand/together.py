"""Several strategies at the same time, so that a call takes as long as the slowest, not as their sum."""

import asyncio
from dataclasses import dataclass, replace

from querylift.llm.replies import sameness
from querylift.types import Context, Event, Rewrite, Step, Usage


@dataclass(frozen=True, kw_only=True)
class Together:
    """Gives each step the same Rewrite and joins what they add, in the steps' order, whichever finishes first."""

    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        return "+".join(step.name for step in self.steps)

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        start = replace(rewrite, trace=(), usage=Usage())
        results = await asyncio.gather(*(step.run(start, context) for step in self.steps))
        for step, result in zip(self.steps, results, strict=True):
            seen = {sameness(variant.text) for variant in rewrite.variants}
            added = result.variants[len(start.variants) :]
            new = [variant for variant in added if sameness(variant.text) not in seen]
            trace = [*rewrite.trace, *result.trace]
            if repeats := tuple(variant.text for variant in added if variant not in new):
                trace.append(Event(step.name, "merged", "another strategy wrote the same", rejected=repeats))
            rewrite = replace(
                rewrite, variants=(*rewrite.variants, *new), trace=tuple(trace), usage=rewrite.usage + result.usage
            )
        return rewrite
