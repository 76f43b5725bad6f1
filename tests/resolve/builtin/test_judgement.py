"""What the shipped weights must get right, through the whole funnel with no LLM."""

import pytest

from querylift import Rewriter, Status, Turn

LEAVE = ["正式员工的年假标准是什么？", "正式员工每年有10天年假。"]
LEAVE_IN_ENGLISH = ["How many days of annual leave do I get?", "You get 20 days a year."]


@pytest.fixture(scope="module")
def rewrite():
    with Rewriter() as rewriter:
        yield lambda query, said: rewriter.rewrite(
            query, [Turn(("user", "assistant")[index % 2], text) for index, text in enumerate(said)]
        )


@pytest.mark.parametrize(
    ("said", "query", "wanted", "stale"),
    [
        (LEAVE, "那外包员工呢？", ["外包员工", "年假"], ["正式"]),
        (LEAVE, "好的，那病假呢", ["正式员工", "病假"], ["年假"]),
        (["云盘专业版有哪些功能？", "云盘专业版支持在线协作。"], "怎么收费？", ["云盘专业版", "收费"], []),
        (["甲型号防水吗？", "防水。"], "乙型号呢", ["乙型号防水吗"], ["甲"]),
        (["甲型号防水吗？", "防水。", "乙型号呢", "不防水。"], "丙型号呢", ["丙型号防水吗"], ["甲", "乙"]),
        (["出差住宿标准是多少？", "每晚400元。"], "不是，我问的是海外出差", ["海外出差", "住宿标准"], ["不是"]),
        (["Which export formats are supported?", "CSV and PDF."], "Anything else?", ["export formats"], []),
        (["What is Slack?", "A chat app for teams."], "How much does it cost?", ["How much does Slack cost?"], []),
        (LEAVE_IN_ENGLISH, "What about sick leave?", ["days", "sick leave"], ["annual"]),
        (["How do I set up the Orbi router?", "Use the app."], "Is there a warranty?", ["Orbi", "warranty"], []),
    ],
)
def test_follow_ups_are_resolved(rewrite, said, query, wanted, stale):
    text = rewrite(query, said).text
    assert all(part in text for part in wanted), text
    assert not any(part in text for part in stale), text


@pytest.mark.parametrize(
    ("said", "query"),
    [
        (LEAVE_IN_ENGLISH, "How do I reset my VPN password?"),
        (LEAVE_IN_ENGLISH, "Is it possible to pay by card?"),
        *((LEAVE, query) for query in ("吉他课怎么报名", "其他收入怎么报税", "土耳其签证要多久", "这个月工资几号发")),
        (["查已发货的订单", "共有3笔。"], "查未发货的订单"),
    ],
)
def test_standalone_questions_are_untouched(rewrite, said, query):
    assert rewrite(query, said).text == query


def test_final_punctuation_changes_no_decision(rewrite):
    results = [rewrite(query, LEAVE) for query in ("那实习生呢", "那实习生呢？", "那实习生呢？？")]
    assert {(result.status, result.dependence) for result in results} == {
        (Status.SUCCESS_REWRITTEN, results[0].dependence)
    }
    assert len({result.text.rstrip("？") for result in results}) == 1


def test_the_newest_turns_count_in_a_long_history(rewrite):
    older = ["打印机卡纸了怎么办？" * 40, "请打开后盖，取出纸张。" * 200] * 100
    assert "晨星笔记" in rewrite("它支持导出吗？", [*older, "晨星笔记是什么？", "是一款笔记软件。"]).text
