"""The follow-up tables as bars, in one SVG file."""

from collections.abc import Iterator

from methods import FOLLOW_UPS
from tables import COLUMNS, TABLES

from querylift.files.pages.markup import Html, tag

_PANELS = (("cases", "resolution"), ("mtrag", "gain"), ("mtrag", "degradation"), ("cases", "P95"))
_COLOURS = {"ours": "#0072b2", "peer": "#e69f00", "baseline": "#e69f00", "control": "#b0b7bf"}
_NAMES_WIDTH, _PANEL_WIDTH, _BAR_WIDTH, _TOP, _ROW = 190, 180, 115, 56, 28


def plot(results: dict[str, dict]) -> str | None:
    """None until a part that it shows has run."""
    if not (panels := [(part, key) for part, key in _PANELS if part in results]):
        return None
    width, height = _NAMES_WIDTH + _PANEL_WIDTH * len(panels), _TOP + _ROW * len(FOLLOW_UPS) + 8
    marks = [tag("rect", width=width, height=height, fill="white")]
    for at, method in enumerate(FOLLOW_UPS.values()):
        marks.append(tag("text", method.label, x=_NAMES_WIDTH - 12, y=_TOP + _ROW * at + 14, text_anchor="end"))
    for at, (part, key) in enumerate(panels):
        marks += _panel(_NAMES_WIDTH + _PANEL_WIDTH * at, part, key, results[part])
    style = {"font_family": "sans-serif", "font_size": 13, "fill": "#1f2328"}
    return tag("svg", *marks, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}", **style) + "\n"


def _panel(left: int, part: str, key: str, result: dict) -> Iterator[Html]:
    column, values = COLUMNS[key], [result["rows"].get(name, {}).get(key) for name in FOLLOW_UPS]
    yield tag("text", f"{column.label} {'↑' if column.kind == 'gain' else '↓'}", x=left, y=22, font_weight="bold")
    yield tag("text", f"{TABLES[part].name}, {result['setup']['turns']} turns", x=left, y=40, fill="#59636e")
    known = [0, *(value for value in values if value is not None)]
    scale = _BAR_WIDTH / (max(known) - min(known) or 1)
    zero = round(left - min(known) * scale, 1)
    yield tag("line", x1=zero, x2=zero, y1=_TOP - 4, y2=_TOP + _ROW * len(values) - 4, stroke="#59636e")
    for at, (method, value) in enumerate(zip(FOLLOW_UPS.values(), values, strict=True)):
        if value is not None:
            top, (start, end) = _TOP + _ROW * at, sorted((zero, round(zero + value * scale, 1)))
            yield tag("rect", x=start, y=top, width=round(end - start, 1), height=19, fill=_COLOURS[method.side])
            yield tag("text", column.show(value), x=end + 5, y=top + 14)
