"""Time `querylift eval` on stored outputs, in a process of its own, and measure its peak memory.

python benchmarks/eval_speed.py [--rows 100000] [--hits]

The turns are the handbook's, each made distinct, in both languages. Of the outputs, six in ten are right, two leave
the query as it is, one invents words and one has a preamble. With --hits, each also has ten stored hits to score.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from querylift import handbook
from querylift.files.writing import json_line

INVENTIONS = {"en": " for the Lisbon office in 2031", "zh": "，包括里斯本分公司2031年的规定"}
PREAMBLES = {"en": "Rewritten question: ", "zh": "改写后："}


def write_rows(folder: Path, rows: int, *, hits: bool) -> None:
    seeds, rng = (
        [json.loads(line) for line in handbook.TURNS.read_text(encoding="utf-8").splitlines()],
        random.Random(0),
    )
    with (
        (folder / "turns.jsonl").open("w", encoding="utf-8") as turns,
        (folder / "outputs.jsonl").open("w", encoding="utf-8") as outputs,
    ):
        for number in range(rows):
            seed = seeds[number % len(seeds)]
            # A different ticket in every turn, so that no cache of tokens or scores can flatter the figure.
            query, rewrite = (f"T{number} {seed[name]}" for name in ("query", "rewrite"))
            wrong = [query, query, rewrite + INVENTIONS[seed["lang"]], PREAMBLES[seed["lang"]] + rewrite]
            output = {"id": number, "text": rng.choice([rewrite] * 6 + wrong), "ms": rng.uniform(5, 40)}
            if hits:
                output["hits"] = rng.sample([*seed["ground_truth_ids"], *(f"other-{n}" for n in range(14))], 10)
            print(json_line(seed | {"id": number, "query": query, "rewrite": rewrite}), file=turns)
            print(json_line(output), file=outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--hits", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder), options.rows, hits=options.hits)
        command = ["eval", "turns.jsonl", "--outputs", "outputs.jsonl", "--json", "--report", "report.html"]
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "querylift", *command], cwd=folder, stdout=subprocess.PIPE, check=True
        )
        seconds = time.perf_counter() - started
    usage, report = resource.getrusage(resource.RUSAGE_CHILDREN), json.loads(done.stdout)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{report['data']['turns']:,} outputs: {seconds:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB")
    print("The target for 100,000 is under 60 s and 1 GB.")
    print({name: round(report["measures"][name]["mean"], 3) for name in ("resolution", "over_rewriting", "BLEU")})


if __name__ == "__main__":
    main()
