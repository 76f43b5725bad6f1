"""Runs the steps of one call, and owns its deadline, its fallback and its trace."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from querylift.errors import DeadlineError, ModelError, RetrievalError
from querylift.types import Context, Event, Rewrite, Status, Step
from querylift.waiting import describe, ms_since, until

# A step watches the deadline itself, and needs a moment after it to hand over what it has.
_GRACE_S = 0.02


async def run_steps(
    steps: Sequence[Step], query: str, context: Context, before_step: Callable[[Rewrite], None] | None = None
) -> Rewrite:
    """A step that fails or is late drops out with a line in the trace, and the last good result goes on.

    `before_step` sees the result so far, so that a search can start on it while the next step works.
    """
    rewrite = Rewrite(query, query, Status.BYPASS_EMPTY_HISTORY)
    for step in steps:
        if before_step:
            before_step(rewrite)
        rewrite = await _attempt(step, rewrite, context)
    return rewrite


def failures(rewrite: Rewrite) -> list[Event]:
    """The lines of the trace where something failed or was late."""
    return [event for event in rewrite.trace if event.outcome in ("failed", "late")]


def raise_on_failure(rewrite: Rewrite) -> None:
    """What `strict=True` does in place of falling back."""
    for event in failures(rewrite):
        if event.outcome == "late":
            raise DeadlineError(f"The step '{event.step}' was late: {event.reason}")
        kind = RetrievalError if event.step == "retrieve" else ModelError
        raise kind(f"The step '{event.step}' failed: {event.reason}")


async def _attempt(step: Step, rewrite: Rewrite, context: Context) -> Rewrite:
    started = time.perf_counter()
    try:
        return await until(context.deadline and context.deadline + _GRACE_S, step.run(rewrite, context))
    except TimeoutError as error:
        outcome, reason, status = "late", str(error) or "the deadline passed", Status.FALLBACK_TIMEOUT
    except Exception as error:
        outcome, reason, status = "failed", describe(error), Status.FALLBACK_MODEL_ERROR
    trace = (*rewrite.trace, Event(step.name, outcome, reason, ms_since(started)))
    # The status tells what resolve did, whatever becomes of the steps after it.
    return replace(rewrite, trace=trace, status=status if step.name == "resolve" else rewrite.status)
