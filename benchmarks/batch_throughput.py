"""Rows a second and peak memory of `querylift rewrite --input`.

python benchmarks/batch_throughput.py [TURNS.jsonl] [--rows 2000] [--memory-rows 200000] [--ray]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from querylift import handbook


def run(lines: list[str], count: int, *options: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one whole command over `count` rows."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "in.jsonl")
        with source.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in islice(cycle(lines), count))
        command = [sys.executable, "-m", "querylift", "rewrite", "-i", source, "-o", Path(folder, "out"), *options]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"The run with {options} failed.")
        return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", nargs="?", type=Path, default=handbook.TURNS)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--memory-rows", type=int, default=200_000)
    parser.add_argument("--ray", action="store_true")
    arguments = parser.parse_args()
    lines = arguments.turns.read_text(encoding="utf-8").splitlines()

    for options in [("--concurrency", rows) for rows in "1248"] + [("--engine", "ray")] * arguments.ray:
        seconds, megabytes = run(lines, arguments.rows, *options)
        print(f"{' '.join(options)}: {arguments.rows / seconds:.1f} rows/s with start-up, {megabytes:.0f} MB")
    # First turns skip the model, so that a long file takes seconds.
    first_turns = [json.dumps({"query": json.loads(line)["query"]}) for line in lines]
    for count in (arguments.memory_rows // 10, arguments.memory_rows):
        print(f"{count:,} first turns: {run(first_turns, count)[1]:.0f} MB")


if __name__ == "__main__":
    main()
