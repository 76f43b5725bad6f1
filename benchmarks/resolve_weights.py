"""How the readings should be weighted in search.

python benchmarks/resolve_weights.py TURNS.jsonl.gz... [--embedder NAME]

It uses conversations that no retrieval figure is reported on: those in the files, such as QReCC and CAsT 2022, and the
held-out splits of our dialogues. The assistant's answers are the corpus, and a turn must find its own answer.
"""

import argparse
import asyncio
import random
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from querylift import Rewriter
from querylift.evaluate.tuning.remembered import RememberedStore
from querylift.files.corpus import Document
from querylift.files.datasets import read_turns
from querylift.search import BM25, Dense, Searcher
from querylift.train.dialogues import read_dialogues
from querylift.types import KEYWORDS, Context, Rewrite

DIALOGUES = Path(__file__).parents[1] / "training" / "dialogues"
# A shorter answer, such as "Ten days.", does not say what it is about, as a passage would.
SHORTEST_ANSWER, MOST_PASSAGES, MOST_TURNS = 110, 1500, 400
# Each trial changes one thing: the total weight, the power to which the readings' shares are raised, or the keywords.
TRIALS = {
    "shipped": {},
    **{f"total {total}": {"total": total} for total in (0.7, 0.8, 1.0)},
    "equal shares": {"power": 0},
    "the best reading alone": {"power": 50},
    "no keywords": {"keywords": False},
}
SHIPPED_TOTAL = 0.9


def as_search_task(turns, others=()):
    """The corpus, and each turn with the id of its answer."""
    answers = {
        (turn.history[0].content, asked.content): answer.content
        for turn in (*turns, *others)
        for asked, answer in pairwise(turn.history)
        if answer.role == "assistant" and len(answer.content.encode()) >= SHORTEST_ANSWER
    }
    answered = [(turn, answers.get((turn.history[0].content, turn.query))) for turn in turns if turn.history]
    asked = [(turn, answer) for turn, answer in answered if answer][:MOST_TURNS]
    needed = [said.content for turn, _ in asked for said in turn.history if said.role == "assistant"]
    spare = random.Random(0).sample(sorted(answers.values()), min(len(answers), MOST_PASSAGES))
    texts = list(dict.fromkeys([*(answer for _, answer in asked), *needed, *spare]))[:MOST_PASSAGES]
    corpus = [Document(str(number), text) for number, text in enumerate(texts)]
    return corpus, [(turn, str(texts.index(answer))) for turn, answer in asked]


def reweigh(rewrite, total=SHIPPED_TOTAL, power=1, keywords=True):
    readings = [one for one in rewrite.variants if one.step != KEYWORDS]
    scale = sum(one.weight for one in readings) / (sum(one.weight**power for one in readings) or 1)
    variants = [replace(one, weight=one.weight**power * scale) for one in readings]
    variants += [one for one in rewrite.variants if one.step == KEYWORDS and keywords]
    variants = tuple(replace(one, weight=one.weight * total / SHIPPED_TOTAL) for one in variants)
    return replace(rewrite, variants=variants)


async def find_ranks(searcher, rewrites, wanted):
    ranks = []
    for rewrite, id in zip(rewrites, wanted, strict=True):
        found = [hit.id for hit in (await searcher.search(rewrite, Context(), k=10)).hits]
        ranks.append(found.index(id) + 1 if id in found else np.inf)
    return np.array(ranks)


def report(name, store, resolved, wanted):
    searcher = Searcher(retriever=RememberedStore(store))
    untouched = [Rewrite(one.query, one.query, one.status) for one in resolved]
    raw = asyncio.run(find_ranks(searcher, untouched, wanted))
    print(f"\n{name}, {len(wanted)} turns. Raw: MRR@10 {np.mean(1 / raw):.3f}, Hit@5 {np.mean(raw <= 5):.3f}")
    print(f"{'':26}{'MRR@10':>8}{'Hit@5':>8}{'degraded':>10}")
    for trial, changes in TRIALS.items():
        ranks = asyncio.run(find_ranks(searcher, [reweigh(one, **changes) for one in resolved], wanted))
        degraded = np.mean((raw <= 5) & (ranks > 5))
        print(f"{trial:26}{np.mean(1 / ranks):8.3f}{np.mean(ranks <= 5):8.3f}{degraded:10.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--embedder", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    options = parser.parse_args()
    rewriter, dialogues = Rewriter(model=options.model), list(read_dialogues(DIALOGUES))
    tasks = {
        **{str(file): as_search_task(list(read_turns(file, unique_ids=False))) for file in options.files},
        "Our dialogues": as_search_task([one for one in dialogues if one.split != "train"], dialogues),
    }
    for name, (corpus, asked) in tasks.items():
        resolved = [rewriter.rewrite(turn.query, turn.history) for turn, _ in asked]
        wanted = [id for _, id in asked]
        report(f"{name}, BM25", BM25(corpus), resolved, wanted)
        report(f"{name}, dense", Dense(corpus, options.embedder), resolved, wanted)


if __name__ == "__main__":
    main()
