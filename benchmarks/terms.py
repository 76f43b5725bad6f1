"""Time term expansion with a large glossary and, given a BEIR folder, measure what a glossary does for search.

python benchmarks/terms.py [--terms 100000] [--beir FOLDER [--glossary finance]]
"""

import argparse
import asyncio
import random
import statistics
import string
import time

from querylift.expand.terms import Terms
from querylift.files.datasets import read_beir
from querylift.files.glossaries import read_glossary
from querylift.search import BM25, Searcher
from querylift.text.glossary import Glossary
from querylift.types import Context, Rewrite, Status

FRAMES = ("What was the {} of {} in Q4 2024?", "去年{}的{}是多少？", "How do I compare {} with {} for a new customer?")


def untouched(query: str) -> Rewrite:
    return Rewrite(query, query, Status.BYPASS_EMPTY_HISTORY)


def random_group(rng: random.Random) -> list[str]:
    def word(letters: str, shortest: int, longest: int) -> str:
        return "".join(rng.choices(letters, k=rng.randint(shortest, longest)))

    phrases = [" ".join(word(string.ascii_lowercase, 3, 9) for _ in range(words)) for words in (2, 3)]
    chinese = "".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(rng.randint(2, 6)))
    return [word(string.ascii_uppercase, 4, 6), *phrases, chinese]


async def measure_speed(terms: int, queries: int) -> None:
    rng = random.Random(0)
    groups = [random_group(rng) for _ in range(terms // 4)]
    started = time.perf_counter()
    step = Terms(glossary=Glossary(groups))
    print(f"{len(step.glossary):,} terms, built in {time.perf_counter() - started:.2f} s")
    times = []
    for _ in range(100 + queries):
        query = untouched(rng.choice(FRAMES).format(*(rng.choice(group) for group in rng.sample(groups, 2))))
        started = time.perf_counter()
        await step.run(query, Context())
        times.append((time.perf_counter() - started) * 1000)
    warm = times[100:]
    cuts = statistics.quantiles(warm, n=100)
    print(f"ms a query with two terms: mean {statistics.mean(warm):.3f}, P50 {cuts[49]:.3f}, P95 {cuts[94]:.3f}")


async def measure_search(folder: str, glossary: str) -> None:
    import ir_measures

    data, searcher = read_beir(folder), Searcher(retriever=BM25(folder))
    judged = {turn.id: {one.id: one.grade for one in turn.judgements} for turn in data.turns}
    raw_hits: set[str] = set()
    for label, step in {"raw": None, "periods": Terms(), glossary: Terms(glossary=read_glossary(glossary))}.items():
        run, hits = {}, set()
        for turn in data.turns:
            rewrite = await step.run(untouched(turn.query), Context()) if step else untouched(turn.query)
            ids = [hit.id for hit in (await searcher.search(rewrite, Context(), 10)).hits]
            run[turn.id] = {id: -float(rank) for rank, id in enumerate(ids)}
            if set(ids[:5]) & set(turn.ground_truth_ids):
                hits.add(turn.id)
        raw_hits = raw_hits if step else hits
        (ndcg,) = ir_measures.calc_aggregate([ir_measures.nDCG @ 10], judged, run).values()
        hit, degraded = len(hits) / len(run), len(raw_hits - hits) / len(run)
        print(f"{label:10} nDCG@10 {ndcg:.3f}  Hit@5 {hit:.3f}  degraded {degraded:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terms", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--beir", help="a BEIR folder, such as FinanceBench's pages")
    parser.add_argument("--glossary", default="finance")
    options = parser.parse_args()
    asyncio.run(measure_speed(options.terms, options.queries))
    if options.beir:
        asyncio.run(measure_search(options.beir, options.glossary))
