import pytest

from querylift.text.formatting import format_failure


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        ("…", "is empty"),
        ("```\nIs Slack free?\n```", "has a code fence"),
        ("<query>Is Slack free?</query>", "has a tag"),
        ('{"query": "Is Slack free?"}', "has JSON"),
        ("Standalone question: Is Slack free?", "has a label"),
        ("Sure! Is Slack free?", "has a preamble"),
        ("抱歉，我无法回答", "has a refusal"),
        ("1. Is Slack free?", "has a list marker"),
        ("Is Slack free? Is Slack free?", "has a repeat"),
        ("Is Slack free?\nIs Zoom free?", "has several lines"),
        ("Is Slack free for 1,000,000,000 users?", None),
        ("报错：连接超时怎么办", None),
    ],
)
def test_names_the_wrapping(output, fault):
    assert format_failure(output) == fault


def test_what_the_user_typed_is_no_fault():
    assert format_failure("is <div> valid in React?", "is <div> valid there?") is None
