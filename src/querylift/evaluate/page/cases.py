"""The list of worst cases. Its filters are radio buttons and CSS, so the page needs no script."""

from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from querylift.evaluate.report import Report
from querylift.files.pages import Html, tag
from querylift.text.tokens import fold, tokenize

Case = Mapping[str, Any]
_SHOWN_CHARACTERS = 1000


def case_list(report: Report) -> Html:
    cases = [{**case, "pipeline": name} for name, result in report.pipelines.items() for case in result.worst]
    if not cases:
        return tag("p", "No turn has a fault that this data can show.", class_="muted")
    labels = [_labels(case) for case in cases]
    counts = Counter(label for own in labels for label in own)
    # Classes are numbered, so that nothing from the data reaches the style sheet.
    classes = {label: f"f{number}" for number, label in enumerate(counts)}
    rules = "".join(f"#cases:has(#{name}:checked) .case:not(.{name}){{display:none}}" for name in classes.values())
    filters = []
    for facet in ("fault", "pipeline", "language", "kind"):
        if len(choices := [label for label in counts if label[0] == facet]) > (facet != "fault"):
            buttons = (_button(facet, f"{one[1]} ({counts[one]})", id=classes[one]) for one in choices)
            filters.append(tag("div", tag("span", facet), _button(facet, "all", checked=""), *buttons, class_="filter"))
    cards = (_card(case, " ".join(classes[one] for one in own)) for case, own in zip(cases, labels, strict=True))
    return tag("div", tag("style", Html(rules)), *filters, *cards, id="cases")


def _labels(case: Case) -> list[tuple[str, str]]:
    others = [("pipeline", case["pipeline"]), ("language", case["lang"]), ("kind", case["kind"])]
    return [("fault", fault) for fault in case["faults"]] + [label for label in others if label[1]]


def _button(facet: str, text: str, **attributes: str) -> Html:
    control = Html(tag("input", type="radio", name=facet, **attributes).removesuffix("</input>"))
    return tag("label", control, text)


def _card(case: Case, classes: str) -> Html:
    facts = [case["pipeline"], case["id"], case["kind"], case["status"]]
    if ranks := case.get("ranks"):
        facts.append("rank " + " → ".join(str(rank or "none") for rank in ranks.values()))
    badges = (tag("b", fault, class_="fault") for fault in case["faults"])
    header = tag("header", *badges, tag("span", " · ".join(filter(None, facts)), class_="muted"))
    query, text = case["query"], case["text"]
    lines: list[tuple[str, object]] = [
        (said["role"], tag("span", said["content"], class_="muted")) for said in case["history"]
    ]
    lines.append(("query", tag("span", *_marked(query, text or query, "del"))))
    lines.append(("output", tag("span", *_marked(text, query, "ins")) if text else tag("i", "nothing")))
    if case["rewrite"] and case["rewrite"] != query:
        lines.append(("reference", tag("span", *_marked(case["rewrite"], query, "ins"))))
    lines += [("variant", variant) for variant in case["variants"]] + [("note", note) for note in case["notes"]]
    listed = tag("dl", *(tag(name, part) for line in lines for name, part in zip(("dt", "dd"), line, strict=True)))
    return tag("article", header, listed, class_=f"case {classes}", lang=case["lang"])


def _marked(text: str, other: str, mark: str) -> Iterator[str]:
    """The text, with each run of words that `other` lacks inside a `mark` element."""
    tokens, theirs = (tokenize(one[:_SHOWN_CHARACTERS]) for one in (text, other))
    matcher = SequenceMatcher(None, [fold(one.text) for one in tokens], [fold(one.text) for one in theirs], False)
    done = 0
    for change, first, last, _, _ in matcher.get_opcodes():
        if change != "equal" and first < last:
            start, end = tokens[first].start, tokens[last - 1].end
            yield from (text[done:start], tag(mark, text[start:end]))
            done = end
    yield text[done:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS)
