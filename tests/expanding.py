"""Runs expansion steps on a question, as the pipeline would."""

import asyncio
import time

from querylift.types import Context, Rewrite, Status


def expand(steps, question, *, seconds=None, status=Status.BYPASS_EMPTY_HISTORY, filter=None):
    async def run():
        rewrite = Rewrite(question, question, status)
        context = Context(deadline=None if seconds is None else time.monotonic() + seconds, filter=filter)
        for step in steps if isinstance(steps, list) else [steps]:
            rewrite = await step.run(rewrite, context)
        return rewrite

    return asyncio.run(run())


def texts(rewrite):
    return [variant.text for variant in rewrite.variants]


def outcomes(rewrite):
    return {event.step: event.outcome for event in rewrite.trace}
