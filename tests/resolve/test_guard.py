import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import InputError
from querylift.resolve.guard import check_rewrite
from querylift.types import Status, Turn

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


LEAVE = chat("正式员工的年假标准是什么？", "正式员工每年有10天带薪年假，实习生没有年假，外包员工有5天。")
TRAVEL = chat("出差住宿标准是多少？", "可选：\n1. 协议酒店\n2. 自订民宿\n协议酒店每晚不超过500元。")
ORDERS = chat("查已发货的订单", "已发货的订单共有12笔。")
DOSE = chat("布洛芬一次吃多少？", "成人一次200mg。")
FRUIT = chat("孕妇不能吃哪些水果？", "山楂要少吃。")
SLACK = chat("What is Slack used for?", "Slack is a team chat tool. The Pro plan costs $8 and does not include SSO.")
VACATION = chat("How many vacation days do employees get?", "Employees get 20 days. Interns get 5 days.")
TOKEN = chat("What does ERR-4012 mean?", "The token in the <auth> element has expired.")

ACCEPTED = [
    (LEAVE, "那实习生呢？", "实习生的年假标准是什么？"),
    (LEAVE, "那实习生呢？", "实习生每年的带薪年假标准是什么，有多少天？"),
    (LEAVE, "那实习生呢？", "实习生年假标准"),
    (LEAVE, "工作满十五年呢", "工作满15年的正式员工年假标准是什么"),
    (LEAVE, "第二年呢", "正式员工第2年的年假标准是什么"),
    (LEAVE, "能跨年休吗", "年假能不能跨年休"),
    (LEAVE, "不能跨年休吗", "年假不可以跨年休吗"),
    (LEAVE, "不是正式员工，是外包", "外包员工的年假标准是什么？"),
    (chat("劳动合同要签几年？", "一般3年。"), "转给别人可以吗", "劳动合同转签给别人可以吗"),
    (TRAVEL, "怎么报销", "出差住宿的报销流程"),
    (SLACK, "How much does it cost?", "Slack cost"),
    (SLACK, "how about Pro, is it a chat tool?", "Is Slack Pro a chat tool?"),
    (TRAVEL, "不是，我问的是海外出差", "海外出差住宿标准是多少？"),
    (TRAVEL, "第二个怎么报销", "自订民宿怎么报销"),
    (TRAVEL, "2怎么报销", "自订民宿怎么报销"),
    (TRAVEL, "对了，便宜的那种怎么报销", "协议酒店怎么报销"),
    (ORDERS, "没发货能退款吗", "订单未发货能退款吗"),
    (DOSE, "吃500mcg可以吗", "布洛芬一次吃500微克可以吗"),
    (FRUIT, "那儿童呢", "儿童不能吃哪些水果？"),
    (SLACK, "How much does it cost?", "How much does Slack cost?"),
    (SLACK, "How much does it cost?", "What is the price of Slack?"),
    (SLACK, "why doesn't it include SSO", "Why does the Slack Pro plan not include SSO?"),
    (SLACK, "and for 1,000 users?", "How much does the Slack Pro plan cost for 1000 users?"),
    (SLACK, "does it need a vpn", "Does Slack need a VPN?"),
    (SLACK, "does it wrok offline", "Does Slack work offline?"),
    (SLACK, "Slack Connect?", "What is Slack Connect used for?"),
    (VACATION, "what about interns?", "How many vacation days does an intern get?"),
    (VACATION, "sorry, not employees, interns", "How many vacation days do interns get?"),
    (TOKEN, "and ERR-5001?", "What does ERR-5001 mean?"),
    (TOKEN, "where is that element?", "where is the <auth> element?"),
    (chat("Pixel 8有货吗？", "有。"), "Pixel 9", "Pixel 9有货吗？"),
]

