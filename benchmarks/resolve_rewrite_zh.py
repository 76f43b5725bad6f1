"""Exact match on REWRITE (Su et al. 2019): python benchmarks/resolve_rewrite_zh.py TRAIN.jsonl.gz DEV.jsonl.gz RUN

Trains the shipped model further on the train split, into the folder RUN, and scores its int8 export on the dev split.
It resumes after a kill. REWRITE states no terms, so these weights must not ship.
"""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path

from querylift.files.datasets import read_turns
from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.window import build_window
from querylift.train.export import export, load_folder
from querylift.train.loop import Schedule, fit
from querylift.train.loss import Lesson
from querylift.train.targets import find_programme

# The end of the train split is held back, so that choices are not made on the dev split.
HELD_BACK = 500


@dataclass
class PlainTurns:
    """The turns as they are. Exact match would punish the fillers and negatives that ordinary training adds."""

    turns: list

    def draw(self, splitter, words, seed):
        rng = random.Random(seed)
        while True:
            for turn in rng.sample(self.turns, len(self.turns)):
                window = build_window(splitter, turn.query, turn.history)
                if programme := find_programme(window, turn.rewrite, words):
                    yield Lesson(window, True, programme)


def exact_match(model, turns):
    """The likeliest reading against the label, apart from letter case and spaces."""
    matches = 0
    for turn in turns:
        readings = [reading for reading, _ in model.read(turn.query, turn.history).candidates()]
        text = max(readings, key=lambda reading: reading.probability).text if readings else turn.query
        matches += "".join(text.lower().split()) == "".join(turn.rewrite.lower().split())
    return 100 * matches / len(turns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("run", type=Path)
    parser.add_argument("--steps", type=int, default=1200)
    options = parser.parse_args()
    train, dev = list(read_turns(options.train)), list(read_turns(options.dev))
    course, schedule = PlainTurns(train[:-HELD_BACK]), Schedule(steps=options.steps)
    export(fit(load_folder, course, schedule, options.run / "checkpoint.safetensors", print), options.run / "model")
    model = BuiltinModel(options.run / "model")
    print(f"Exact match on {HELD_BACK} turns held back from training: {exact_match(model, train[-HELD_BACK:]):.1f}")
    print(f"Exact match on the {len(dev)} dev turns: {exact_match(model, dev):.1f}   RUN with BERT: 68.8")


if __name__ == "__main__":
    main()
