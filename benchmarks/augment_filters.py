"""How well each filter of `querylift augment` tells real paraphrases from near misses.

python benchmarks/augment_filters.py FOLDER [--pairs 2000] [--embedder MODEL] [--llm PROVIDER:MODEL [--llm-url URL]]

FOLDER holds .jsonl.gz files of {"a", "b", "same"}. From each, a seeded sample is drawn with as many paraphrases as
near misses, so 0.50 is chance. Each cell has the filter's own accuracy and, where it gives a score, the AUC of that.
"""

import argparse
import gzip
import json
import random
from bisect import bisect_left, bisect_right
from pathlib import Path
from statistics import fmean

from querylift.augment import Candidate, Embedding, Judge, Question, Threshold, Weighted
from querylift.augment.checks import Checks
from querylift.augment.task import Filter, Task
from querylift.augment.wording import front, position
from querylift.llm import connect
from querylift.search import open_embedder
from querylift.waiting import run_sync

Pairs = list[tuple[Question, Candidate]]


def checked_sample(file: Path, count: int) -> tuple[Pairs, Pairs]:
    """Paraphrases and near misses, each with the verdict of the fixed checks."""
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if row["a"].strip() and row["b"].strip()]
    random.Random(0).shuffle(rows)
    same, different = ([row for row in rows if bool(row["same"]) == label][: count // 2] for label in (True, False))
    return list(map(checked, same)), list(map(checked, different))


def checked(row: dict) -> tuple[Question, Candidate]:
    question = Question(row["a"])
    return question, Checks(question, None).apply(Candidate(row["b"]))


def sifted(one: Filter, pairs: Pairs) -> list[Candidate]:
    """What a filter makes of each pair by itself, whatever the checks said."""

    async def sift() -> list[Candidate]:
        return [(await one.sift(Task(a, 0, 120), [b.dropped("")], 1))[0] for a, b in pairs]

    return run_sync(sift())


def auc(same: list[Candidate], different: list[Candidate], score: str) -> float:
    """The chance that a paraphrase outscores a near miss. One with no score counts as 0."""
    theirs = sorted(one.scores.get(score, 0) for one in different)
    ours = (one.scores.get(score, 0) for one in same)
    return fmean((bisect_left(theirs, value) + bisect_right(theirs, value)) / 2 / len(theirs) for value in ours)


def kept_shares(same: list[Candidate], different: list[Candidate]) -> str:
    good, bad = (fmean(not one.reason for one in side) for side in (same, different))
    return f"{(good + 1 - bad) / 2:.2f} (keeps {good:.0%} / {bad:.0%})"


def pareto_accuracy(same: list[Candidate], different: list[Candidate]) -> float:
    """A front needs rivals, so each paraphrase is set against one near miss. Keeping both counts as a half."""
    fronts = ((front(duel), *map(position, duel)) for duel in zip(same, different, strict=False))
    return fmean((1 + (good in best) - (bad in best)) / 2 for best, good, bad in fronts)


def measure(file: Path, count: int, models: dict[str, Filter], model_pairs: int) -> dict[str, str]:
    sides = checked_sample(file, count)
    same, different = ([candidate for _, candidate in side] for side in sides)
    cells = {
        "fixed checks": kept_shares(same, different),
        "weighted": f"AUC {auc(*(sifted(Weighted(), side) for side in sides), 'weighted'):.2f}",
        "pareto": f"{pareto_accuracy(same, different):.2f}",
        "threshold": kept_shares(*(sifted(Threshold(), side) for side in sides)),
    }
    for name, one in models.items():
        results = [sifted(one, side[: model_pairs // 2]) for side in sides]
        cells[name] = f"{kept_shares(*results)}, AUC {auc(*results, name):.2f}"
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=2000, help="from each file")
    parser.add_argument("--model-pairs", type=int, default=200, help="of those, for the embedder and the judge")
    parser.add_argument("--embedder")
    parser.add_argument("--llm")
    parser.add_argument("--llm-url")
    options = parser.parse_args()
    models: dict[str, Filter] = {}
    if options.embedder:
        models["embedding"] = Embedding(embedder=open_embedder(options.embedder))
    if options.llm:
        models["judge"] = Judge(llm=connect(options.llm, options.llm_url))
    files = sorted(options.folder.glob("*.jsonl.gz"))
    columns = [measure(file, options.pairs, models, options.model_pairs) for file in files]
    print("| Filter |", " | ".join(file.name.removesuffix(".jsonl.gz") for file in files), "|")
    print("|---" * (len(files) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
