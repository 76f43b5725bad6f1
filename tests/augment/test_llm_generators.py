import asyncio

import pytest
from scripted import HANG, ScriptedLLM

from querylift.augment import Augmenter, FollowUps, Paraphrases, Question, Surface, Synonyms
from querylift.llm import close, connect


def run(generator, query, reference="", **options):
    return Augmenter(generators=[generator], **options).augment(query, reference)


def test_paraphrases_are_labelled_and_spread_over_the_styles():
    llm = ScriptedLLM(
        "以下是改写：\n1. 口语：年假咋请啊\n2. 口语：想休年假咋申请\n"
        "3. 【正式】年假的申请流程是什么？\n4. 关键词：年假 申请"
    )
    result = run(Paraphrases(llm=llm), "怎么申请年假？", "在系统里提交。", n=3)
    assert {one.kind: one.text for one in result.kept} == {
        "llm-colloquial": "年假咋请啊",
        "llm-formal": "年假的申请流程是什么？",
        "llm-keywords": "年假 申请",
    }
    assert "在系统里提交。" in llm.calls[0][-1]["content"]


@pytest.mark.parametrize(
    ("query", "reference", "leak"),
    [
        ("How long is parental leave?", "16 weeks.", "Is parental leave 16 weeks long?"),
        ("Who approves my leave?", "Your manager.", "Does my manager approve my leave?"),
        ("报销找谁签字？", "部门经理。", "报销是找部门经理签字吗？"),
    ],
)
def test_the_answer_does_not_leak(query, reference, leak):
    result = run(Paraphrases(llm=ScriptedLLM(leak)), query, reference)
    assert (result.kept, result.rejected[0].text) == ((), leak)


def test_synonyms_are_put_in_by_rule_after_one_call():
    llm = ScriptedLLM("enable = activate, disable\nbackup = archive\nSlack = Teams\nnot = never")
    result = run(Synonyms(llm=llm), 'Why can I not enable a backup, in Slack v2.1 ("full copy")?')
    assert sorted(one.text for one in result.kept) == [
        f'Why can I not {words}, in Slack v2.1 ("full copy")?'
        for words in ("activate a backup", "activate an archive", "enable an archive")
    ]
    assert [call[-1]["content"].splitlines()[-1] for call in llm.calls] == ["Words: enable, backup"]


def test_at_most_five_synonyms_of_a_word_are_used():
    llm = ScriptedLLM('{"修改": ["更改", "改", "变更", "调整", "改动", "更换", null], "地址": null}')
    assert len(run(Synonyms(llm=llm), "怎么修改地址？").kept) == 5


def test_a_follow_up_must_depend_on_its_history_and_be_recoverable_from_it():
    llm = ScriptedLLM(
        "User: What is Harbor Drive?\nAssistant: File storage.\nUser: How much does it cost?\n\n"
        "User: Hi\nAssistant: Hello.\nUser: So how much does Harbor Drive cost?\n"
        "User: What is Slack?\nAssistant: A chat app.\nUser: How much does it cost?\nUser: And"
    )
    result = run(FollowUps(llm=llm), "How much does Harbor Drive cost?")
    assert [(one.history[0].content, one.text) for one in result.kept] == [
        ("What is Harbor Drive?", "How much does it cost?")
    ]
    assert [one.reason for one in result.rejected] == ["standalone", "unrecoverable"]


@pytest.mark.parametrize(
    ("query", "topic", "turn"),
    [
        ("How do I renew my parking permit?", "my parking permit", "How do I renew it?"),
        ("Does Zoom record calls?", "Zoom", "Does it record calls?"),
        ("How long does shipping take?", "shipping", "How long does it take?"),
        ("Do contractors get sick leave?", "contractors", "Do they get sick leave?"),
        ("Why was my payment declined?", "my payment", "Why was it declined?"),
        ("Where can I download invoices?", "invoices", "Where can I download them?"),
        ("What are the side effects of ibuprofen?", "ibuprofen", "What are the side effects?"),
        ("Is there a student discount?", "a student discount", "Is there one?"),
        ("What was Apple's revenue in 2023?", "Apple", "What was its revenue in 2023?"),
        ("打印机怎么连接？", "打印机", "它怎么连接？"),
        ("退货运费由谁承担？", "退货运费", "由谁承担？"),
        ("为什么我的订单被取消了？", "我的订单", "为什么被取消了？"),
    ],
)
def test_follow_ups_need_no_llm(query, topic, turn):
    kept = run(FollowUps(), query).kept
    assert any(one.text == turn and topic in one.history[0].content for one in kept)


@pytest.mark.parametrize(
    "query", ["Can I work remotely?", "How do I get started?", "What changed in 2023?", "How do I set up a VPN?"]
)
def test_no_pronoun_is_put_where_it_cannot_stand(query):
    assert not run(FollowUps(), query).kept


@pytest.mark.parametrize("generator", [Paraphrases, Synonyms, FollowUps])
def test_a_useless_reply_is_counted(generator):
    assert [one.reason for one in run(generator(llm=ScriptedLLM("")), "How do I print?").rejected] == ["unreadable"]


def test_generators_take_turns_and_one_that_hangs_does_not_stop_the_others():
    generators = [Paraphrases(llm=ScriptedLLM("formal: What is the way to print?", HANG)), Surface()]
    augmenter = Augmenter(generators=generators, n=3, timeout_s=0.2)
    assert augmenter.augment("How do I print?").kept[0].kind == "llm-formal"
    late = augmenter.augment("How do I print?")
    assert (len(late.kept), late.errors) == (3, ("scripted did not answer in time",))


def test_concurrency_is_bounded_and_order_is_kept():
    active, peaks = [], []

    async def llm(messages):
        active.append(1)
        peaks.append(len(active))
        await asyncio.sleep(0.03)
        active.pop()
        return "any"

    questions = [Question(f"Where is room {number}?") for number in range(9)]
    results = Augmenter(generators=[Paraphrases(llm=connect(llm))], concurrency=3).augment_all(questions)
    assert [result.question for result in results] == questions
    assert 1 < max(peaks) <= 3


@pytest.mark.integration
@pytest.mark.parametrize("generator", [Paraphrases, Synonyms, FollowUps])
def test_against_a_real_server(real_llm, generator):
    """The model may write badly. Whatever it writes must be accounted for, and what is kept must hold the facts."""
    llm = connect(*real_llm)
    result = run(generator(llm=llm), "Can I buy 2 tickets?", "Yes.", n=1)
    close(llm)
    assert (result.errors, result.usage.calls) == ((), 1)
    assert result.usage.completion_tokens > 0
    assert all(one.reason and one.detail for one in result.rejected)
    for one in result.kept:
        said = " ".join([*(turn.content for turn in one.history), one.text]).lower()
        assert "2" in said or "two" in said
