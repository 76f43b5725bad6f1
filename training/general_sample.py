"""Writes the sample of the dialogues that ships with `querylift train`. Run it after the dialogues change."""

import random
from collections.abc import Iterator
from pathlib import Path

from querylift.files.writing import write_table
from querylift.train.dialogues import Example, read_dialogues
from querylift.train.general import SAMPLE

# Each part's split and size. The test split never ships.
PARTS = {"train": ("train", 3000), "calibration": ("calibration", 160), "check": ("calibration", 200)}


def sample_rows() -> Iterator[dict]:
    conversations: dict[str, list[Example]] = {}
    for example in read_dialogues(Path(__file__).with_name("dialogues")):
        conversations.setdefault(example.history[0].content, []).append(example)
    unused = random.Random(0).sample(list(conversations.values()), len(conversations))
    for part, (split, size) in PARTS.items():
        taken: list[Example] = []
        while len(taken) < size:
            taken += unused.pop(next(at for at, turns in enumerate(unused) if turns[0].split == split))
        yield from ({"part": part, "history": one.history, "query": one.query, "rewrite": one.rewrite} for one in taken)


if __name__ == "__main__":
    print(f"wrote {write_table(SAMPLE, sample_rows())} turns to {SAMPLE}")
