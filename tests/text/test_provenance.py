import pytest

from querylift.text.provenance import unsupported_content
from querylift.text.sources import find_sources
from querylift.types import Turn

LEAVE = [Turn("user", "正式员工的年假标准是什么？"), Turn("assistant", "每年十五天。")]
SLACK = [Turn("user", "Which chat tools exist?"), Turn("assistant", "Try SLACK Pro, which people pay for.")]


@pytest.mark.parametrize(
    ("history", "query", "candidate", "expected"),
    [
        (LEAVE, "实习生呢", "实习生的年假具体是15天吗", []),
        (LEAVE, "实习生呢", "2024年上海实习生的年假", ["2024年", "上海"]),
        (SLACK, "is it free?", "Is Slack Pro a free or paid tool?", []),
        (SLACK, "is it free?", "Is Slack v2.1 free for students?", ["v2.1", "students"]),
    ],
)
def test_lists_what_nobody_said(history, query, candidate, expected):
    assert unsupported_content(query, candidate, history) == expected


@pytest.mark.parametrize(
    ("history", "query", "rewrite", "expected"),
    [
        (LEAVE, "那实习生呢", "实习生的年假标准是什么？", [("年假标准", 0)]),
        (SLACK, "is it free?", "Is the Slack Pro chat free?", [("Slack Pro", 1), ("chat", 0)]),
        (SLACK, "is it free?", "Is Zoom free?", []),
    ],
)
def test_sources_point_into_the_rewrite_and_the_history(history, query, rewrite, expected):
    sources = find_sources(query, rewrite, history)
    assert [(source.text, source.turn) for source in sources] == expected
    for source in sources:
        assert rewrite[source.start : source.end] == source.text
        assert history[source.turn].content[source.turn_start : source.turn_end].lower() == source.text.lower()
