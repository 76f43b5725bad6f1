"""How often the guard is right: on labelled cases, on the rewrites in dialogues, and on spoiled copies of those.

python benchmarks/guard_accuracy.py CASES.jsonl training/dialogues [--size N] [--show]
"""

import argparse
import json
import random
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from querylift.resolve.guard import check_rewrite
from querylift.text.language import language
from querylift.train.dialogues import Example, read_dialogues


class Case(NamedTuple):
    kind: str
    query: str
    candidate: str
    history: list
    accept: bool


def read_cases(path: Path) -> Iterator[Case]:
    """Rows of {query, candidate, history, accept}."""
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        yield Case("cases", row["query"], row["candidate"], row["history"], row["accept"])


def spoil(example: Example) -> Iterator[tuple[str, str]]:
    """Wrong candidates made by rule from a right one, each with its kind."""
    query, rewrite = example.query, example.rewrite
    chinese = language(rewrite) == "zh"
    yield "invented name", f"鸿鹄集团{rewrite}" if chinese else f"{rewrite.rstrip('?.')} at Zorblatt"
    yield "invented condition", f"闰年{rewrite}" if chinese else f"{rewrite.rstrip('?.')} for beekeepers"
    yield "question repeated", next(turn.content for turn in reversed(example.resolved_history) if turn.role == "user")
    yield "last reply copied", example.history[-1].content
    if (number := re.search(r"\d+", query)) and number[0] in rewrite:
        yield "changed number", rewrite.replace(number[0], str(int(number[0]) + 7))
        yield "lost number", rewrite.replace(number[0], "")
    negation = re.search(r"(?<![能可是要会有行])[不没未](?=\w\w)| not\b|n't\b", query)
    if negation and negation[0] in rewrite:
        yield "lost negation", rewrite.replace(negation[0], "")


def dialogue_cases(folder: Path, size: int | None) -> Iterator[Case]:
    examples = [example for example in read_dialogues(folder) if example.dependent]
    random.Random(0).shuffle(examples)
    for example in examples[:size]:
        history = list(example.history)
        yield Case("labelled rewrites", example.query, example.rewrite, history, True)
        for kind, candidate in spoil(example):
            if candidate != example.rewrite:
                yield Case(f"spoiled: {kind}", example.query, candidate, history, False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, help="JSONL rows of {query, candidate, history, accept}")
    parser.add_argument("dialogues", type=Path, help="a folder of labelled dialogues")
    parser.add_argument("--size", type=int, help="use a seeded sample of this many rewrites")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    arguments = parser.parse_args()

    check_rewrite("它呢", "年假 days 呢")  # Loads the dictionary and the word lists.
    right, ms = defaultdict(list), defaultdict(list)
    for case in (*read_cases(arguments.cases), *dialogue_cases(arguments.dialogues, arguments.size)):
        start = time.perf_counter()
        verdict = check_rewrite(case.query, case.candidate, case.history)
        ms[case.kind].append(1000 * (time.perf_counter() - start))
        right[case.kind].append(verdict.ok == case.accept)
        if arguments.show and verdict.ok != case.accept:
            print(f"{case.kind}: {case.query} => {case.candidate} ({verdict.reason or 'accepted'})")

    print(f"{'':30}{'rows':>7}{'right':>8}{'median ms':>11}")
    for kind, marks in sorted(right.items()):
        print(f"{kind:30}{len(marks):>7,}{statistics.mean(marks):>8.1%}{statistics.median(ms[kind]):>11.2f}")


if __name__ == "__main__":
    main()
