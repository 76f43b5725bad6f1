"""What the two kinds of training share: the options of a run, the machine under it, and its before and after."""

import ctypes
import platform
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from querylift.config import Settings
from querylift.errors import MissingExtraError
from querylift.evaluate.paired import compare
from querylift.evaluate.running import Progress
from querylift.evaluate.scores import Column, mean
from querylift.train.workspace import Workspace

_PACKAGES = {"train": ("torch", "onnx", "safetensors"), "sft": ("torch", "transformers", "peft")}
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


@dataclass(frozen=True, kw_only=True)
class Run:
    """With no `steps` or `learning_rate`, each kind of training picks its own. `say` takes notes for the user."""

    workspace: Workspace
    settings: Settings
    steps: int | None
    learning_rate: float | None
    seed: int
    fresh: bool
    progress: Progress
    say: Callable[[str], None]

    def stepping(self, done: int, steps: int, device: str) -> AbstractContextManager[Callable[[], object]]:
        place = "GPU" if device == "cuda" else "CPU"
        self.say(f"Resuming after step {done:,} of {steps:,}." if done else f"Training {steps:,} steps on the {place}.")
        return self.progress("steps that were left" if done else "steps", steps - done)


@dataclass(frozen=True, kw_only=True)
class Change:
    """One share, before and after, over `n` turns. It is `significant` if that is more than chance."""

    before: float
    after: float
    n: int
    significant: bool

    @classmethod
    def between(cls, before: Column, after: Column) -> "Change | None":
        if (paired := compare(before, after)) is None:
            return None
        return cls(before=mean(before) or 0.0, after=mean(after) or 0.0, n=paired.n, significant=paired.significant)


@dataclass(frozen=True)
class Outcome:
    """`figures` holds the measures of each set of turns."""

    figures: Mapping[str, Mapping[str, Change]]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def changes(before: Mapping[str, Column], after: Mapping[str, Column]) -> dict[str, Change]:
    """Each measure's change, and under "all" that of them together. A turn has a score in only one of them."""
    pairs = {name: (before[name], after[name]) for name in sorted(before, reverse=True)}
    pairs["all"] = np.concatenate([*before.values()]), np.concatenate([after[name] for name in before])
    return {name: change for name, pair in pairs.items() if (change := Change.between(*pair))}


def prepare_machine(extra: str) -> str:
    """Checks that an extra is installed, and names the device to train on."""
    if not all(map(find_spec, _PACKAGES[extra])):
        raise MissingExtraError("querylift train" + " --sft" * (extra == "sft"), extra)
    if platform.libc_ver()[0] == "glibc":
        # By default glibc gives every large tensor back to the system, and faults it in again at the next step.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        if not mallopt(_MMAP_THRESHOLD, 2**31 - 1):
            mallopt(_MMAP_THRESHOLD, 2**25)  # The most that older versions accept.

    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
