import pytest
from expanding import expand, texts
from scripted import ScriptedLLM

from querylift.expand import Acronyms, Decompose, HyDE, StepBack, Translate
from querylift.types import Variant


def test_hyde_adds_a_passage_whose_numbers_are_its_own():
    llm = ScriptedLLM("Sure! Here is a passage:\n\nThe warranty lasts 24 months.\nIt covers parts.")
    result = expand(HyDE(llm=llm), "How long does the warranty last?")
    assert result.variants == (Variant("The warranty lasts 24 months. It covers parts.", "passage", "hyde"),)


@pytest.mark.parametrize("question", ["How long does the warranty last?", "保修期有多长？"])
@pytest.mark.parametrize(
    "reply",
    [
        "",
        lambda messages: messages[-1]["content"],
        lambda messages: "\n".join(message["content"] for message in messages),
        "Pasta is best cooked in salted water.",
    ],
    ids=["empty", "the request", "the whole prompt", "off the topic"],
)
def test_with_no_real_passage_the_question_is_searched_alone(question, reply):
    result = expand(HyDE(llm=ScriptedLLM(reply)), question)
    assert (result.variants, result.trace[0].outcome) == ((), "nothing")


def test_a_replaced_prompt_may_ask_for_another_language():
    llm = ScriptedLLM("The warranty lasts two years.")
    result = expand(HyDE(llm=llm, prompt="Answer in English: {query}"), "保修期有多长？")
    assert llm.calls == [[{"role": "user", "content": "Answer in English: 保修期有多长？"}]]
    assert texts(result) == ["The warranty lasts two years."]


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("Is a 150 ml gel allowed?", "Broader question: Which gels are allowed?\nMore", ["Which gels are allowed?"]),
        ("Python vs Java", "How do programming languages differ?", ["How do programming languages differ?"]),
        ("今年的调薪比例", "2023年的调薪政策", []),
        ("Redis 超时设置", "How do I log in to a mail account?", []),
    ],
)
def test_step_back(question, reply, expected):
    assert texts(expand(StepBack(llm=ScriptedLLM(reply)), question)) == expected


def test_decompose_keeps_the_parts_that_come_from_the_question():
    reply = "1. 年假有几天？\n2. 病假要什么证明？\n3. 2020年的病假规定？\n4. 食堂几点开门？"
    result = expand(Decompose(llm=ScriptedLLM(reply)), "年假有几天，病假要什么证明？")
    assert texts(result) == ["年假有几天？", "病假要什么证明？"]
    assert result.trace[0].rejected == ("2020年的病假规定？", "食堂几点开门？")


def test_a_question_in_one_part_is_no_failure():
    (event,) = expand(Decompose(llm=ScriptedLLM("<UNCHANGED>")), "年假有几天").trace
    assert (event.outcome, event.reason, event.rejected) == ("nothing", "the LLM had nothing to add", ())


@pytest.mark.parametrize(
    ("question", "reply", "fault"),
    [
        ("ERR-4012 怎么解决", "How do I fix ERR-4012?", None),
        ("报销上限是5万吗", "Is the expense limit 50,000?", None),
        ("3月15日放假吗", "Is March 15 a holiday?", None),
        ("Are we open on Tuesday in May?", "5月的星期二营业吗？", None),
        ("十五天内能退吗", "Can I return it within 15 days?", None),
        ("ERR-4012 怎么解决", "How do I fix the error?", "loses the code"),
        ("报销上限是5万吗", "Is the expense limit 5,000?", "loses the number"),
        ("今年的调薪政策", "The pay rise policy of 2023", "invents the number"),
        ("打印机报错", "Printer error E-501", "invents the code"),
        ("今年的调薪政策", "本年度调薪办法", "not in English"),
    ],
)
def test_a_translation_keeps_codes_and_numbers(question, reply, fault):
    result = expand(Translate(llm=ScriptedLLM(reply)), question)
    assert texts(result) == ([] if fault else [reply])
    assert (fault or "1 variant") in result.trace[0].reason


def test_a_question_in_the_target_language_costs_no_call():
    llm = ScriptedLLM("How many days of leave?")
    assert expand(Translate(llm=llm, to="zh"), "年假几天").variants == ()
    assert not llm.calls
    assert expand(Translate(llm=llm, to="en"), "年假几天").variants[0].weight == 2


@pytest.mark.parametrize(
    "reply",
    ["- **SLA**: service level agreement\nFCF = fat cat fund", '{"SLA": "service level agreement", "x": null}'],
)
def test_acronyms_that_the_glossary_lacks_follow_the_users_wording(reply):
    llm = ScriptedLLM(reply)
    result = expand(Acronyms(llm=llm, glossary={"FCF"}), "do SLAs affect FCF")
    assert texts(result) == ["do SLAs affect FCF (service level agreement)"]
    assert llm.calls[0][-1]["content"].endswith("Acronyms: SLA")


def test_acronyms_beside_chinese():
    result = expand(Acronyms(llm=ScriptedLLM("KYC = Know Your Customer 了解你的客户")), "因为KYC不全")
    assert texts(result) == ["因为KYC不全 (Know Your Customer 了解你的客户)"]


@pytest.mark.parametrize("reply", ["SLA = I do not know", "SLA = SLA", "SLA = service level agreement of 2019", "Hm."])
def test_a_meaning_must_spell_its_acronym_and_say_no_more(reply):
    result = expand(Acronyms(llm=ScriptedLLM(reply)), "our SLA")
    assert (result.variants, result.trace[0].rejected) == ((), (reply,))


def test_with_no_unknown_acronym_no_llm_is_asked():
    llm = ScriptedLLM()
    assert expand(Acronyms(llm=llm, glossary={"FCF"}), "FCF and ERR-4012").variants == ()
    assert not llm.calls
