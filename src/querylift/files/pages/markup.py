"""The page around a report, and the few elements that reports are made of."""

from collections.abc import Container, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

_FORMAT = 1
_NOTHING_RUNS = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Html(str):
    """Markup that is safe to put into a page as it is. Anything else is escaped."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. In an attribute's name, `_` is `-`, and one at the end is dropped: `class_`, `text_anchor`."""
    listed = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(to))}"' for key, to in attributes.items())
    return Html(f"<{name}{listed}>{''.join(map(_markup, children))}</{name}>")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Container[int] = ()) -> Html:
    """A table whose `numeric` columns, counted from 0, are set to the right."""

    def line(cell: str, values: Sequence[object]) -> Html:
        return tag(
            "tr", *(tag(cell, v, class_="number") if at in numeric else tag(cell, v) for at, v in enumerate(values))
        )

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", headers)), body), class_="table")


def figures(values: Mapping[str, object]) -> Html:
    """A row of headline figures, each above its label."""
    return tag("div", *(tag("p", tag("b", value), label) for label, value in values.items()), class_="figures")


def page(title: str, *body: object) -> str:
    """The whole document, with `title` as its heading."""
    style = Html(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta name="querylift-report" content="{_FORMAT}">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_RUNS}">\n'
        f"{tag('title', title)}\n{tag('style', style)}</head>\n"
        f"{tag('body', tag('main', tag('h1', title), *body))}</html>\n"
    )


def _markup(child: object) -> str:
    return child if isinstance(child, Html) else "" if child is None else escape(str(child))
