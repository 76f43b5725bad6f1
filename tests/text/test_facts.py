import pytest

from querylift.text.facts import added_fact, changed_fact, lost_fact
from querylift.text.numbers import numbers


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("如何申请信用卡的临时额度", "信用卡临时额度怎么申请"),
        ("孕妇能吃布洛芬吗", "孕妇能不能吃布洛芬"),
        ("请假十五天", "请假15天"),
        ("无线网非常慢", "无线网很慢"),
        ("price for 1,000 users", "price for one thousand users"),
        ("how do I enable 2FA", "how can I turn on 2fa"),
        ("I can't log in", "login fails"),
        ("what is ERR-4012", "what is err 4012"),
    ],
)
def test_another_wording_changes_no_fact(before, after):
    assert changed_fact(before, after) is None
    assert changed_fact(after, before) is None


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("利率3.5%", "利率5.3%", "changed the number"),
        ("贷款5万", "贷款5亿", "changed the number"),
        ("take 50 mcg", "take 50 mg", "changed '50 mcg'"),
        ("what is ERR-4012", "what is ERR-4013", "code"),
        ("is Slack free", "is Zoom free", "name"),
        ("北京的天气", "上海的天气", "name"),
        ("张伟的电话是多少", "王芳的电话是多少", "name"),
        ("孕妇能吃布洛芬吗", "孕妇不能吃布洛芬吗", "negation"),
        ("经理同意怎么办", "经理不同意怎么办", "negation"),
        ("如何申请临时额度", "如何取消临时额度", "'申请' to '取消'"),
        ("如何开启自动续费", "如何关闭自动续费", "'开启' to '关闭'"),
        ("how to lock a card", "how to unlock a card", "'lock' to 'unlock'"),
        ("convert pdf to word", "convert word to pdf", "swapped"),
        ("快递什么时候取", "快递在哪里取", "changed '什么时候'"),
    ],
)
def test_a_changed_fact_is_named(before, after, reason):
    assert reason in changed_fact(before, after)
    assert changed_fact(after, before)


def test_added_and_lost_each_look_one_way():
    short, long = "今年的调薪政策", "今年2023年的调薪政策"
    assert added_fact(short, long) == "added the number '2023年'"
    assert lost_fact(long, short) == "lost the number '2023年'"
    assert added_fact(long, short) is lost_fact(short, long) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("两千五", [("2500", "")]),
        ("1.5万元", [("15000", "cny")]),
        ("百分之三点五", [("3.5", "%")]),
        ("二〇二四年", [("2024", "year")]),
        ("$2.5m in twenty-one days", [("2500000", "usd"), ("21", "day")]),
        ("Python 3.10", [("3.10", "")]),
        ("万一周五一般是三星 ERR-4012", []),
    ],
)
def test_numbers_have_one_value_in_any_spelling(text, expected):
    assert [(number.value, number.unit) for number in numbers(text)] == expected
