"""How long after its deadline a call ends, against an LLM server on loopback that hangs or drips bytes.

Each call has a new Rewriter, so it pays for a first connection and no circuit breaker spares it the wait.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from querylift import Rewriter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import DRIP, HANG, FakeServer

HISTORY = [{"role": "user", "content": "What is Harbor Drive?"}, {"role": "assistant", "content": "A storage service."}]
TARGET_MS = 50


def overshoot_ms(fault, deadline_ms, expand):
    settings = {"writer": "llm", "skip_below": 0, "deadline_ms": deadline_ms, "expand": expand}
    with FakeServer(fault) as server, Rewriter(llm="vllm:any", llm_url=server.url, **settings) as rewriter:
        started = time.perf_counter()
        result = rewriter.rewrite("How much does it cost?", None if expand else HISTORY)
        ms = (time.perf_counter() - started) * 1000
        if not (server.requests and any(event.outcome == "late" for event in result.trace)):
            sys.exit(f"The call was not waiting for the server at its deadline. Try a longer one. {result.trace}")
    return ms - deadline_ms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20, help="calls for each row")
    parser.add_argument("--deadline-ms", type=float, default=500)
    options = parser.parse_args()
    print(f"{'ms past the deadline':28}{'median':>8}{'worst':>8}   target: under {TARGET_MS}")
    for step, expand in (("resolve", ""), ("ensemble", "ensemble")):
        for name, fault in (("hangs", HANG), ("drips", DRIP)):
            samples = [overshoot_ms(fault, options.deadline_ms, expand) for _ in range(options.calls)]
            print(f"{f'{step}, server {name}':28}{statistics.median(samples):8.1f}{max(samples):8.1f}")


if __name__ == "__main__":
    main()
