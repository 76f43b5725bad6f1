"""Ensemble: the glossary, multi-query and HyDE, all fused."""

from dataclasses import dataclass
from typing import ClassVar

from querylift.expand.together import Together
from querylift.types import Context, Rewrite, Step


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """`terms` first, then the two LLM strategies at the same time. One that drops out leaves the others' variants."""

    name: ClassVar[str] = "ensemble"

    multi_query: Step
    hyde: Step
    terms: Step | None = None

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        if self.terms:
            rewrite = await self.terms.run(rewrite, context)
        return await Together(steps=(self.multi_query, self.hyde)).run(rewrite, context)
