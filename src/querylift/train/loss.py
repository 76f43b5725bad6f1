"""Turns examples into padded tensors, and tensors into the training loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from querylift.resolve.builtin.programme import COPY, STOP, Action, mark_progress
from querylift.resolve.builtin.window import Window
from querylift.train.network import IMPOSSIBLE, Network
from querylift.train.targets import MAX_EQUAL_SPANS

_GATE_WEIGHT, _USAGE_WEIGHT = 2.0, 0.2


@dataclass(frozen=True)
class Lesson:
    """An example made ready for the network. With no programme, it teaches the gate alone."""

    window: Window
    dependent: bool
    programme: list[list[Action]] | None = None

    @property
    def size(self) -> int:
        return sum(len(slot.unit.pieces) for slot in self.window.slots)


def compute_losses(network: Network, lessons: Sequence[Lesson]) -> Tensor:
    """The gate's, the writer's and the side loss, each summed over the lessons and weighted."""
    device = network.encoder.positions.device

    def pad(rows: Sequence[ArrayLike]) -> Tensor:
        return pad_sequence([torch.from_numpy(np.asarray(row)) for row in rows], batch_first=True).to(device)

    inputs = [lesson.window.inputs() for lesson in lessons]
    # Where the hardware has bfloat16 it doubles the speed. Anywhere else it is emulated, and far slower.
    is_native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=is_native):
        gate, memory = network.encoder(**{name: pad([row[name] for row in inputs]) for name in inputs[0]})
    gate, memory = gate.float(), memory.float()
    dependent = torch.tensor([float(lesson.dependent) for lesson in lessons], device=device)
    gate_loss = _GATE_WEIGHT * binary_cross_entropy_with_logits(gate, dependent * 0.98 + 0.01, reduction="sum")
    written = [(row, lesson.window, lesson.programme) for row, lesson in enumerate(lessons) if lesson.programme]
    if not written:
        return torch.stack([gate_loss, gate_loss * 0, gate_loss * 0])

    segments = pad([[slot.segment for slot in lesson.window.slots] for lesson in lessons])
    rows = [row for row, _, _ in written]
    memory, segments = memory[rows], segments[rows]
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
    return torch.stack([gate_loss, writer_loss, _USAGE_WEIGHT * usage_loss])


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
