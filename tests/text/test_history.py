from types import SimpleNamespace

import pytest

from querylift.errors import InputError
from querylift.text.history import check_query, read_history
from querylift.types import Turn


def test_only_real_turns_count():
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "User", "content": [{"type": "text", "text": "年假"}, picture, "几天"]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        SimpleNamespace(type="ai", content="<think>病假？</think>10天"),
        Turn("user", "what is <think>?"),
    ]
    turns = (Turn("user", "年假\n几天"), Turn("assistant", "10天"), Turn("user", "what is <think>?"))
    assert read_history(messages) == turns
    assert read_history(messages, newest=2) == turns[1:]
    assert read_history(messages[:1]) == read_history(None) == ()


@pytest.mark.parametrize("content", ["hmm</think>Ten.", "Ten.<think>cut short", "<THINKING>hmm</THINKING> Ten."])
def test_thinking_goes_even_with_a_tag_missing(content):
    assert read_history([Turn("assistant", content)]) == (Turn("assistant", "Ten."),)


@pytest.mark.parametrize(
    ("messages", "message"),
    [
        ("hello", "must be a list"),
        (["hello"], "message 1 has no role"),
        ([Turn("user", "a"), {"role": "usr", "content": "b"}], "message 2 has the role 'usr'"),
        ([{"role": "user", "text": "a"}], 'no "content"'),
        ([{"role": "user", "content": 5}], "not int"),
        ([Turn("user", "a")] * 2001, "limit is 2,000"),
    ],
)
def test_a_bad_history_names_its_fault(messages, message):
    with pytest.raises(InputError, match=message):
        read_history(messages)


@pytest.mark.parametrize(
    ("query", "message"), [(None, "must be text"), (" ", "empty"), ("a" * 8001, "8,000"), ("\ud83d", "Unicode")]
)
def test_a_bad_query_names_its_fault(query, message):
    with pytest.raises(InputError, match=message):
        check_query(query)
