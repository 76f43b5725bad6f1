from xml.etree import ElementTree

import pytest

from querylift.files.pages import Point, figures, page, scatter, table, tag

MARKUP = '<b id="x">a & b</b>'


def test_text_stays_text_wherever_it_goes():
    plot = scatter([Point(1, 2, "front", MARKUP, MARKUP)], MARKUP, MARKUP)
    html = page(MARKUP, MARKUP, tag("p", title=MARKUP), table([MARKUP], [[MARKUP]]), figures({MARKUP: MARKUP}), plot)
    assert "<b id" not in html
    assert "&lt;b id=&quot;x&quot;&gt;a &amp; b" in html


@pytest.mark.parametrize("values", [[], [0], [0.3, 0.3], [0.71, 0.74], [-5, 3, 12_000]])
def test_every_point_lies_inside_the_plot(values):
    svg = ElementTree.fromstring(scatter([Point(value, value) for value in values], "x", "y"))
    circles = svg.findall("circle")
    assert len(circles) == len(values)
    assert all(0 < float(one.get("cx")) < 720 and 0 < float(one.get("cy")) < 440 for one in circles)


def test_the_front_is_joined_from_left_to_right():
    svg = ElementTree.fromstring(scatter([Point(9, 9, "front"), Point(5, 1), Point(1, 2, "front")], "x", "y"))
    marked = [f"{one.get('cx')},{one.get('cy')}" for one in svg.findall("circle[@class='front']")]
    assert svg.find("polyline").get("points").split() == marked[::-1]
