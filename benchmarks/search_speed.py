"""Whether retrievals overlap, and what indexing costs.

    python benchmarks/search_speed.py [--passages 100000 1000000] [--language en zh]

Passages are 100 words (in Chinese, 200 characters) drawn by Zipf's law from 200,000 made-up words. Each size is indexed
in a process of its own, from a JSONL file, through the path that `--corpus` takes.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from querylift.search import BM25, Searcher
from querylift.types import Context, Rewrite, Status, Variant

VOCABULARY = 200_000
WORDS = 100


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def overlap():
    def blocking(query):
        time.sleep(0.2)
        return [f"{query}-{rank}" for rank in range(50)]

    async def waiting(query):
        await asyncio.sleep(0.2)
        return [f"{query}-{rank}" for rank in range(50)]

    rewrite = Rewrite("q", "q", Status.BYPASS_EMPTY_HISTORY, tuple(Variant(f"v{n}") for n in range(5)))
    for name, store in (("sync", blocking), ("async", waiting)):
        searcher = Searcher(retriever=store)
        times = [timed(asyncio.run, searcher.search(rewrite, Context()))[1] * 1000 for _ in range(5)]
        print(f"six {name} retrievals of 200 ms: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def write_corpus(file, passages, language):
    """Returns queries: the first words of some of the passages."""
    random = np.random.default_rng(0)
    if language == "zh":
        spelt, space = 0x4E00 + random.integers(3500, size=(VOCABULARY, 2)), ""
    else:
        spelt, space = ord("a") + random.integers(26, size=(VOCABULARY, 6)), " "
    words = np.array(["".join(map(chr, word)) for word in spelt.tolist()], dtype=object)
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    queries = []
    with file.open("w", encoding="utf-8") as stream:
        for id in range(passages):
            drawn = words[shares.searchsorted(random.random(WORDS) * shares[-1])]
            stream.write(json.dumps({"id": id, "text": space.join(drawn)}, ensure_ascii=False) + "\n")
            if id < 100:
                queries.append(space.join(drawn[:8]))
    return queries


def index(file, queries):
    _, built = timed(BM25, file)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    store, reopened = timed(BM25, file)
    query = statistics.median(timed(store.search, query, 50)[1] for query in queries) * 1000
    return f"indexed in {built:.1f} s and {peak:,.0f} MB; reopened in {reopened:.2f} s; median query {query:.1f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--passages", type=int, nargs="+", default=[100_000])
    parser.add_argument("--language", choices=["en", "zh"], nargs="+", default=["en", "zh"])
    arguments = parser.parse_args()
    overlap()
    for language in arguments.language:
        for passages in arguments.passages:
            with tempfile.TemporaryDirectory() as folder:
                os.environ["QUERYLIFT_CACHE_DIR"] = folder
                file = Path(folder, "corpus.jsonl")
                queries = write_corpus(file, passages, language)
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    print(f"{passages:,} {language} passages: {process.submit(index, file, queries).result()}")


if __name__ == "__main__":
    main()
