"""Runs several chats as one sequence, in which the instructions and examples that they share appear once.

Each chat sees just what it would see alone, at the same positions, so losses and gradients are the same.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as attention
from transformers import AttentionInterface

from querylift.train.sft.template import Encoded

ATTENTION = "querylift_packed"
_PACK_TOKENS = 2000  # Bounds the memory. The shared start is paid for once in each pack.


def packs(chats: Sequence[Encoded]) -> Iterator[list[Encoded]]:
    pack: list[Encoded] = []
    for chat in chats:
        grown = [*pack, chat]
        size = sum(len(one.prompt) + len(one.reply) for one in grown) - len(pack) * _shared_length(grown)
        if pack and size > _PACK_TOKENS:
            yield pack
            grown = [chat]
        pack = grown
    yield pack


def reply_logits(model: Any, pack: Sequence[Encoded]) -> tuple[Tensor, Tensor]:
    """The logits for each token of each reply, in order, and those tokens. The model must use ATTENTION."""
    shared = _shared_length(pack)
    tokens, positions, lengths = pack[0].prompt[:shared], list(range(shared)), [shared]
    asked: list[int] = []
    for prompt, reply in pack:
        own = prompt[shared:] + reply[:-1]
        tokens += own
        positions += range(shared, shared + len(own))
        lengths.append(len(own))
        asked += range(len(tokens) - len(reply), len(tokens))

    def tensor(values: list[int]) -> Tensor:
        return torch.tensor(values, device=model.device)

    with torch.autocast(model.device.type, torch.bfloat16, enabled=model.dtype == torch.bfloat16):
        output = model(
            input_ids=tensor(tokens)[None],
            position_ids=tensor(positions)[None],
            logits_to_keep=tensor(asked),
            use_cache=False,
            part_lengths=lengths,
        )
    return output.logits[0].float(), tensor([token for chat in pack for token in chat.reply])


def _shared_length(pack: Sequence[Encoded]) -> int:
    """Each chat keeps its prompt's last token, from which its reply is predicted."""
    places = zip(*(chat.prompt[:-1] for chat in pack), strict=False)
    return len(list(takewhile(lambda tokens: len(set(tokens)) == 1, places)))


def _attend_in_parts(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, *, part_lengths: list[int], **options: Any
) -> tuple[Tensor, None]:
    """The first part sees itself, and each other one the first and itself. A mask over all would cost far more."""
    dtype = torch.float32 if value.is_cpu else value.dtype  # On a CPU, the bfloat16 kernel is the slower one.
    queries, keys, values = (torch.split(states.to(dtype), part_lengths, 2) for states in (query, key, value))
    results = []
    for part, asking in enumerate(queries):
        key, value = (torch.cat([own[0], own[part]], 2) if part else own[0] for own in (keys, values))
        places = torch.arange(key.shape[2], device=key.device)
        distance = places[len(places) - asking.shape[2] :, None] - places
        visible = (distance >= 0) & (distance < (options.get("sliding_window") or len(places)))
        with torch.autocast(key.device.type, enabled=False):
            results.append(attention(asking, key, value, visible, scale=options.get("scaling"), enable_gqa=True))
    return torch.cat(results, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, _attend_in_parts)
