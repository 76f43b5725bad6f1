"""The four levels that a turn falls through: rules, gate, writer and guard. Most turns stop at the first two."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from querylift.errors import ConfigError, ModelError
from querylift.llm.replies import sameness
from querylift.resolve.builtin import Analysis, BuiltinModel, Reading
from querylift.resolve.guard import check_rewrite
from querylift.resolve.llm_writer import LLMWriter
from querylift.resolve.progress import STEP, Progress
from querylift.resolve.shares import share_out
from querylift.text.small_talk import is_small_talk
from querylift.text.sources import find_sources
from querylift.types import Context, Rewrite, Source, Status, Turn, Verdict
from querylift.waiting import describe

Classifier = Callable[[str, Sequence[Turn]], float | Awaitable[float]]


@dataclass(frozen=True, kw_only=True)
class Resolve:
    """The step that restores what a follow-up left out. It never raises: a failure becomes a status and an event.

    Under `skip_below` on the gate the query passes untouched. The built-in model replaces the text only above
    `replace_above`, and only with a reading whose confidence reaches `sure_above` (by default, the model's own mark).
    """

    name: ClassVar[str] = STEP

    model: BuiltinModel
    llm_writer: LLMWriter | None = None
    writer: Literal["auto", "builtin", "llm"] = "auto"
    classifier: Classifier | None = None
    skip_below: float = 0.2
    replace_above: float = 0.85
    sure_above: float | None = None
    paraphrase: bool = False

    def __post_init__(self) -> None:
        if self.writer == "llm" and self.llm_writer is None:
            raise ConfigError(
                "The writer 'llm' needs an LLM, and none is set. Name one, as in --llm ollama:qwen3:4b or "
                "llm=\"openai:gpt-4.1-mini\", or use the writer 'auto'."
            )

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        progress = Progress(rewrite, context)
        try:
            await self._descend(progress)
        except TimeoutError as error:
            progress.record("late", str(error) or "the deadline passed", status=Status.FALLBACK_TIMEOUT)
        except Exception as error:
            progress.record("failed", describe(error), status=Status.FALLBACK_MODEL_ERROR)
        return progress.rewrite

    async def _descend(self, progress: Progress) -> None:
        if not progress.history:
            return progress.record("bypass", "there is no history", status=Status.BYPASS_EMPTY_HISTORY)
        if is_small_talk(progress.query, progress.history):
            return progress.record("bypass", "the whole message is small talk", status=Status.BYPASS_CHITCHAT)
        progress.record("pass")

        progress.enter("gate")
        answer = await progress.wait(self.classifier or self.model.read, progress.query, progress.history)
        analysis: Analysis | None = None if self.classifier else answer
        dependence = _probability(answer if analysis is None else analysis.dependence)
        if dependence < self.skip_below:
            reason = f"dependence {dependence:.2f} is under {self.skip_below}"
            return progress.record("bypass", reason, status=Status.BYPASS_CLASSIFIER_INDEPENDENT, dependence=dependence)
        progress.record("pass", f"dependence {dependence:.2f}", dependence=dependence)

        llm_writer = None if self.writer == "builtin" else self.llm_writer
        try:
            if await self._write_builtin(progress, analysis, dependence):
                return None
        except Exception as error:
            if llm_writer is None or isinstance(error, TimeoutError):
                raise
            progress.record("failed", describe(error))
        return await self._write_llm(progress, llm_writer) if llm_writer else None

    async def _write_builtin(self, progress: Progress, analysis: Analysis | None, dependence: float) -> bool:
        """Offer the readings that pass the guard as variants, and say whether the best one settles the turn."""
        progress.enter("builtin")
        if analysis is None:
            analysis = await progress.wait(self.model.read, progress.query, progress.history)
        readings: Sequence[Reading] = await progress.wait(analysis.readings)
        settled = await self._choose_reading(progress, readings, dependence)
        progress.offer_keywords(analysis.keywords(), dependence)
        return settled

    async def _choose_reading(self, progress: Progress, readings: Sequence[Reading], dependence: float) -> bool:
        if doubt := self._doubt(readings, dependence):
            progress.record("unsure", doubt, status=Status.FALLBACK_UNSURE)
            await self._offer_readings(progress, readings, dependence)
            return False
        best = readings[0]
        if sameness(best.text) == sameness(progress.query):
            progress.record("unchanged", "the best reading adds nothing", status=Status.BYPASS_MODEL_UNCHANGED)
            await self._offer_readings(progress, readings, dependence)
            return True
        progress.record("written", f"confidence {best.confidence:.2f}")
        return await self._offer_readings(progress, readings, dependence, proposed=best)

    def _doubt(self, readings: Sequence[Reading], dependence: float) -> str:
        """Why the best reading may not replace the text, or nothing if it may."""
        sure_above = self.model.sure_above if self.sure_above is None else self.sure_above
        if not readings:
            return "the model found no reading"
        if self.writer == "llm":
            return "only the LLM may replace the text"
        if dependence <= self.replace_above:
            return f"dependence {dependence:.2f} is not above {self.replace_above}"
        if readings[0].confidence < sure_above:
            return f"confidence {readings[0].confidence:.2f} is under {sure_above:.2f}"
        return ""

    async def _offer_readings(
        self, progress: Progress, readings: Sequence[Reading], dependence: float, proposed: Reading | None = None
    ) -> bool:
        """Guard every reading, and say whether the `proposed` one has become the text."""
        texts = [reading.text for reading in readings if sameness(reading.text) != sameness(progress.query)]
        if not texts:
            return False
        verdicts = await _guard(progress, texts)
        rejected = tuple(text for text, verdict in verdicts.items() if not verdict.ok)
        progress.offer(
            share_out(progress.query, [one for one in readings if one.text in verdicts], rejected), dependence
        )
        reason = "; ".join(dict.fromkeys(verdicts[text].reason for text in rejected))
        if proposed and proposed.text in rejected:
            progress.record("rollback", reason, rejected, status=verdicts[proposed.text].status)
            return False
        changes = _success(proposed.text, proposed.sources) if proposed else {}
        progress.record("filtered" if rejected else "pass", reason, rejected, **changes)
        return proposed is not None

    async def _write_llm(self, progress: Progress, writer: LLMWriter) -> None:
        """A usable answer, be it a rewrite or "unchanged", replaces the readings. Otherwise they stay."""
        progress.enter("llm")
        draft = await progress.wait(writer.write, progress.query, progress.context)
        usage = progress.rewrite.usage + draft.usage
        if draft.unchanged or (draft.text is not None and sameness(draft.text) == sameness(progress.query)):
            progress.offer({}, 0.0)
            return progress.record("unchanged", "nothing is missing", status=Status.BYPASS_MODEL_UNCHANGED, usage=usage)
        if draft.text is None:
            status = Status.ROLLBACK_FORMAT_FAILURE
            return progress.record("rollback", "the reply holds no question", (draft.raw,), status=status, usage=usage)
        progress.record("written", "from the cache" if draft.usage.cache_hits else "", usage=usage)

        verdict = (await _guard(progress, [draft.text], paraphrase=self.paraphrase))[draft.text]
        if not verdict.ok:
            return progress.record("rollback", verdict.reason, (draft.text,), status=verdict.status)
        sources = await progress.wait(find_sources, progress.query, draft.text, progress.history)
        progress.offer({draft.text: 1.0}, 1.0)  # The LLM has confirmed that something was missing.
        return progress.record("pass", **_success(draft.text, sources))


async def _guard(progress: Progress, texts: Sequence[str], *, paraphrase: bool = False) -> dict[str, Verdict]:
    progress.enter("guard")
    verdicts: dict[str, Verdict] = await progress.wait(
        lambda: {text: check_rewrite(progress.query, text, progress.history, paraphrase=paraphrase) for text in texts}
    )
    return verdicts


def _success(text: str, sources: Sequence[Source]) -> dict[str, Any]:
    return {"text": text, "sources": tuple(sources), "status": Status.SUCCESS_REWRITTEN}


def _probability(value: Any) -> float:
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ModelError(f"The classifier must return a probability from 0 to 1, not {value!r:.40}.")
