"""How often the built-in model is right with no LLM, by language and by kind of follow-up.

python benchmarks/resolve_accuracy.py CASES.jsonl [--model DIR] [--standalone QUERIES.jsonl.gz]

The cases are labelled turns with `must_contain` and `must_not_contain`. Unlike `querylift eval`, this also scores the
best reading when the model is unsure of it. Each query of --standalone is asked after one of the cases' histories.
"""

import argparse
from itertools import cycle

from querylift import Rewriter
from querylift.files.datasets import read_turns
from querylift.resolve.builtin import BuiltinModel


def is_right(text, turn):
    has = [part.lower() in text.lower() for part in (*turn.must_contain, *turn.must_not_contain)]
    return all(has[: len(turn.must_contain)]) and not any(has[len(turn.must_contain) :])


def share(marks):
    return f"{sum(marks) / len(marks):.0%} ({sum(marks)}/{len(marks)})" if marks else "-"


def report(name, rows):
    follow_ups = [(turn, text, readings) for turn, text, readings in rows if turn.rewrite != turn.query]
    columns = (
        [text == turn.query for turn, text, _ in rows if turn.rewrite == turn.query and turn.history],
        [text != turn.query and is_right(text, turn) for turn, text, _ in follow_ups],
        [is_right(text, turn) for turn, text, _ in follow_ups if text != turn.query],
        [any(is_right(one.text, turn) for one in readings[:1]) for turn, _, readings in follow_ups],
        [any(is_right(one.text, turn) for one in readings) for turn, _, readings in follow_ups],
    )
    print(f"| {name} | {' | '.join(map(share, columns))} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases")
    parser.add_argument("--model")
    parser.add_argument("--standalone")
    options = parser.parse_args()
    rewriter, model = Rewriter(model=options.model), BuiltinModel(options.model)
    turns = list(read_turns(options.cases))
    rows = [
        (turn, rewriter.rewrite(turn.query, turn.history).text, model.read(turn.query, turn.history).readings())
        for turn in turns
    ]
    print("| Turns | Untouched | Resolved | Right, of those changed | Best reading right | One of four right |")
    report("all", rows)
    for field in ("lang", "kind"):
        for value in sorted({getattr(turn, field) for turn in turns}):
            report(value, [row for row in rows if getattr(row[0], field) == value])
    if options.standalone:
        queries = list(read_turns(options.standalone))
        talks = cycle(turn.history for turn in turns if turn.history and turn.lang == queries[0].lang)
        kept = [rewriter.rewrite(one.query, next(talks)).text == one.query for one in queries]
        print(f"Standalone queries untouched after an unrelated talk: {share(kept)}")


if __name__ == "__main__":
    main()
