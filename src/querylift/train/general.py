"""A sample of the shipped model's own dialogues, which fine-tuning mixes in so that the model does not forget."""

from pathlib import Path

from querylift.files.datasets import LabelledTurn, read_turns

SAMPLE = Path(__file__).with_name("general.jsonl.gz")


def read_general() -> dict[str, list[LabelledTurn]]:
    """The turns for each part: "train", "calibration", and "check", which shows whether anything was forgotten."""
    parts: dict[str, list[LabelledTurn]] = {}
    for turn in read_turns(SAMPLE):
        parts.setdefault(turn.extra["part"], []).append(turn)
    return parts