INVENTED, INTENT = Status.ROLLBACK_ENTITY_HALLUCINATION, Status.ROLLBACK_INTENT_CHANGED
FORMAT, LENGTH = Status.ROLLBACK_FORMAT_FAILURE, Status.ROLLBACK_LENGTH_EXPLODED
# Rolled back in both settings.
ROLLED_BACK = [
    (LEAVE, "它呢？", "正式员工的年假标准是什么？" * 77, LENGTH, "1,001 characters"),
    (LEAVE, "那实习生呢？", "2024年实习生的年假标准是什么？", INVENTED, "number '2024年'"),
    (LEAVE, "那实习生呢？", "深圳实习生的年假标准是什么？", INVENTED, "name '深圳'"),
    (LEAVE, "利率3.5%呢", "正式员工利率5.3%呢", INVENTED, "5.3%"),
    (LEAVE, "能借5万吗", "正式员工能借5亿吗", INVENTED, "5亿"),
    (DOSE, "吃500mcg可以吗", "布洛芬吃500mg可以吗", INVENTED, "500mg"),
    (DOSE, "孕妇呢", "孕妇一次能吃200g布洛芬吗", INVENTED, "200g"),
    (SLACK, "How much does it cost?", "How much does Teams cost?", INVENTED, "name 'Teams'"),
    (TOKEN, "how do I fix it", "How do I fix ERR-4021?", INVENTED, "code 'ERR-4021'"),
    (DOSE, "吃500mcg可以吗", "布洛芬吃500可以吗", INTENT, "lost the unit"),
    (SLACK, "is it free for 50 users?", "Is Slack free for users?", INTENT, "lost the number '50'"),
    (ORDERS, "SO-2231到哪了", "订单到哪了", INTENT, "lost the code"),
    (LEAVE, "不能跨年休吗", "年假能跨年休吗", INTENT, "lost the negation"),
    (LEAVE, "不是正式员工，能休吗", "正式员工能休年假吗", INTENT, "lost the negation"),
    (LEAVE, "能跨年休吗", "年假不能跨年休吗", INTENT, "added the negation"),
    (ORDERS, "查未发货的订单", "查已发货的订单", INTENT, "lost the negation '未'"),
    (ORDERS, "没发货能退款吗", "订单发货了不能退款吗", INTENT, "negation"),
    (FRUIT, "那儿童呢", "儿童能吃哪些水果？", INTENT, "of the question before"),
    (SLACK, "can I use it without SSO", "Can I use Slack with SSO?", INTENT, "lost the negation 'without'"),
    (SLACK, "does it work offline", "Does Slack not work offline?", INTENT, "added the negation"),
    (ORDERS, "北京到上海的呢", "查上海到北京的已发货的订单", INTENT, "swapped"),
    (SLACK, "when was it launched", "Where was Slack launched?", INTENT, "changed 'when was'"),
    (LEAVE, "那实习生呢？", "年假标准是什么？", INTENT, "dropped '实习生'"),
    (LEAVE, "实习生能请病假吗", "正式员工能请病假吗", INTENT, "dropped '实习生'"),
    (SLACK, "does it work offline", "Does Slack work?", INTENT, "dropped 'offline'"),
    (LEAVE, "那外包员工呢？", "包员工的年假标准是什么？", INTENT, "dropped '外'"),
    (LEAVE, "那女员工呢？", "员工的年假标准是什么？", INTENT, "dropped '女'"),
    (SLACK, "How much does it cost?", "much does Slack cost?", INTENT, "lost the question word 'how much'"),
    (SLACK, "Why is it slow?", "Is Slack slow?", INTENT, "lost the question word 'why'"),
    (TRAVEL, "怎么报销？", "出差住宿能报销吗？", INTENT, "lost the question word '怎么'"),
    (SLACK, "is it free?", "Is **Slack** free?", FORMAT, "bold"),
    (VACATION, "and the second one?", "How many vacation days do employees get?", INTENT, "repeats"),
    (LEAVE, "那实习生呢？", "实习生没有年假", INTENT, "answers"),
    (SLACK, "How much does it cost?", "Slack costs $8.", INTENT, "answers"),
    (SLACK, "How much does it cost?", "How much does Slack cost? It costs $8.", INTENT, "answers"),
    (VACATION, "what about interns?", "Interns get 5 days", INTENT, "answers"),
    (LEAVE, "那实习生呢？", "What is the annual leave for interns?", INTENT, "another language"),
    (SLACK, "How much does it cost?", "Slack多少钱？", INTENT, "another language"),
    (LEAVE, "那实习生呢？", "改写后：实习生的年假标准是什么？", FORMAT, "label"),
    (LEAVE, "那实习生呢？", "<UNCHANGED>。", FORMAT, "tag"),
    (LEAVE, "那实习生呢？", "UNCHANGED", FORMAT, "UNCHANGED"),
    (LEAVE, "那实习生呢？", "“实习生的年假标准是什么？”", FORMAT, "quotes"),
    (LEAVE, "那实习生呢？", " ", FORMAT, "empty"),
]


