"""A run as one HTML page."""

from collections.abc import Iterator, Mapping

from querylift.augment.candidates import Augmented, Candidate
from querylift.augment.tally import Tally
from querylift.augment.wording import front, position
from querylift.files.pages import Html, Point, figures, page, scatter, table, tag

_MOST_POINTS = 4000


def report_page(tally: Tally, source: str, settings: Mapping[str, object]) -> str:
    shown = len(tally.sample)
    scope = f"The plot and the list below show the first {shown:,} questions." if shown < tally.questions else ""
    headline = {
        "questions": tally.questions,
        "variants kept": tally.kinds.total(),
        "dropped": tally.reasons.total(),
        "questions with none": len(tally.barren),
    }
    points = [point for result in tally.sample for point in _points(result)][:_MOST_POINTS]
    return page(
        f"Variants of {source}",
        tag("p", ", ".join(f"{name}: {value}" for name, value in settings.items()), class_="muted"),
        figures({label: f"{count:,}" for label, count in headline.items()}),
        tag("h2", "Kept, by kind"),
        table(["Kind", "Variants"], tally.kinds.most_common(), numeric={1}),
        tag("h2", "Dropped, by reason"),
        table(["Reason", "Candidates"], tally.reasons.most_common(), numeric={1}) if tally.reasons else "None.",
        tag("h2", "ROUGE-L against BLEU"),
        tag(
            "p",
            f"Both measure wording, not meaning. At the top left, the words stay and their order changes. {scope}",
        ),
        tag(
            "p",
            tag("span", "● on its question's front ", class_="front"),
            tag("span", "● kept ", class_="plain"),
            tag("span", "● dropped", class_="muted"),
        ),
        scatter(points, "BLEU", "ROUGE-L", x_range=(0, 1), y_range=(0, 1), join_front=shown == 1),
        tag("h2", "Questions"),
        *map(_details, tally.sample),
    )


def _points(result: Augmented) -> Iterator[Point]:
    best = front(result.kept)
    for one in result.kept:
        yield Point(*position(one), "front" if position(one) in best else "plain", f"{one.text} ({one.kind})")
    for one in result.rejected:
        yield Point(*position(one), "muted", f"{one.text} ({one.detail})")


def _details(result: Augmented) -> Html:
    best = front(result.kept)

    def line(one: Candidate) -> list[object]:
        kept = tag("span", "kept, on the front", class_="front") if position(one) in best else "kept"
        outcome = tag("span", f"{one.reason}: {one.detail}", class_="muted") if one.reason else kept
        said = "\n".join([*(f"{turn.role}: {turn.content}" for turn in one.history), one.text])
        return [said, one.kind, f"{one.scores['rouge_l']:.2f}", f"{one.scores['bleu']:.2f}", outcome]

    question = result.question
    return tag(
        "details",
        tag("summary", f"{question.id}. {question.query} ", tag("span", f"{len(result.kept)} kept", class_="muted")),
        *(tag("p", error, class_="bad") for error in result.errors),
        table(
            ["Variant", "Kind", "ROUGE-L", "BLEU", "Outcome"], map(line, result.kept + result.rejected), numeric={2, 3}
        ),
    )
