"""Turns examples into padded tensors, and tensors into the training loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch.nn.utils.rnn import pad_sequence

from querylift.resolve.builtin.programme import COPY, STOP, Action, mark_progress
from querylift.resolve.builtin.window import Window, stack_inputs
from querylift.train.network import IMPOSSIBLE, Network
from querylift.train.targets import MAX_EQUAL_SPANS

LOSSES = ("gate", "writer", "usage", "judge")
_GATE_WEIGHT, _USAGE_WEIGHT, _JUDGE_WEIGHT, _ALONE_WEIGHT = 2.0, 0.2, 1.5, 0.4


@dataclass(frozen=True)
class Lesson:
    """An example made ready for the network. With no programme, it teaches the gate alone."""

    window: Window
    dependent: bool
    programme: list[list[Action]] | None = None

    @property
    def windows(self) -> tuple[Window, ...]:
        return (self.window,)


@dataclass(frozen=True)
class Contest:
    """A lesson for the judge: the right reading of a turn, and then wrong ones."""

    windows: tuple[Window, ...]


def compute_losses(network: Network, batch: Sequence[Lesson | Contest]) -> Tensor:
    """The losses of `LOSSES`, each summed over the batch and weighted."""
    device = network.encoder.positions.device
    lessons = [lesson for lesson in batch if isinstance(lesson, Lesson)]
    contests = [contest for contest in batch if isinstance(contest, Contest)]
    inputs = stack_inputs([window for one in (*lessons, *contests) for window in one.windows])
    # Where the hardware has bfloat16 it doubles the speed. Anywhere else it is emulated, and far slower.
    is_native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=is_native):
        logits, memory = network.encoder(**{name: torch.from_numpy(value).to(device) for name, value in inputs.items()})
    gate, faults = logits.float()[: len(lessons)], logits.float()[len(lessons) :]
    dependent = torch.tensor([float(lesson.dependent) for lesson in lessons], device=device)
    gate_loss = _GATE_WEIGHT * binary_cross_entropy_with_logits(gate, dependent * 0.98 + 0.01, reduction="sum")
    groups = faults.split([len(contest.windows) for contest in contests]) if contests else ()
    judge_loss = sum(map(_judge_loss, groups), faults.new_zeros(()))
    return torch.stack([gate_loss, *_writing_losses(network, lessons, memory.float()), judge_loss])


def _judge_loss(faults: Tensor) -> Tensor:
    """The right reading must beat the others. A lighter loss on each alone makes scores comparable between turns."""
    alone = softplus(faults[0]) + softplus(-faults[1:]).mean()
    return _JUDGE_WEIGHT * (-(-faults).log_softmax(0)[0] + _ALONE_WEIGHT * alone)


def _writing_losses(network: Network, lessons: Sequence[Lesson], memory: Tensor) -> tuple[Tensor, Tensor]:
    """The writer's loss, and the side loss on which units are used."""
    device = memory.device

    def pad(rows: Sequence[ArrayLike]) -> Tensor:
        return pad_sequence([torch.from_numpy(np.asarray(row)) for row in rows], batch_first=True).to(device)

    written = [(row, lesson.window, lesson.programme) for row, lesson in enumerate(lessons) if lesson.programme]
    if not written:
        return memory.new_zeros(()), memory.new_zeros(())
    segments = pad([[slot.segment for slot in window.slots] for _, window, _ in written])
    memory = memory[[row for row, _, _ in written], : segments.shape[1]]
    taken = pad([[Action(STOP), *(step[0] for step in programme)] for _, _, programme in written])
    marks = torch.zeros(*taken.shape[:2], segments.shape[1], dtype=torch.long)
    targets = torch.full((*taken.shape[:2], MAX_EQUAL_SPANS, 3), -1)
    used = torch.zeros(segments.shape)
    for row, (_, window, programme) in enumerate(written):
        for step, actions in enumerate([*programme, [Action(STOP)]]):
            progress = mark_progress(window, [earlier[0] for earlier in programme[:step]])
            marks[row, step, : len(progress)] = torch.from_numpy(progress)
            targets[row, step, : len(actions)] = torch.tensor(actions)
            for action in actions:
                used[row, action.start : action.end + 1] = action.word == COPY

    writer_loss = _writer_loss(network, memory, segments, taken, marks.to(device), targets.to(device))
    usage_loss = binary_cross_entropy_with_logits(memory[..., -1], used.to(device), segments > 0, reduction="sum")
    return writer_loss, _USAGE_WEIGHT * usage_loss


def _writer_loss(
    network: Network, memory: Tensor, segments: Tensor, taken: Tensor, marks: Tensor, targets: Tensor
) -> Tensor:
    """Negative log-likelihood of each step, summed over the spans that spell the same text."""
    present = targets[..., 0] >= 0
    words, starts, ends = targets.clamp(min=0).unbind(-1)
    state, choices = network.decoder.choose(memory, segments, taken, marks)
    first_start = choices.shape[-1] - segments.shape[1]
    chosen = choices.gather(2, torch.where(words == COPY, first_start + starts, words))
    end_scores = network.decoder.finish(
        memory, segments, state.repeat_interleave(MAX_EQUAL_SPANS, 1), starts.flatten(1)
    )
    ended = end_scores.gather(2, ends.flatten(1)[..., None]).view_as(chosen)
    likelihood = (chosen + ended * (words == COPY) + ~present * IMPOSSIBLE).logsumexp(-1)
    return -(likelihood * present[..., 0]).sum()
