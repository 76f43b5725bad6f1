"""The SFT set: each turn as the messages that the LLM writer sends, and the reply that it hopes for."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from querylift.config import Settings
from querylift.files.datasets import LabelledTurn
from querylift.llm import load_prompt
from querylift.llm.replies import UNCHANGED
from querylift.resolve.llm_writer import writer_messages
from querylift.text.language import language
from querylift.train.labelled import is_follow_up
from querylift.types import Message

_UNCHANGED_PER_FOLLOW_UP = 2 / 3  # Which is 40% of the set. With fewer, a small model rewrites everything.


@dataclass(frozen=True)
class Chat:
    prompt: Sequence[Message]
    reply: str
    language: str

    def to_row(self) -> dict[str, list[Message]]:
        return {"messages": [*self.prompt, {"role": "assistant", "content": self.reply}]}


def as_chats(turns: Sequence[LabelledTurn], settings: Settings) -> list[Chat]:
    prompt = load_prompt("rewrite", domain=settings.domain, replacement=settings.prompts.get("rewrite"))
    return [
        Chat(
            writer_messages(turn.query, turn.history, prompt),
            turn.rewrite if is_follow_up(turn) else UNCHANGED,
            language(turn.query),
        )
        for turn in turns
    ]


def topped_up(turns: Sequence[LabelledTurn], questions: Sequence[str], seed: int) -> list[LabelledTurn]:
    """The turns, shuffled, with as many standalone ones added as it takes for those to be 40%."""
    rng = random.Random(seed)
    follow_ups = sum(map(is_follow_up, turns))
    missing = math.ceil(follow_ups * _UNCHANGED_PER_FOLLOW_UP) - (len(turns) - follow_ups)
    whole = [*turns, *islice(_standalone_turns(turns, questions, rng), max(missing, 0))]
    rng.shuffle(whole)
    return whole


def describe(chats: Sequence[Chat], given: int) -> str:
    share = sum(chat.reply == UNCHANGED for chat in chats) / len(chats)
    return f"{len(chats):,} examples, {share:.0%} of them {UNCHANGED} ({len(chats) - given:,} added)"


def _standalone_turns(
    turns: Sequence[LabelledTurn], questions: Sequence[str], rng: random.Random
) -> Iterator[LabelledTurn]:
    """By turns, a whole question on the conversation's own topic, and a change of topic."""
    follow_ups = list(filter(is_follow_up, turns))
    rng.shuffle(follow_ups)
    pools: dict[str, list[str]] = {}
    for question in dict.fromkeys([*questions, *(turn.rewrite for turn in follow_ups)]):
        pools.setdefault(language(question), []).append(question)
    on_topic = [replace(turn, query=turn.rewrite) for turn in follow_ups]
    off_topic = []
    for turn in reversed(follow_ups):
        question = rng.choice(pools[language(turn.rewrite)])
        off_topic.append(replace(turn, query=question, rewrite=question))
    return chain.from_iterable(zip(on_topic, off_topic, strict=True))
