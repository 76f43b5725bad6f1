"""The public sets that the shipped model learns from, beside its own dialogues. The model card credits them."""

import gzip
import json
from pathlib import Path

from querylift.text.history import read_history
from querylift.train.dialogues import Example

REWRITES = ("canard-questions/train", "canard/dev", "qrecc/dev", "followup/train")
QUESTIONS = ("nq-open", "webquestions", "drcd")


def read_rows(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_rewrites(folder: Path) -> list[Example]:
    """Only turns that were changed: these sets leave many a follow-up as it was."""
    examples = []
    for name in REWRITES:
        rows = read_rows(folder / "rewrite" / f"{name}.jsonl.gz")
        # The one large set is also the least like a help desk, so a third of it is enough.
        for row in rows[::3] if name.startswith("canard-questions") else rows:
            if row["history"] and _letters(row["query"]) != _letters(row["rewrite"]):
                examples.append(Example(row["query"], read_history(row["history"]), row["rewrite"]))
    return examples


def read_questions(folder: Path) -> list[str]:
    return [row["query"] for name in QUESTIONS for row in read_rows(folder / "standalone" / f"{name}.jsonl.gz")]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
