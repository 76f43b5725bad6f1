"""A run's whole state in one safetensors file, so that a killed run loses nothing and nothing is unpickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from tokenizers import Tokenizer
from torch import Tensor

from querylift.errors import InputError
from querylift.files.writing import atomic_file
from querylift.train.base import Trainable
from querylift.train.network import Network

FORMAT = 1

OptimiserState = dict[int, dict[str, Any]]


class Checkpoint(NamedTuple):
    model: Trainable
    step: int = 0
    optimiser_state: OptimiserState | None = None


def save_checkpoint(path: Path, model: Trainable, step: int, optimiser: torch.optim.Optimizer) -> None:
    notes = {"tokenizer": model.tokenizer.to_str(), "words": " ".join(model.words)}
    save_state(path, model.network.state_dict(), step, optimiser, **notes)


def load_checkpoint(path: Path) -> Checkpoint:
    notes = _read_notes(path)
    weights, state = load_state(path)
    tokenizer, words = Tokenizer.from_str(notes["tokenizer"]), tuple(notes["words"].split())
    network = Network(tokenizer.get_vocab_size(), len(words))
    network.load_state_dict(weights)
    return Checkpoint(Trainable(network, tokenizer, words), int(notes["step"]), state)


def save_state(
    path: Path, weights: Mapping[str, Tensor], step: int, optimiser: torch.optim.Optimizer, **notes: str
) -> None:
    tensors = dict(weights)
    for index, state in optimiser.state_dict()["state"].items():
        tensors.update({f"optimiser.{index}.{name}": value for name, value in state.items()})
    with atomic_file(path) as file:
        file.write(save(tensors, {"format": str(FORMAT), "step": str(step), **notes}))


def load_state(path: Path) -> tuple[dict[str, Tensor], OptimiserState]:
    tensors = load_file(path)
    state: OptimiserState = {}
    for key in [key for key in tensors if key.startswith("optimiser.")]:
        _, index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensors.pop(key)
    return tensors, state


def steps_done(path: Path) -> int:
    return int(_read_notes(path)["step"]) if path.exists() else 0


def _read_notes(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "pt") as file:
            notes: dict[str, str] = file.metadata() or {}
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it to start again.") from None
    if "format" not in notes:
        raise InputError(f"{path} is not a querylift checkpoint. Move it away to start again.")
    if notes["format"] != str(FORMAT):
        raise InputError(f"{path} has format {notes['format']}, which needs a newer querylift.")
    return notes
