"""What every strategy does around its own work: skip, keep to the deadline, drop out on failure, and tell the trace."""

import math
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from querylift.errors import ConfigError
from querylift.llm.replies import sameness
from querylift.text.messages import clipped
from querylift.text.small_talk import is_small_talk
from querylift.text.tokens import content_words
from querylift.types import Context, Event, Rewrite, Status, Usage, Variant
from querylift.waiting import describe, ms_since, until

_SHOWN_CHARACTERS = 300


@dataclass
class Attempt:
    """One run of one strategy on `question`, the resolved text. `note` is for the trace."""

    step: str
    question: str
    context: Context
    searched: list[str]
    note: str = ""
    usage: Usage = field(default_factory=Usage)
    variants: list[Variant] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)

    def keep(self, text: str, weight: float, kind: Literal["query", "passage"] = "query") -> None:
        """Add a variant, unless the same words are searched already."""
        if self.repeats(text):
            self.drop(text, "is a duplicate")
        else:
            self.variants.append(Variant(text, kind, self.step, weight))
            self.searched.append(text)

    def drop(self, text: str, fault: str) -> None:
        self.dropped.append((text[:_SHOWN_CHARACTERS], fault))

    def repeats(self, text: str) -> bool:
        return sameness(text) in map(sameness, self.searched)

    def sift(self, texts: Iterable[str], fault_of: Callable[[str], str | None]) -> list[str]:
        """The texts that are new and have no fault. The others are dropped, each with its reason."""
        sound = []
        for text in texts:
            if fault := "is a duplicate" if self.repeats(text) else fault_of(text):
                self.drop(text, fault)
            else:
                sound.append(text)
        return sound


async def attempt(step: str, work: Callable[[Attempt], Awaitable[None]], rewrite: Rewrite, context: Context) -> Rewrite:
    """Run a strategy's `work`. It never raises: work that fails or is late adds an event and no variants."""
    if reason := nothing_to_expand(rewrite):
        return replace(rewrite, trace=(*rewrite.trace, Event(step, "skipped", reason)))
    started = time.perf_counter()
    run = Attempt(step, rewrite.text, context, [rewrite.query, rewrite.text, *(v.text for v in rewrite.variants)])
    variants: list[Variant] = []
    try:
        if context.seconds_left() == 0:
            raise TimeoutError
        await until(context.deadline, work(run))
    except TimeoutError:
        outcome, reason = "late", "the deadline passed"
    except Exception as error:
        outcome, reason = "failed", describe(error)
    else:
        variants, outcome, reason = run.variants, "expanded" if run.variants else "nothing", _summary(run)
    event = Event(step, outcome, reason, ms_since(started), tuple(text for text, _ in run.dropped))
    return replace(
        rewrite, variants=(*rewrite.variants, *variants), trace=(*rewrite.trace, event), usage=rewrite.usage + run.usage
    )


def nothing_to_expand(rewrite: Rewrite) -> str | None:
    # A first turn stops at the empty history, before the funnel looks for small talk.
    greets = rewrite.status == Status.BYPASS_EMPTY_HISTORY and is_small_talk(rewrite.query)
    if greets or rewrite.status == Status.BYPASS_CHITCHAT:
        return "the message is small talk"
    return None if content_words(rewrite.text) else "the message has no word to search for"


def check_range(step: str, option: str, value: object, low: float, high: float = math.inf) -> None:
    """Raise ConfigError unless the option is a number in the range, and a whole one if `low` is."""
    kinds = (int,) if isinstance(low, int) else (int, float)
    if not (isinstance(value, kinds) and low <= value <= high and value < math.inf):
        number = "whole number" if isinstance(low, int) else "number"
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ConfigError(f"The {option} of {step} must be a {number} {span}, not {value!r}.")


def _summary(run: Attempt) -> str:
    count = len(run.variants)
    parts = [f"{count} variant{'s' * (count > 1)}" if count else "", run.note]
    parts += [f"dropped {_brief(text)}, which {fault}" for text, fault in run.dropped]
    return "; ".join(filter(None, parts))


def _brief(text: str) -> str:
    return repr(clipped(text, 40))
