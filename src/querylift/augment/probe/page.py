"""A report as one HTML page that needs no other file."""

from collections.abc import Iterator

from querylift.augment.probe.report import TALLY_HEADERS, Report, percent
from querylift.augment.probe.results import Attempt, Probed
from querylift.files.pages import Html, figures, page, table, tag
from querylift.text.messages import clipped

_WORST_SHOWN = 20
_EXCERPT = 300
_COLOURS = {"right": "good", "wrong": "bad"}


def html_page(report: Report) -> str:
    total = report.total
    headline = {
        "break rate": percent(total.break_rate),
        "variants broke": f"{total.broke:,} of {total.held + total.broke:,}",
        "originals right": f"{report.originals['right']:,} of {len(report.questions):,}",
        "errors": total.errors + report.originals["error"],
        "time-outs": total.timeouts + report.originals["timeout"],
    }
    checks = ", ".join(f"{name} ({count:,})" for name, count in report.checks.items()) or "nothing"
    colour = "bad" if not report.passed else "muted" if report.pass_mark is None else "good"
    return page(
        f"Probe of {report.target}",
        tag("p", tag("b", report.conclusion), class_=colour),
        figures(headline),
        tag(
            "p",
            "The break rate is how often a variant is wrong where its original is right. Errors and time-outs are "
            f"left out of it, and count against the pass rate. Questions were checked by: {checks}.",
            class_="muted",
        ),
        tag("h2", "By kind of variant"),
        table(TALLY_HEADERS, report.tally_rows(), numeric=range(1, len(TALLY_HEADERS))),
        *_findings(report),
        tag("h2", "Every question"),
        *map(_question, sorted(report.questions, key=lambda one: -len(one.broken))),
    )


def _findings(report: Report) -> Iterator[Html]:
    if report.regressions:
        yield tag("h2", "Right in the baseline, and not now")
        yield table(("id", "wording", "why"), [(one.case.id, _exchange(a), a.reason) for one, a in report.regressions])
    if worst := report.worst(_WORST_SHOWN):
        yield tag("h2", "Worst examples")
        yield tag("p", "The smallest changes of wording that broke a right answer.", class_="muted")
        rows = [(v.wording.kind, _exchange(one.original), _exchange(v), v.reason) for one, v in worst]
        yield table(("kind", "original", "variant", "why"), rows)
    if wrong := [one for one in report.questions if one.original.outcome == "wrong"]:
        yield tag("h2", "Originals that were answered wrongly")
        yield table(("id", "question", "why"), [(w.case.id, _exchange(w.original), w.original.reason) for w in wrong])
    if report.troubles:
        yield tag("h2", "No verdict")
        causes = [(count, *trouble) for trouble, count in report.troubles.most_common(_WORST_SHOWN)]
        yield table(("wordings", "outcome", "why"), causes, numeric={0})


def _question(one: Probed) -> Html:
    case = one.case
    expected = {"ids": ", ".join(case.ids), "keywords": ", ".join(case.keywords), "reference": case.reference}
    rows = [
        (a.wording.kind, _asked(a), tag("span", a.outcome, class_=_COLOURS.get(a.outcome, "front")), a.reply, a.reason)
        for a in (one.original, *one.variants)
    ]
    right = one.original.outcome == "right"
    state = f"{len(one.broken)} of {len(one.variants)} broke" if right else f"original: {one.original.outcome}"
    colour = "muted" if right and not one.broken else "bad"
    return tag(
        "details",
        tag("summary", f"{case.id}. {case.query}  ", tag("span", state, class_=colour)),
        *(tag("p", f"{name}: {value}", class_="muted") for name, value in expected.items() if value),
        table(("kind", "wording", "outcome", "reply", "why"), rows),
    )


def _asked(attempt: Attempt) -> Html:
    turns = (tag("div", f"{turn.role}: {turn.content}", class_="muted") for turn in attempt.wording.history)
    return tag("div", *turns, attempt.wording.query)


def _exchange(attempt: Attempt) -> Html:
    reply = clipped(attempt.reply, _EXCERPT)
    return tag("div", _asked(attempt), tag("div", f"→ {reply}", class_="muted"))
