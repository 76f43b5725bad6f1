"""Trains a LoRA adapter, with checkpoints that a killed run resumes from."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.functional import cross_entropy

from querylift.train.checkpoint import load_state, save_state, steps_done
from querylift.train.loop import Schedule
from querylift.train.sft.chats import Chat
from querylift.train.sft.packing import packs, reply_logits
from querylift.train.sft.template import Template

CHATS_PER_STEP = 8
_RANK = 16
_STEPS_PER_CHECKPOINT = 20


def with_adapter(model: Any, seed: int) -> Any:
    torch.manual_seed(seed)
    config = LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM")
    return get_peft_model(model, config)


def fit_adapter(
    model: Any,
    template: Template,
    chats: Sequence[Chat],
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[str], None],
    advance: Callable[[], object],
) -> None:
    """Only the replies count in the loss. A resumed run ends with the weights that an unbroken one would have."""
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.0, fused=True)
    if done := steps_done(checkpoint):
        saved, state = load_state(checkpoint)
        model.load_state_dict(saved, strict=False)
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    losses = []
    for step, batch in islice(enumerate(_batches(chats, schedule.seed)), done, schedule.steps):
        encoded = [template.encode(chat) for chat in batch]
        tokens, total = sum(len(chat.reply) for chat in encoded), 0.0
        for pack in packs(encoded):
            loss = cross_entropy(*reply_logits(model, pack), reduction="sum") / tokens
            torch.autograd.backward(loss)
            total += loss.item()
        losses.append(total)
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == schedule.steps:
            save_state(checkpoint, weights, step + 1, optimiser)
            report(f"step {step + 1}/{schedule.steps}: loss {sum(losses) / len(losses):.3f}")
            losses.clear()
        advance()


def exact_replies(model: Any, template: Template, chats: Sequence[Chat], advance: Callable[[], object]) -> list[bool]:
    """Whether greedy decoding would write each reply, as it does if each token is the likeliest in its place."""
    exact = []
    with torch.no_grad():
        for pack in packs([template.encode(chat) for chat in chats]):
            logits, tokens = reply_logits(model, pack)
            for right in torch.split(logits.argmax(-1) == tokens, [len(chat.reply) for chat in pack]):
                exact.append(bool(right.all()))
                advance()
    return exact


def _batches(chats: Sequence[Chat], seed: int) -> Iterator[list[Chat]]:
    """Without end. The chats of one language share a prompt, so they go together."""
    rng = random.Random(seed)
    while True:
        ordered = sorted(rng.sample(chats, len(chats)), key=lambda chat: chat.language)
        batches = [ordered[start : start + CHATS_PER_STEP] for start in range(0, len(ordered), CHATS_PER_STEP)]
        rng.shuffle(batches)
        yield from batches
