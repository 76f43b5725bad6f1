"""Time `querylift augment` with no LLM on a large test set, and the glossary generator on a huge product.

python benchmarks/augment_speed.py [--questions 10000] [-n 10] [--to jsonl] [--source FOLDER]

With --source, the questions are sampled from the .jsonl.gz files of {"query": ...} in that folder. Without it,
they are put together from the words of the bundled handbook, half in Chinese and half in English.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

from querylift.augment import Augmenter, GlossarySwaps
from querylift.files.tables import read_table, write_table
from querylift.text.glossary import Glossary
from querylift.text.tokens import content_words

FRAMES = {
    False: ("如何申请{}的{}{}？", "{}{}超过30天还能{}吗？", "为什么{}的{}没有{}", "{}和{}有什么区别，{}多久生效？"),
    True: ("How do I change the {} for my {} {}?", "Can I use {} without {} after 30 days of {}?", "{} {} {} policy"),
}


def made_up(count: int, rng: random.Random) -> list[str]:
    passages = (files("querylift.handbook") / "passages.jsonl").read_text(encoding="utf-8")
    words = sorted(word for word in set(content_words(passages)) if word.isalpha() and len(word) > 1)
    pools = {english: [word for word in words if word.isascii() == english] for english in FRAMES}
    return [rng.choice(FRAMES[at % 2 == 0]).format(*rng.sample(pools[at % 2 == 0], 3)) for at in range(count)]


def sampled(folder: Path, count: int, rng: random.Random) -> list[str]:
    queries = [row.text("query") for file in sorted(folder.glob("*.jsonl.gz")) for row in read_table(file)]
    return rng.sample(queries, count)


def time_command(queries: list[str], n: int, suffix: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "questions.csv"), Path(folder, f"variants.{suffix}")
        write_table(
            source, ({"question": query, "reference": "An answer of ordinary length. " * 3} for query in queries)
        )
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "querylift", "augment", source, "-n", str(n), "-o", output], check=True)
        seconds = time.perf_counter() - started
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = used.ru_utime + used.ru_stime
    print(f"{len(queries):,} questions, -n {n}, to {suffix}: {seconds:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB")


def time_glossary() -> None:
    groups = [[f"{term}{other}word" for other in "abcdefg"] for term in "abcdefghijklmnopqrst"]
    augmenter = Augmenter(generators=[GlossarySwaps(glossary=Glossary(groups))], n=50)
    augmenter.augment("aaword")
    started = time.perf_counter()
    kept = augmenter.augment(" ".join(group[0] for group in groups)).kept
    print(f"20 terms of 6 synonyms each: {len(kept)} variants in {(time.perf_counter() - started) * 1000:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("-n", type=int, default=10)
    parser.add_argument("--to", choices=("jsonl", "csv", "xlsx"), default="jsonl")
    parser.add_argument("--source", type=Path)
    options = parser.parse_args()
    rng, count = random.Random(0), options.questions
    time_command(sampled(options.source, count, rng) if options.source else made_up(count, rng), options.n, options.to)
    time_glossary()
