"""Has an LLM label a log's turns, and keeps the labels that pass the guard."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from querylift.config import Settings
from querylift.config.settings import Prices
from querylift.errors import ModelError
from querylift.evaluate.conversations import conversation_id
from querylift.evaluate.running import Runner
from querylift.files.datasets import LabelledTurn
from querylift.llm import close, connect, load_prompt
from querylift.llm.breaker import Breaker
from querylift.llm.replies import UNCHANGED, sameness
from querylift.llm.stores import DiskStore
from querylift.paths import cache_dir
from querylift.resolve.guard import check_rewrite
from querylift.resolve.llm_writer import LLMWriter, writer_messages
from querylift.train.labelled import LABELLED_BY
from querylift.train.logs import Log
from querylift.types import Context, Status, Usage

_FORMAT = 1  # Part of each saved reply's key.
_KEPT_SECONDS, _MOST_MB = 90 * 24 * 3600, 2000
_FAULTS: dict[Status | None, str] = {
    Status.ROLLBACK_ENTITY_HALLUCINATION: "added words that nobody said",
    Status.ROLLBACK_INTENT_CHANGED: "changed the question",
    Status.ROLLBACK_LENGTH_EXPLODED: "grew far too long",
    Status.ROLLBACK_FORMAT_FAILURE: "held no usable question",
}


@dataclass
class Labels:
    """The rows to write, and what became of the rest. `failures` are the errors of the calls that got no reply."""

    log: Log
    rows: list[dict[str, Any]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def summary(self, prices: Prices | None) -> Iterator[str]:
        alone = sum(row["rewrite"] == row["query"] for row in self.rows)
        given = sum(not row.get("label") for row in self.rows)
        yield f"Kept {len(self.rows):,} turns: {len(self.rows) - alone:,} follow-ups, {alone:,} standalone." + (
            f" {given:,} had a rewrite already." if given else ""
        )
        for verb, counts in {"Dropped by the guard": self.dropped, "Skipped": self.log.skipped}.items():
            if counts:
                yield f"{verb}: {', '.join(f'{count:,} {reason}' for reason, count in counts.most_common())}."
        if bad := self.log.bad:
            yield f"Warning: {len(bad):,} row(s) cannot be read. The first: {bad[0]}"
        usage = self.usage
        cost = f", costing {prices.cost(usage):,.4f}" if prices else ""
        tokens = usage.prompt_tokens + usage.completion_tokens
        yield f"LLM calls: {usage.calls:,}, with {tokens:,} tokens{cost}. Saved replies reused: {usage.cache_hits:,}."
        if self.failures:
            yield f"Error: {len(self.failures):,} turn(s) got no reply. Run this again to retry. {self.failures[0]}"


def label_log(log: Log, settings: Settings, runner: Runner, limit: int | None = None) -> Labels:
    """A turn that has a rewrite keeps it. No fallback LLM is used, so that each label names the model that wrote it."""
    labels = Labels(log)
    unlabelled = [turn for turn in log.turns if not turn.rewrite]
    asked = unlabelled[:limit]
    log.skipped += Counter({"past the limit": len(unlabelled) - len(asked)})
    llm = connect(settings.llm, settings.llm_url)
    replacement = settings.prompts.get("rewrite")
    prompt = load_prompt("rewrite", domain=settings.domain, replacement=replacement)
    writer = LLMWriter(llm=Breaker(llm), domain=settings.domain, prompt=replacement)
    # The LLM cache would forget the replies that the guard turns down, and those were paid for too.
    saved = DiskStore(cache_dir() / "labels.sqlite", max_mb=_MOST_MB)

    async def reply(at: int) -> str | None:
        turn = asked[at]
        request = [_FORMAT, getattr(llm, "identity", llm.name), writer_messages(turn.query, turn.history, prompt)]
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        if entry := await saved.get(key):
            labels.usage += Usage(cache_hits=1)
            return entry[0]
        try:
            draft = await writer.write(turn.query, Context(turn.history))
        except ModelError as error:
            labels.failures.append(str(error))
            return None
        labels.usage += draft.usage
        await saved.put(key, text := UNCHANGED if draft.unchanged else draft.text or "", _KEPT_SECONDS)
        return text

    try:
        replies = iter(runner.each("turns labelled", len(asked), reply))
    finally:
        close(llm)
    for turn in log.turns:
        if turn.rewrite:
            labels.rows.append(_row(turn, turn.rewrite, turn.extra.get(LABELLED_BY)))
        elif (text := next(replies, None)) is None:
            continue
        elif verdict := check_rewrite(turn.query, text := _as_rewrite(turn, text), turn.history):
            labels.rows.append(_row(turn, text, llm.name))
        else:
            labels.dropped[_FAULTS[verdict.status]] += 1
    return labels


def _as_rewrite(turn: LabelledTurn, text: str) -> str:
    return turn.query if text.upper() == UNCHANGED or sameness(text) == sameness(turn.query) else text


def _row(turn: LabelledTurn, rewrite: str, labeller: str | None) -> dict[str, Any]:
    conversation = conversation_id(turn)
    return {
        "id": turn.id,
        **({"conversation_id": conversation} if conversation else {}),
        "query": turn.query,
        "rewrite": _as_rewrite(turn, rewrite),
        **({"label": "model-labelled", LABELLED_BY: labeller} if labeller else {}),
        "history": turn.history,
    }
