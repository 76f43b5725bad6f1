"""The three targets, each held against the rival that makes it hardest."""

from collections.abc import Iterator

from methods import FOLLOW_UPS
from tables import TABLES

LEAST_SPEED_UP = 50
_PEERS = ("langchain", "llama-index")


def targets(results: dict[str, dict]) -> Iterator[list[str]]:
    """The target, what was measured, and the verdict. A target is measured only once every rival has run."""
    for part in ("cases", "mtrag"):
        target = f"On {TABLES[part].name}, the built-in path is {LEAST_SPEED_UP} times as fast as any LLM peer at P95"
        yield [target, *_judged(_speed, results.get(part), "builtin", _PEERS, "P95")]
    for name in ("llm", "both"):
        target = f"On CASES, {FOLLOW_UPS[name].label}: at most half the peers' calls, and no lower resolution"
        yield [target, *_judged(_calls, results.get("cases"), name, _PEERS, "resolution")]
    for name in ("builtin", "llm", "both"):
        target = f"On MTRAG, {FOLLOW_UPS[name].label}: lower degradation than any rival that changes the query"
        yield [target, *_judged(_harm, results.get("mtrag"), name, ("joined", *_PEERS), "degradation")]


def _judged(judge, result: dict | None, ours: str, rivals: tuple[str, ...], figure: str) -> tuple[str, str]:
    rows = [(result["rows"] if result else {}).get(name, {}) for name in (ours, *rivals)]
    if any(row.get(figure) is None for row in rows):
        return "", "not measured"
    measured, met = judge(*rows)
    return measured, "met" if met else "**missed**"


def _speed(ours: dict, *peers: dict) -> tuple[str, bool]:
    times = min(peer["P95"] for peer in peers) / ours["P95"]
    return f"{times:,.1f} times", times >= LEAST_SPEED_UP


def _calls(ours: dict, *peers: dict) -> tuple[str, bool]:
    calls, resolution = min(peer["calls"] for peer in peers), max(peer["resolution"] for peer in peers)
    measured = f"{ours['calls']} calls against {calls}; {ours['resolution']:.1%} against {resolution:.1%}"
    return measured, 2 * ours["calls"] <= calls and ours["resolution"] >= resolution


def _harm(ours: dict, *rivals: dict) -> tuple[str, bool]:
    least = min(rival["degradation"] for rival in rivals)
    return f"{ours['degradation']:.1%} against {least:.1%}", ours["degradation"] < least
