"""A scatter plot as inline SVG, with a front of best trade-offs marked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from querylift.files.pages.markup import Html, tag

_WIDTH, _HEIGHT = 720, 440
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, _WIDTH - 24, 16, _HEIGHT - 52
_RADII = {"muted": 2.5, "plain": 3, "front": 4.5}


@dataclass(frozen=True)
class Point:
    """`title` shows when the pointer is over the point, and `label` is written beside it."""

    x: float
    y: float
    style: Literal["muted", "plain", "front"] = "plain"
    title: str = ""
    label: str = ""


@dataclass(frozen=True)
class _Axis:
    ticks: Sequence[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def scatter(
    points: Sequence[Point],
    x_label: str,
    y_label: str,
    *,
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
    join_front: bool = True,
) -> Html:
    """Axes fit the points unless a range is given. The caller says which points are on the front."""
    x = _Axis(_ticks(x_range or [point.x for point in points]), _LEFT, _RIGHT)
    y = _Axis(_ticks(y_range or [point.y for point in points]), _BOTTOM, _TOP)
    parts = []
    for tick in x.ticks:
        parts.append(tag("line", x1=x.at(tick), x2=x.at(tick), y1=_TOP, y2=_BOTTOM))
        parts.append(tag("text", f"{tick:,g}", x=x.at(tick), y=_BOTTOM + 18, text_anchor="middle"))
    for tick in y.ticks:
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=y.at(tick), y2=y.at(tick)))
        parts.append(tag("text", f"{tick:,g}", x=_LEFT - 8, y=y.at(tick) + 4, text_anchor="end"))
    parts.append(tag("text", x_label, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 10, text_anchor="middle"))
    parts.append(
        tag("text", y_label, transform=f"translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)", text_anchor="middle")
    )
    if join_front:
        front = sorted((point.x, point.y) for point in points if point.style == "front")
        parts.append(tag("polyline", points=" ".join(f"{x.at(one)},{y.at(other)}" for one, other in front)))
    for point in sorted(points, key=lambda point: _RADII[point.style]):
        left, top = x.at(point.x), y.at(point.y)
        parts.append(
            tag("circle", tag("title", point.title), cx=left, cy=top, r=_RADII[point.style], class_=point.style)
        )
        if point.label:
            shift, anchor = (-8, "end") if left > _WIDTH * 0.7 else (8, "start")
            parts.append(tag("text", point.label, x=left + shift, y=top - 6, text_anchor=anchor))
    described = f"{y_label} against {x_label}"
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=described, class_="scatter")


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round steps that cover the values."""
    low, high = min(values, default=0.0), max(values, default=1.0)
    if math.isclose(low, high, abs_tol=1e-6):
        high += abs(high) / 10 or 1
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 6 >= high - low)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return [round(count * step, 10) for count in range(first, last + 1)]
