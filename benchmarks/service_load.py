"""Latency, capacity, overload and memory of the service: python benchmarks/service_load.py CASES.jsonl

Starts `querylift serve` on loopback with the built-in model and no cache. The cases are turns with a `query` and a
`history`. The clients share the machine with the service, so they speak bare HTTP to cost it little. Needs psutil.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from querylift.files.datasets import read_turns

# Of every 20 requests in the memory run. All of them on the model would take half an hour.
MEMORY_MIX = ["follow-up"] + ["first turn"] * 14 + ["small talk"] * 4 + ["bad request"]


class Answer(NamedTuple):
    code: int
    ms: float
    fell_back: bool
    retry_after: bool


class Service:
    def __init__(self, process, port):
        self.process, self.port, self._idle = psutil.Process(process.pid), port, []

    def megabytes(self):
        return sum(one.memory_info().rss for one in [self.process, *self.process.children()]) / 2**20

    async def post(self, turn, due=None):
        """`due` is when the request should have left, so that a client that lags does not hide the wait."""
        started, body = due or time.perf_counter(), json.dumps(turn, ensure_ascii=False).encode()
        try:
            reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self.port)
            start = b"POST /v1/rewrite HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (start, len(body), body))
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        except (OSError, EOFError):
            return Answer(0, (time.perf_counter() - started) * 1000, False, False)
        self._idle.append((reader, writer))
        fell_back = b'"FALLBACK_TIMEOUT"' in reply or b'"FALLBACK_MODEL_ERROR"' in reply
        return Answer(int(head[9:12]), (time.perf_counter() - started) * 1000, fell_back, b"retry-after:" in head)

    def hang_up(self):
        while self._idle:
            self._idle.pop()[1].close()


@contextmanager
def serving(workers):
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "querylift.toml"), Path(folder, "serve.log")
        config.write_text("cache = false")
        command = [sys.executable, "-m", "querylift", "serve", "--port", "0", "-c", config, "--workers", str(workers)]
        with log.open("wb") as output, subprocess.Popen(command, stderr=output) as process:
            try:
                while not (ready := re.search(r"ready at \S+:(\d+)\n", log.read_text())):
                    if process.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.1)
                yield Service(process, int(ready[1]))
            finally:
                process.terminate()


async def with_clients(service, turns, clients):
    """Each client sends its next request when it has its answer. Returns the answers, and how many came a second."""
    turns, answers, started = iter(turns), [], time.perf_counter()

    async def client():
        for turn in turns:
            answers.append(await service.post(turn))

    await asyncio.gather(*(client() for _ in range(clients)))
    service.hang_up()
    return answers, len(answers) / (time.perf_counter() - started)


async def at_rate(service, turns, rate, seconds):
    """Requests leave on a schedule, whatever becomes of the others. Returns the answers, and the peak of memory."""
    calls, peak, started = [], 0.0, time.perf_counter()
    for number, turn in enumerate(islice(cycle(turns), int(rate * seconds))):
        due = started + number / rate
        await asyncio.sleep(due - time.perf_counter())
        calls.append(asyncio.create_task(service.post(turn, due)))
        if number % max(1, int(rate / 4)) == 0:
            peak = max(peak, service.megabytes())
    answers = await asyncio.gather(*calls)
    service.hang_up()
    return answers, max(peak, service.megabytes())


def report(name, answers, note=""):
    figures = np.percentile([answer.ms for answer in answers], [50, 95, 99]) if answers else [np.nan] * 3
    outcomes = Counter("fell back" if answer.fell_back else answer.code or "lost" for answer in answers)
    print(f"{name:28}{''.join(f'{value:9.1f}' for value in figures)}   {dict(outcomes)}  {note}", flush=True)


def mixed(turns):
    """No two are alike, so that anything which remembers requests would grow."""
    follow_ups, others = cycle(turns), cycle(turns)
    for number, kind in zip(count(), cycle(MEMORY_MIX)):
        turn = next(follow_ups if kind == "follow-up" else others)
        query, history = f"{turn['query']} {number}", [{"role": "user", "content": f"No. {number}"}, *turn["history"]]
        yield {
            "follow-up": {"query": turn["query"], "history": history},
            "first turn": {"query": query},
            "small talk": {"query": "thanks", "history": history},
            "bad request": {"query": query, "history": query},
        }[kind]


async def measure(service, turns, options):
    await with_clients(service, turns[:20], 2)
    print(f"{'ms':28}{'P50':>9}{'P95':>9}{'P99':>9}   answers")
    answers, _ = await with_clients(service, turns * options.rounds, 2)
    report("two clients", answers, "target: P95 100, P99 150")
    answers, _ = await at_rate(service, turns, 40, options.seconds)
    report("40 a second", answers, "target: all 200, and no growing wait")
    answers, capacity = await with_clients(service, turns * options.rounds, 8)
    report("eight clients", answers, f"capacity: {capacity:.1f} a second; target: 40")

    answers, peak = await at_rate(service, turns, 10 * capacity, options.seconds)
    shed = [answer for answer in answers if answer.code == 503]
    report(
        "ten times capacity: served", [one for one in answers if one.code != 503], f"peak {peak:.0f} MB; target: 1024"
    )
    report("ten times capacity: shed", shed, f"{sum(answer.retry_after for answer in shed)} with Retry-After")
    answers, _ = await with_clients(service, turns, 2)
    report("two clients, just after", answers, "target: as before")

    print(f"\nMemory, with {dict(Counter(MEMORY_MIX))} in every {len(MEMORY_MIX)} requests")
    requests, step = mixed(turns), max(1, options.requests // 10)
    for done in range(step, options.requests + 1, step):
        answers, _ = await with_clients(service, islice(requests, step), 4)
        report(f"after {done:,}: {service.megabytes():.1f} MB", answers)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases")
    parser.add_argument("--limit", type=int, help="use only the first N cases")
    parser.add_argument("--rounds", type=int, default=3, help="passes over the cases, for latency and capacity")
    parser.add_argument("--seconds", type=float, default=30, help="of the steady load, and of the overload")
    parser.add_argument("--requests", type=int, default=100_000, help="of the memory run")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    cases = islice(read_turns(options.cases), options.limit)
    turns = [{"query": case.query, "history": [asdict(turn) for turn in case.history]} for case in cases]
    with serving(options.workers) as service:
        asyncio.run(measure(service, turns, options))


if __name__ == "__main__":
    main()
