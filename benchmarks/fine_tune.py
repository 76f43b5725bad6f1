"""Fine-tune the built-in model on a domain that it has not seen, and score it against the shipped one.

python benchmarks/fine_tune.py DATA [CASES.jsonl ...] [--turns 500] [--sample N] [--work runs/fine-tune]

DATA is the public data folder, which holds rewrite/task-camrest (Quan et al. 2019, CC BY 4.0). The model learns from
the first rows of its train file, and is scored on its dev file. Each file of CASES shows what was lost elsewhere.
Other options, such as --steps=100, go to `querylift train`.
"""

import argparse
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from querylift.cli.measuring import show_progress
from querylift.config import Settings
from querylift.evaluate import read_data
from querylift.files.datasets import read_turns
from querylift.files.writing import write_table
from querylift.train.fine_tune import compare_models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument("--turns", type=int, default=500, help="how many rows `querylift train` is given")
    parser.add_argument("--sample", type=int, help="score only this many turns of each file")
    parser.add_argument("--work", type=Path, default=Path("runs/fine-tune"))
    options, for_training = parser.parse_known_args()

    domain, source, model = options.data / "rewrite/task-camrest", options.work / "turns.jsonl", options.work / "model"
    turns = islice(read_turns(domain / "train.jsonl.gz"), options.turns)
    write_table(source, ({"query": turn.query, "history": turn.history, "rewrite": turn.rewrite} for turn in turns))
    command = [sys.executable, "-m", "querylift", "train", source, "-o", model, "--fresh"]
    started = time.monotonic()
    subprocess.run([*command, *for_training], check=True)
    print(f"querylift train took {(time.monotonic() - started) / 60:.1f} minutes")

    files = {"task-camrest dev": domain / "dev.jsonl.gz", **{path.name: path for path in options.cases}}
    sets = {name: read_data(path, sample=options.sample).turns for name, path in files.items()}
    for name, measures in compare_models(model, sets, Settings(), show_progress).items():
        for measure, one in measures.items():
            change = f"{100 * (one.after - one.before):+.1f} points" + ", significant" * one.significant
            print(f"{name}, {measure} over {one.n} turns: shipped {one.before:.1%}, new {one.after:.1%} ({change})")


if __name__ == "__main__":
    main()
