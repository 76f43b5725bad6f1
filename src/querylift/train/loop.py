"""The training loop, with checkpoints that a killed run resumes from."""

import os
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor

from querylift.resolve.builtin.units import Splitter
from querylift.train.base import Trainable
from querylift.train.batches import in_batches
from querylift.train.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from querylift.train.loss import Lesson, compute_losses
from querylift.train.network import Network

_BATCHES_PER_STEP = 2
_STEPS_PER_CHECKPOINT = 50
_NEW_LAYER_BOOST = 4


class Course(Protocol):
    def draw(self, splitter: Splitter, words: Sequence[str], seed: int) -> Iterator[Lesson]:
        """An endless, shuffled stream."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A step is about 1,500 pieces. The rate warms up, holds, and falls to zero over the last 60% of the steps."""

    steps: int
    learning_rate: float = 2e-4
    seed: int = 0

    def rate_at(self, step: int) -> float:
        warm_up = min(60, self.steps // 10 + 1)
        return self.learning_rate * min((step + 1) / warm_up, 1, (self.steps - step) / (0.6 * self.steps))


def fit(
    start: Callable[[], Trainable],
    material: Course,
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[str], None],
    *,
    device: str = "cpu",
    advance: Callable[[], object] = lambda: None,
) -> Trainable:
    """Trains the model in `checkpoint`, or the one that `start` gives if there is no checkpoint yet."""
    model, done, state = load_checkpoint(checkpoint) if checkpoint.exists() else Checkpoint(start())
    network = model.network.to(device)
    optimiser = _make_optimiser(network)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state or {}})
    seed = schedule.seed + done
    batches = in_batches(material.draw(Splitter(model.tokenizer), model.words, seed), random.Random(seed))

    def learn(batch: list[Lesson]) -> Tensor:
        losses = compute_losses(network, batch)
        torch.autograd.backward(losses.sum())
        return losses.detach().cpu()

    totals, seen = torch.zeros(3), 0
    # Batches side by side are faster than all cores on one small batch, above all on a busy machine.
    torch.set_num_threads(max(1, (os.cpu_count() or 1) // _BATCHES_PER_STEP))
    with closing(batches), ThreadPoolExecutor(_BATCHES_PER_STEP) as pool:
        upcoming = list(islice(batches, _BATCHES_PER_STEP))
        for step in range(done, schedule.steps):
            running = pool.map(learn, upcoming)
            seen += sum(map(len, upcoming))
            upcoming = list(islice(batches, _BATCHES_PER_STEP))
            totals += torch.stack(list(running)).sum(0)
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate_at(step) * group["boost"]
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == schedule.steps:
                gate, writer, usage = (totals / seen).tolist()
                report(f"step {step + 1}/{schedule.steps}: gate {gate:.3f}, writer {writer:.3f}, usage {usage:.3f}")
                totals, seen = torch.zeros(3), 0
                save_checkpoint(checkpoint, model, step + 1, optimiser)
            advance()
    return model


def _make_optimiser(network: Network) -> torch.optim.AdamW:
    trained = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
    pretrained = [weight for name, weight in trained if name.startswith("encoder.layers.")]
    new = [weight for name, weight in trained if not name.startswith("encoder.layers.")]
    groups = [{"params": pretrained, "boost": 1}, {"params": new, "boost": _NEW_LAYER_BOOST}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
