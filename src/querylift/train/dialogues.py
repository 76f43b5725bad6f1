"""Reads training dialogues: a line per turn, `U: query => label` or `A: answer`, and a blank line between them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from querylift.errors import InputError
from querylift.types import Turn

Split = Literal["train", "calibration", "test"]
_STANDS_ALONE = ("=", "~")


@dataclass(frozen=True)
class Example:
    """One labelled turn. `resolved_history` is the history with each follow-up replaced by its rewrite, if known."""

    query: str
    history: tuple[Turn, ...]
    rewrite: str
    resolved_history: tuple[Turn, ...] = ()

    @property
    def dependent(self) -> bool:
        return self.rewrite != self.query

    @property
    def split(self) -> Split:
        """Decided by the conversation's first turn, so it never changes as dialogues are added."""
        bucket = int.from_bytes(hashlib.sha256(self.history[0].content.encode()).digest()[:4]) % 100
        return "test" if bucket < 3 else "calibration" if bucket < 7 else "train"


def read_dialogues(path: Path) -> Iterator[Example]:
    """Every labelled turn of a file, or of the `.txt` files in a folder."""
    for file in sorted(path.glob("*.txt")) if path.is_dir() else [path]:
        history: tuple[Turn, ...] = ()
        resolved: tuple[Turn, ...] = ()
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if not line.strip():
                history = resolved = ()
                continue
            speaker, _, content = line.replace("\\n", "\n").partition(": ")
            if speaker not in ("U", "A"):
                raise InputError(f"{file}, line {number}: a turn starts with 'U: ' or 'A: '.")
            role, rewrite = "user" if speaker == "U" else "assistant", content
            if speaker == "U" and history:
                content, arrow, label = content.rpartition(" => ")
                if not arrow:
                    raise InputError(f"{file}, line {number}: a later user turn ends in ' => ' and its label.")
                rewrite = content if label.strip() in _STANDS_ALONE else label.strip()
                yield Example(content, history, rewrite, resolved)
            history += (Turn(role, content),)
            resolved += (Turn(role, rewrite),)
