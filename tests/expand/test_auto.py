import pytest
from expanding import expand
from scripted import ScriptedLLM

from querylift.expand import build_steps, query_type
from querylift.expand.queries import acronyms, is_comparison


@pytest.mark.parametrize(
    ("question", "strategies", "why"),
    [
        ("我的客户能不能因为材料不全就被拒绝开户？", ["hyde"], "long"),
        ("How do I claim travel costs after a trip?", ["hyde"], "long (9 words)"),
        ("EBITDA?", ["multi-query"], "short (1 word)"),
        ("warranty 2024", ["multi-query"], "short"),
        ("AAPL 10-K FY24 Q4", ["multi-query"], "short"),
        ("年假规定", ["multi-query"], "short"),
        ("Postgres vs MySQL", ["multi-query", "step-back"], "comparison"),
        ("正式员工和外包员工的年假有什么区别？", ["hyde", "step-back"], "comparison"),
        ("ERR-4012", [], "ERR-4012 is an exact code"),
        ("登录时一直提示ERR-4012应该怎么处理", [], "exact code"),
        ("Where is the canteen?", [], "simple"),
        ("食堂在哪里", [], "simple"),
    ],
)
def test_routes(question, strategies, why):
    llm = ScriptedLLM("")
    routed, *rest = expand(build_steps("auto", llm=llm), question).trace
    assert why in routed.reason
    assert [event.step for event in rest] == strategies
    assert len(llm.calls) == len(strategies)


def test_a_small_budget_or_no_llm_is_no_error():
    llm = ScriptedLLM()
    assert "under 500 ms" in expand(build_steps("auto", llm=llm), "warranty 2024", seconds=0.4).trace[0].reason
    assert not llm.calls
    assert "no LLM is set" in expand(build_steps("auto"), "warranty 2024").trace[0].reason


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("AAPL FCF 2024?", "acronym"),
        ("因为KYC不全", "acronym"),
        ("What is the capital of France?", "simple"),
        ("什么是年假", "simple"),
        ("warranty 2024", "short"),
        ("ERR-4012", "short"),
        ("", "short"),
        ("HOW DO I GET MY MONEY BACK", "long"),
        ("试用期员工离职需要提前几天通知公司", "long"),
    ],
)
def test_query_types(query, expected):
    assert query_type(query) == expected


def test_acronyms():
    assert acronyms("OK, are KPIs in MD&A up YoY for SaaS? See README.md, ERR-4012, FY24, McDonald") == [
        "KPI",
        "MD&A",
        "YoY",
        "SaaS",
    ]


@pytest.mark.parametrize("query", ["Is oak harder than pine?", "Which is better, tea or coffee?", "甲型号比乙型号贵吗"])
def test_comparisons(query):
    assert is_comparison(query)


@pytest.mark.parametrize(
    "query", ["orders of more than 50 items", "leave other than sick leave", "报销比例是多少", "领导不同意"]
)
def test_what_only_looks_like_a_comparison(query):
    assert not is_comparison(query)