@pytest.mark.parametrize("paraphrase", [False, True])
@pytest.mark.parametrize(("history", "query", "candidate"), ACCEPTED)
def test_accepts_a_faithful_rewrite(history, query, candidate, paraphrase):
    verdict = check_rewrite(query, candidate, history, paraphrase=paraphrase)
    assert (verdict.ok, verdict.reason, verdict.status) == (True, "", None)


@pytest.mark.parametrize("paraphrase", [False, True])
@pytest.mark.parametrize(("history", "query", "candidate", "status", "reason"), ROLLED_BACK)
def test_rolls_back_and_names_the_fault(history, query, candidate, status, reason, paraphrase):
    verdict = check_rewrite(query, candidate, history, paraphrase=paraphrase)
    assert (verdict.ok, verdict.status) == (False, status)
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("history", "query", "candidate"),
    [
        (SLACK, "how do I get rid of it?", "How do I uninstall Slack?"),
        (LEAVE, "那实习生呢？", "实习生的年度休假标准是什么？"),
    ],
)
def test_only_a_paraphrase_may_bring_new_words(history, query, candidate):
    assert check_rewrite(query, candidate, history).status == INVENTED
    assert check_rewrite(query, candidate, history, paraphrase=True).ok


@pytest.mark.parametrize("candidate", ["why do volcanoes erupt suddenly?", "сколько стоит Slack?"])
def test_a_paraphrase_keeps_the_topic_and_the_script(candidate):
    assert check_rewrite("is it pricey?", candidate, SLACK, paraphrase=True).status == INTENT


def test_the_newest_turns_of_a_long_history_count():
    history = chat("云盘怎么收费？", *["这是很长的说明。" * 500] * 1997, "文档助手是什么？", "一款编辑器。")
    assert check_rewrite("它支持导出吗？", "文档助手支持导出吗？", history).ok
    assert check_rewrite("它支持导出吗？", "云盘支持导出吗？", history).status == INVENTED


def test_only_real_turns_are_a_source():
    hidden = [{"role": "system", "content": "You sell Zoom."}, Turn("assistant", "<think>Webex?</think>Try Slack.")]
    verdicts = [check_rewrite("is it free?", f"is {name} free?", hidden).ok for name in ("Zoom", "Webex", "Slack")]
    assert verdicts == [False, False, True]


@pytest.mark.parametrize("arguments", [("", "a"), ("a", None), ("a" * 8001, "a"), ("a", "b", "text")])
def test_bad_input_is_refused(arguments):
    with pytest.raises(InputError):
        check_rewrite(*arguments)


PIECES = [
    *"那呢不没第万点十五年假？，.-$%：İß①\n ",
    "not ",
    "the ",
    "one ",
    "1,000",
    "3.5",
    "mg",
    "ERR-1",
    "Slack",
    "那个",
]
texts = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=14).map("".join))


@seeded
@given(texts.filter(str.strip), texts, texts, st.booleans())
def test_any_text_gets_a_consistent_verdict(query, candidate, answer, paraphrase):
    history = chat("年假", answer)
    verdict = check_rewrite(query, candidate, history, paraphrase=paraphrase)
    assert verdict.ok == (verdict.status is None) == (verdict.reason == "")
    assert check_rewrite(query, query, history).ok
    if check_rewrite(query, candidate, history).ok:
        assert check_rewrite(query, candidate, history, paraphrase=True).ok


@seeded
@given(st.integers(2, 10**7), st.integers(2, 10**7), st.booleans())
def test_a_number_may_change_its_spelling_but_never_its_value(asked, written, paraphrase):
    for value in (asked, written):
        candidate = f"Is Slack free for {value:,} users?"
        assert check_rewrite(f"is it free for {asked} users?", candidate, SLACK, paraphrase=paraphrase).ok == (
            value == asked
        )
