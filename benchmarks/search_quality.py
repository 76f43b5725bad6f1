"""Retrieval quality of the default BM25, alone and with stored HyDE passages, scored by ir-measures.

    python benchmarks/search_quality.py DATA [SET ...]

DATA holds BEIR folders under retrieval/, and QueryGym's passages under llm_outputs/scifact/.
"""

import argparse
import asyncio
import json
from pathlib import Path

import ir_measures
from ir_measures import Success, nDCG

from querylift.expand import HyDE
from querylift.files.datasets import read_beir
from querylift.llm import connect
from querylift.search import Searcher
from querylift.types import Context, Rewrite, Status

SETS = ("scifact", "mtrag-pool", "cast2021-pool", "cmrc2018", "financebench-pages")
PASSAGES = "llm_outputs/scifact/query2doc-zs.gpt-4.1.jsonl"


def replayed_hyde(file):
    """The real step, over an LLM that answers with the stored passage of the question in its prompt."""
    rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    passages = {row["query"].strip(): row["generated"] for row in rows}

    def reply(messages):
        return passages[max((query for query in passages if query in messages[-1]["content"]), key=len)]

    return HyDE(llm=connect(reply))


async def measure(searcher, turns, step=None):
    """nDCG@10, and the ids of the turns with a hit in the top five."""
    run = {}
    for turn in turns:
        rewrite = Rewrite(turn.query, turn.query, Status.BYPASS_EMPTY_HISTORY)
        results = await searcher.search(await step.run(rewrite, Context()) if step else rewrite, Context(), k=10)
        run[turn.id] = {hit.id: -float(rank) for rank, hit in enumerate(results.hits)}
    qrels = {turn.id: {one.id: one.grade for one in turn.judgements} for turn in turns}
    scores = list(ir_measures.iter_calc([nDCG @ 10, Success @ 5], qrels, run))
    found = {score.query_id for score in scores if score.measure == Success @ 5 and score.value}
    return sum(score.value for score in scores if score.measure == nDCG @ 10) / len(turns), found


async def main(data, names):
    print(f"{'set':<20}{'search':<8}{'queries':>8}{'nDCG@10':>9}{'Hit@5':>7}{'degraded':>10}")
    for name in names:
        beir = read_beir(data / "retrieval" / name)
        # Of a conversational set, only the turns that have a history.
        turns = [turn for turn in beir.turns if turn.history] or beir.turns
        searcher = Searcher(retriever=beir.corpus)
        runs = {"raw": await measure(searcher, turns)}
        if name == "scifact":
            runs["hyde"] = await measure(searcher, turns, replayed_hyde(data / PASSAGES))
        for label, (ndcg, found) in runs.items():
            degraded = len(runs["raw"][1] - found) / len(turns)
            print(f"{name:<20}{label:<8}{len(turns):>8}{ndcg:>9.4f}{len(found) / len(turns):>7.3f}{degraded:>10.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments = parser.parse_args()
    asyncio.run(main(arguments.data, arguments.sets))
