"""The public sets that the shipped model learns from, beside its own dialogues. The model card credits them."""

from pathlib import Path

from querylift.files.datasets import read_turns
from querylift.train.dialogues import Example

REWRITES = ("canard-questions/train", "canard/dev", "qrecc/dev", "followup/train")
QUESTIONS = ("nq-open", "webquestions", "drcd")


def read_rewrites(folder: Path) -> list[Example]:
    """Only turns that were changed: these sets leave many a follow-up as it was."""
    examples = []
    for name in REWRITES:
        turns = list(read_turns(folder / "rewrite" / f"{name}.jsonl.gz", unique_ids=False))
        # The one large set is also the least like a help desk, so a third of it is enough.
        for turn in turns[::3] if name.startswith("canard-questions") else turns:
            if turn.history and _letters(turn.query) != _letters(turn.rewrite):
                examples.append(Example(turn.query, turn.history, turn.rewrite))
    return examples


def read_questions(folder: Path) -> list[str]:
    paths = (folder / "standalone" / f"{name}.jsonl.gz" for name in QUESTIONS)
    return [turn.query for path in paths for turn in read_turns(path, unique_ids=False)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
