"""A run's whole state in one safetensors file, so that a killed run loses nothing and nothing is unpickled."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from querylift.errors import InputError
from querylift.train.base import Trainable
from querylift.train.network import Network

FORMAT = 1


class Checkpoint(NamedTuple):
    model: Trainable
    step: int = 0
    optimiser_state: dict[int, dict[str, Any]] | None = None


def save_checkpoint(path: Path, model: Trainable, step: int, optimiser: torch.optim.Optimizer) -> None:
    tensors = dict(model.network.state_dict())
    for index, state in optimiser.state_dict()["state"].items():
        tensors.update({f"optimiser.{index}.{name}": value for name, value in state.items()})
    notes = {"format": FORMAT, "step": step, "tokenizer": model.tokenizer.to_str(), "words": " ".join(model.words)}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {name: str(value) for name, value in notes.items()})
    partial.replace(path)


def load_checkpoint(path: Path) -> Checkpoint:
    with safe_open(path, "pt") as file:
        notes = file.metadata()
    if notes["format"] != str(FORMAT):
        raise InputError(f"{path} has format {notes['format']}, which needs a newer querylift.")
    tensors = load_file(path)
    state: dict[int, dict[str, Tensor]] = {}
    for key in [key for key in tensors if key.startswith("optimiser.")]:
        _, index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensors.pop(key)
    tokenizer, words = Tokenizer.from_str(notes["tokenizer"]), tuple(notes["words"].split())
    network = Network(tokenizer.get_vocab_size(), len(words))
    network.load_state_dict(tensors)
    return Checkpoint(Trainable(network, tokenizer, words), int(notes["step"]), state)
