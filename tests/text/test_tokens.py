import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.text.language import language
from querylift.text.tokens import content_words, plain, tokenize


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("年假嗎ＡİßC+'3.5, "))
def test_offsets_hold(text):
    assert len(plain(text)) == len(text)
    assert all(text[token.start : token.end] == token.text for token in tokenize(text))


def test_content_words_are_folded_and_leave_out_the_grammar():
    assert content_words("What is Slack's C++ SDK for 3.5?") == ["slack", "c++", "sdk", "3.5"]
    assert content_words("那ＶＰＮ的密码呢") == ["vpn", "密码"]


@pytest.mark.parametrize(
    ("text", "expected"), [("free cash flow是什么", "zh"), ("What is 年假?", "en"), ("年假", "zh"), ("42", "en")]
)
def test_language_is_that_of_the_frame(text, expected):
    assert language(text) == expected
