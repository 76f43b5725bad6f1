from types import SimpleNamespace

import pytest
from expanding import expand, texts
from scripted import HANG, ScriptedLLM

from querylift.errors import ModelError
from querylift.expand import MultiQuery
from querylift.llm.cache import CachedLLM
from querylift.types import Reply, Status, Usage


def vary(question, reply, **options):
    return expand(MultiQuery(llm=ScriptedLLM(reply), **options), question)


def test_it_asks_for_five_at_a_high_temperature_and_leaves_the_text_alone():
    llm = ScriptedLLM("1. length of the warranty\n2. warranty period")
    result = expand(MultiQuery(llm=llm, domain="consumer law"), "warranty 2024")
    assert (result.text, result.usage) == ("warranty 2024", Usage(1, 10, 5))
    assert [(v.text, v.kind, v.step) for v in result.variants] == [
        ("length of the warranty", "query", "multi-query"),
        ("warranty period", "query", "multi-query"),
    ]
    assert llm.options[0]["temperature"] == 0.8
    assert "Write 5 " in llm.calls[0][-1]["content"]
    assert "consumer law" in llm.calls[0][0]["content"]


@pytest.mark.parametrize(
    ("question", "variant", "fault"),
    [
        ("Redis 超时设置", "log in to a mail account", "off the topic"),
        ("reset my password", "best pasta recipes for dinner", "off the topic"),
        ("退款流程", "今天天气怎么样", "off the topic"),
        ("retention in Kafka", "garden tools", "off the topic"),
        ("今年的调薪政策", "2023年调薪政策", "invents the number"),
        ("warranty 2024", "warranty terms for 2025", "invents the number"),
        ("printer error", "printer error E-501", "invents the code"),
        ("fix ERR-4012 at login", "fix errors at login", "loses the code"),
        ("is 5 mg safe", "safety of 5 mcg", "changed"),
        ("如何开启自动续费", "怎么关闭自动续费", "changes"),
        ("orders that have not shipped", "shipped orders", "changes a negation"),
        ("sick leave in Germany", "sick leave in France", "changes"),
        ("parking fee", "Parking Fee?", "duplicate"),
        ("parking fee", "parking <b>fee</b> list", "a tag"),
        ("parking fee", "The parking fee depends on many things. " * 8, "too long"),
    ],
)
def test_a_bad_variant_is_dropped_and_shown(question, variant, fault):
    result = vary(question, variant)
    (event,) = result.trace
    assert (result.variants, event.outcome) == ((), "nothing")
    assert fault in event.reason
    assert event.rejected[0][:20] == variant[:20]


@pytest.mark.parametrize(
    ("question", "variant"),
    [
        ("AAPL FCF 2024?", "What was Apple's free cash flow in 2024?"),
        ("AAPL FCF 2024?", "Apple free cash flow"),
        ("Redis 超时设置", "Redis timeout 参数怎么配置"),
        ("年假有几天", "带薪休假天数规定"),
        ("工资", "薪酬"),
        ("EBITDA?", "operating profit before depreciation"),
        ("can't log in", "log in problems and account recovery"),
        ("十五天内能退货吗", "15天退货规定"),
        ("parking fee", "garage price"),
        ("refund policy", "return deadline"),
    ],
)
def test_a_true_rewording_is_kept(question, variant):
    assert texts(vary(question, variant)) == [variant]


def test_a_variant_that_shares_no_word_counts_for_less():
    assert [v.weight for v in vary("refund policy", "refund window\nreturn deadline").variants] == [0.5, 0.25]


def test_bad_lines_are_dropped_before_the_cut():
    reply = "以下是改写：\n年假天数\n2019年年假\n年假规定\n年假政策\n带薪年假"
    assert texts(vary("年假天数？", reply, n=2)) == ["年假规定", "年假政策"]


def embedder(vectors):
    async def embed(batch):
        return [vectors[text] for text in batch]

    return SimpleNamespace(name="table", embed=embed)


def test_an_embedder_finds_duplicates_and_drift_that_words_cannot():
    vectors = {
        "parking fee": [1, 0, 0],
        "fee for parking": [1, 0.1, 0],
        "parking permit": [1, 1, 0],
        "permit to park": [1, 1, 0.1],
        "lunch menu": [0, 0, 1],
    }
    result = vary("parking fee", "\n".join(list(vectors)[1:]), embedder=embedder(vectors))
    assert texts(result) == ["parking permit"]
    assert result.trace[0].rejected == ("fee for parking", "permit to park", "lunch menu")


def test_a_failing_embedder_costs_no_variant():
    result = vary("parking fee", "parking permit", embedder=embedder({}))
    assert texts(result) == ["parking permit"]
    assert "without the embedder" in result.trace[0].reason


@pytest.mark.parametrize(
    ("reply", "seconds", "outcome", "reason"),
    [
        (ModelError("HTTP 429: insufficient_quota"), None, "failed", "insufficient_quota"),
        ("<think>parking is", None, "failed", "Turn thinking off"),
        (HANG, 0.02, "late", "deadline"),
        ("parking permit", 0, "late", "deadline"),
        ("", None, "nothing", "empty"),
        ("I'm sorry, I can't help with that.", None, "nothing", "nothing usable"),
        (Reply("parking per", truncated=True), None, "nothing", "cut off"),
    ],
)
def test_a_failure_is_an_event_and_no_exception(reply, seconds, outcome, reason):
    result = expand(MultiQuery(llm=ScriptedLLM(reply)), "parking fee", seconds=seconds)
    assert (result.variants, result.trace[0].outcome) == ((), outcome)
    assert reason in result.trace[0].reason


@pytest.mark.parametrize(
    ("question", "status"),
    [("thanks", Status.BYPASS_CHITCHAT), ("你好呀", Status.BYPASS_EMPTY_HISTORY), ("？？", Status.FALLBACK_UNSURE)],
)
def test_no_llm_is_asked_about_nothing(question, status):
    llm = ScriptedLLM()
    assert expand(MultiQuery(llm=llm), question, status=status).trace[0].outcome == "skipped"
    assert not llm.calls


def test_only_a_reply_with_a_sound_variant_is_cached():
    step = MultiQuery(llm=CachedLLM(ScriptedLLM("parking fee in 1999", "parking permit", "parking rules")))
    assert [texts(expand(step, "parking fee")) for _ in range(3)] == [[], ["parking permit"], ["parking permit"]]
