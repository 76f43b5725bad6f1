"""The funnel, and gain against latency."""

from collections.abc import Iterator

from querylift.evaluate.report import Report
from querylift.files.pages import Html, Point, scatter, tag

_LEVELS = {
    "rules": "no history, or small talk",
    "gate": "judged to stand alone",
    "builtin": "the built-in model wrote, or was unsure",
    "llm": "the LLM had the last word",
    "guard": "rolled back",
}


def funnel_chart(report: Report) -> Iterator[Html]:
    """One chart for each different funnel: expansions of the same resolve share theirs."""
    funnels: dict[tuple[tuple[str, float], ...], list[str]] = {}
    for name, result in report.pipelines.items():
        if result.funnel:
            funnels.setdefault(tuple(result.funnel.items()), []).append(name)
    for funnel, names in funnels.items():
        rows, left = [], 1.0
        for level, share in funnel:
            left = max(0.0, left - share)
            bars = (tag("i", style=f"width:{part:.1%}", class_=kind) for part, kind in ((left, "on"), (share, "here")))
            label = tag("span", tag("b", level), " ", tag("small", _LEVELS[level]))
            rows += [label, tag("div", *bars, class_="bar"), tag("span", f"{share:.1%}", class_="number")]
        key = tag(
            "p", "The dark part is the share of turns that a level settled. The light part went on.", class_="muted"
        )
        yield tag("section", tag("h3", ", ".join(names)), tag("div", *rows, class_="funnel"), key)


def gain_chart(report: Report) -> Html:
    """Gain in retrieval over the raw query or, where nothing was searched, in resolution."""
    gained = next((name for name in (report.goal, "resolution") if report.measures[name].raw is not None), None)
    spots = {"raw": (0.0, 0.0)}
    for name, result in report.pipelines.items():
        latency, measure = result.measures["P95"].mean, result.measures[gained or report.goal]
        if latency is not None and measure.mean is not None and measure.raw is not None:
            spots[name] = latency, (measure.mean - measure.raw) * 100
    if len(spots) == 1:
        return tag("p", "Not measured: it needs timed outputs, and labels to gain on.", class_="muted")

    # Pipelines that land on one spot share a label, which would otherwise be unreadable.
    slowest = max(ms for ms, _ in spots.values()) or 1.0
    neighbours: dict[tuple[int, float], list[str]] = {}
    for name, (ms, gain) in spots.items():
        neighbours.setdefault((round(ms / slowest * 5), round(gain, 1)), []).append(name)
    labels = {names[0]: ", ".join(names) for names in neighbours.values()}
    points = []
    for name, (ms, gain) in spots.items():
        beaten = any(other != (ms, gain) and other[0] <= ms and other[1] >= gain for other in spots.values())
        title = f"{name}: {gain:+.1f} points in {ms:,.1f} ms"
        points.append(Point(ms, gain, "plain" if beaten else "front", title, labels.get(name, "")))
    gains = [gain for _, gain in spots.values()]
    chart = scatter(
        points, "P95 latency (ms)", f"Gain in {gained} (points)", y_range=(min(gains), max(gains) * 1.08 + 1)
    )
    return tag(
        "div", chart, tag("p", "On the orange line, no other pipeline gains as much in less time.", class_="muted")
    )
