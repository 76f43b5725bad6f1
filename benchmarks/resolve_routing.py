"""Accuracy against the share of turns that `auto` sends to an LLM: python benchmarks/resolve_routing.py [--plot FILE]

It moves `sure_above` over the test split of our dialogues. No LLM runs: the plot takes every turn that is sent as
right, so it shows how well the model knows its own mistakes, and is a ceiling for a real LLM.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from querylift import Rewriter, Status
from querylift.evaluate.tuning.remembered import RememberedModel
from querylift.resolve.builtin import BuiltinModel
from querylift.train.dialogues import read_dialogues
from querylift.train.grading import grade

DIALOGUES = Path(__file__).parents[1] / "training" / "dialogues"
MARKS = [step / 10 for step in range(11)]


class Outcomes(NamedTuple):
    """One value for each turn."""

    follow_up: np.ndarray
    changed: np.ndarray
    sent: np.ndarray
    grade: np.ndarray

    @property
    def right(self):
        return np.where(self.follow_up, self.changed & (self.grade > 0), ~self.changed)


def run(model, turns, sure_above):
    rows = []
    with Rewriter(model=model, sure_above=sure_above) as rewriter:
        for turn in turns:
            result = rewriter.rewrite(turn.query, turn.history)
            changed = result.status == Status.SUCCESS_REWRITTEN
            sent = not changed and not result.status.startswith("BYPASS")
            rows.append((turn.dependent, changed, sent, grade(result.text, turn.rewrite)))
    return Outcomes(*map(np.array, zip(*rows, strict=True)))


def plot(sweep, default, file):
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator, PercentFormatter

    points = {mark: (one.sent.mean(), (one.sent | one.right).mean()) for mark, one in sweep.items()}
    shares, accuracies = zip(*points.values(), strict=True)
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(shares, accuracies, marker="o", label="by the model's confidence")
    axes.plot([shares[0], 1], [accuracies[0], 1], linestyle="--", color="grey", label="at random")
    axes.annotate(f"default ({default})", points[default], xytext=(-78, 6), textcoords="offset points")
    axes.set(xlabel="Turns sent to the LLM", ylabel="Turns right, if the LLM always is", xlim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MultipleLocator(0.05))
    axes.legend(title="Turns chosen", loc="lower right")
    figure.savefig(file, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--plot", help="an image to write; it needs matplotlib")
    options = parser.parse_args()
    model = RememberedModel(BuiltinModel(options.model))
    turns = [turn for turn in read_dialogues(DIALOGUES) if turn.split == "test"]
    sweep = {mark: run(model, turns, mark) for mark in sorted({*MARKS, model.sure_above})}
    print(f"{len(turns)} turns, of which {sum(turn.dependent for turn in turns)} are follow-ups.")
    print(
        "| sure_above | Follow-ups changed | Exact | Near | Standalone, untouched | Turns sent | Right, of the rest |"
    )
    for mark, one in sweep.items():
        grades = one.grade[one.follow_up & one.changed]
        columns = (one.changed[one.follow_up], grades == 1, grades > 0, ~one.changed[~one.follow_up], one.sent)
        shares = (f"{column.mean():.1%}" if len(column) else "-" for column in (*columns, one.right[~one.sent]))
        print(f"| {mark} | {' | '.join(shares)} |")
    if options.plot:
        plot(sweep, model.sure_above, options.plot)


if __name__ == "__main__":
    main()
