"""Speed and memory of resolve with the built-in model: python benchmarks/resolve_speed.py CASES.jsonl

The cases are labelled turns with a `query`, a `history` and, for the guard's figure, a `rewrite`.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from itertools import islice

import numpy as np

from querylift import Rewriter, Status, check_rewrite
from querylift.files.datasets import read_turns
from querylift.text.small_talk import is_small_talk

FIRST_RESULT = """
from querylift import Rewriter
Rewriter().rewrite("那外包员工呢？", [{"role": "user", "content": "正式员工的年假标准是什么？"}])
"""


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return (time.perf_counter() - started) * 1000, result


def report(name, samples, target=""):
    if samples:
        figures = "".join(f"{value:10.3f}" for value in np.percentile(samples, [50, 95, 99]))
        print(f"{name:32}{len(samples):6}{figures}   {target}")


def in_one_process(turns, rounds):
    rewriter = Rewriter()
    turns = turns * rounds
    rules = [timed(is_small_talk, turn.query, turn.history)[0] for turn in turns]
    guard = [timed(check_rewrite, turn.query, turn.rewrite, turn.history)[0] for turn in turns if turn.rewrite]
    calls = [timed(rewriter.rewrite, turn.query, turn.history) for turn in turns]
    past_gate = [(ms, result) for ms, result in calls if any(event.step == "builtin" for event in result.trace)]

    print(f"{'ms':32}{'n':>6}{'P50':>10}{'P95':>10}{'P99':>10}   target")
    report("rules", rules, "under 0.1")
    report("guard", guard, "under 5")
    report("whole call", [ms for ms, _ in calls], "P95 100, P99 150")
    at_gate = [ms for ms, one in calls if one.status == Status.BYPASS_CLASSIFIER_INDEPENDENT]
    report("  stopped at the gate", at_gate, f"P95 15; {sum(ms < 15 for ms in at_gate)} took less")
    report("  past the gate", [ms for ms, _ in past_gate])
    report("  rewritten", [ms for ms, one in past_gate if one.status == Status.SUCCESS_REWRITTEN], "P95 60")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\n{'peak memory':32}{peak / 1e6:6.0f} MB   under 400")


def from_cold(starts):
    print(f"\nA new process from start to exit, median of {starts}:")
    for name, arguments, target in (
        ("Python alone", ["-c", "pass"], ""),
        ("import querylift", ["-c", "import querylift"], "under 150"),
        ("querylift --help", ["-m", "querylift", "--help"], "under 400"),
        ("first result", ["-c", FIRST_RESULT], "under 2000"),
    ):
        command = [sys.executable, *arguments]
        samples = [timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)[0] for _ in range(starts)]
        print(f"{name:32}{statistics.median(samples):6.0f} ms   {target}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases")
    parser.add_argument("--limit", type=int, help="read only this many turns")
    parser.add_argument("--rounds", type=int, default=1, help="passes over the turns; later ones may find caches warm")
    parser.add_argument("--starts", type=int, default=5, help="new processes for each start-up figure")
    options = parser.parse_args()
    in_one_process(list(islice(read_turns(options.cases), options.limit)), options.rounds)
    from_cold(options.starts)


if __name__ == "__main__":
    main()
