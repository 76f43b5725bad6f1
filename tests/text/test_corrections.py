import pytest
from stand_in import chat

from querylift import check_rewrite

COURSE = chat("How long is the plumbing course in Leeds?", "Two years.")
FEE = chat("普通发票的邮寄费是多少？", "十元。")


@pytest.mark.parametrize(
    ("history", "query", "candidate"),
    [
        (COURSE, "the brochure says joinery", "How long is the joinery course in Leeds?"),
        (COURSE, "joinery, I always muddle them", "How long is the joinery course in Leeds?"),
        (COURSE, "it's York, Leeds was my old address", "How long is the plumbing course in York?"),
        (FEE, "财务要求的是专用发票", "专用发票的邮寄费是多少？"),
        (FEE, "专用发票，我没留意", "专用发票的邮寄费是多少？"),
    ],
)
def test_the_words_that_only_carry_a_new_value_may_go(history, query, candidate):
    assert check_rewrite(query, candidate, history).reason == ""


@pytest.mark.parametrize(
    ("history", "query", "candidate"),
    [
        (COURSE, "it's advanced joinery", "How long is the joinery course in Leeds?"),
        (COURSE, "joinery, at weekends", "How long is the joinery course in Leeds?"),
        (COURSE, "joinery, and I'm in York", "How long is the joinery course in Leeds?"),
        (COURSE, "it's not joinery", "How long is the joinery course in Leeds?"),
        (COURSE, "joinery, is there a grant?", "How long is the joinery course in Leeds?"),
        (COURSE, "the brochure says joinery", "How long is the plumbing joinery course in Leeds?"),
        (FEE, "是专用发票，寄3份", "专用发票的邮寄费是多少？"),
    ],
)
def test_a_modifier_a_condition_a_new_fact_or_a_question_may_not(history, query, candidate):
    assert not check_rewrite(query, candidate, history).ok
