import asyncio
import time
from dataclasses import dataclass, replace

import pytest

from querylift import DeadlineError, ModelError, Variant
from querylift.pipeline import raise_on_failure, run_steps
from querylift.types import Context


@dataclass
class Step:
    name: str

    async def run(self, rewrite, context):
        if self.name == "breaks":
            raise KeyError("oops")
        if self.name == "hangs":
            await asyncio.Event().wait()
        return replace(rewrite, variants=(*rewrite.variants, Variant(self.name)))


@pytest.mark.parametrize(
    ("name", "outcome", "error"), [("breaks", "failed", ModelError), ("hangs", "late", DeadlineError)]
)
def test_a_bad_step_costs_only_itself(name, outcome, error):
    steps = [Step("first"), Step(name), Step("last")]
    result = asyncio.run(run_steps(steps, "query", Context(deadline=time.monotonic() + 0.03)))
    assert [variant.text for variant in result.variants] == ["first", "last"]
    assert [(event.step, event.outcome) for event in result.trace] == [(name, outcome)]
    with pytest.raises(error, match=name):
        raise_on_failure(result)
