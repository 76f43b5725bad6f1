import pytest
from scripted import ScriptedLLM

from querylift.augment.probe import Case, Prober, Wording
from querylift.augment.probe.judge import parse_verdict
from querylift.augment.probe.matching import disagreement, missing_keywords


def probe(replies, *, case=None, **options):
    """The attempts for one question. The first key of `replies` is its original, and the rest are variants."""
    query, *variants = replies
    case = Case(query, variants=[Wording(text) for text in variants], **(case or {}))
    (probed,) = Prober(target=replies.get, concurrency=1, **options).run([case]).questions
    return [probed.original, *probed.variants]


def outcomes(replies, **options):
    return [attempt.outcome for attempt in probe(replies, **options)]


@pytest.mark.parametrize(
    ("keyword", "text", "found"),
    [
        ("15天", "每年有 **１５** 天年假", True),
        ("refund", "Refunds take a week.", True),
        ("1000", "It costs $1,000.", True),
        ("VPN", "请先连接vpn客户端", True),
        ("C++", "Use c++.", True),
        ("15", "150 days, since 2015", False),
        ("5 days", "2.5 days", False),
        ("no", "I do not know", False),
    ],
)
def test_keywords(keyword, text, found):
    assert (missing_keywords([keyword], text) is None) == found


@pytest.mark.parametrize(
    ("original", "answer", "agrees"),
    [
        ("Refunds take 5 days.", "A refund takes five days to arrive.", True),
        ("年假有15天。", "您每年有十五天年假。", True),
        ("Refunds take 5 days.", "Refunds take 7 days.", False),
        ("Refunds take 5 days.", "Sorry, I do not know.", False),
        ("孕妇可以服用。", "孕妇不可以服用。", False),
        ("Yes", "No", False),
        ("See the policy for details. " * 9 + "It is 5 days.", "See the policy for details. It is 7 days.", False),
    ],
)
def test_agreement(original, answer, agrees):
    assert (disagreement(original, answer) is None) == agrees


def test_any_expected_id_within_k_is_right():
    replies = {"q": ["a", "x"], "second": ["x", "b"], "third": ["x", "y", "a"], "none": []}
    assert outcomes(replies, case={"ids": ["a", "b"]}, k=2) == ["right", "right", "wrong", "wrong"]


def test_every_check_that_a_row_has_must_hold():
    replies = {"q": ("5 days", ["a"]), "ids": ("5 days", ["b"]), "words": ("soon", ["a"]), "no ids": "5 days"}
    assert outcomes(replies, case={"ids": ["a"], "keywords": ["5 days"]}) == ["right", "wrong", "wrong", "wrong"]


def test_expected_ids_give_way_to_keywords_unless_they_are_all_there_is():
    replies = {"q": "5 days", "v": "soon"}
    assert outcomes(replies, case={"ids": ["a"], "keywords": ["5 days"]}) == ["right", "wrong"]
    original, _ = probe(replies, case={"ids": ["a"]})
    assert original.outcome == "unchecked"
    assert "--ids-path" in original.reason


def test_with_no_expectation_a_variant_must_find_the_originals_best_hit():
    assert outcomes({"q": ["a", "b"], "lower": ["c", "a"], "gone": ["b", "c"]}) == ["right", "right", "wrong"]


def test_repeating_the_question_is_not_agreement():
    asked = "how many days of annual leave do permanent staff get"
    replies = {asked: f"{asked}: plenty", f"{asked}?": f"{asked}?: plenty", f"{asked}!": f"{asked}!: unknown"}
    assert outcomes(replies) == ["right", "right", "wrong"]


def test_the_answer_to_another_question_is_wrong_however_alike():
    replies = {
        "refund": "refunds take 5 days",
        "delivery": "deliveries take 5 days",
        "refnud": "deliveries take 5 days",
    }
    report = Prober(target=replies.get).run([Case("refund", variants=[Wording("refnud")]), Case("delivery")])
    assert "another question, 'delivery'" in report.questions[0].broken[0].reason


def test_the_judge_sees_each_answer_once_and_its_failure_is_no_wrong_answer():
    judge = ScriptedLLM("CORRECT. Same.", "INCORRECT. It says 7.", "Hard to say.")
    replies = {"q": "five days", "same": "five days", "other": "7 days", "odd": "a while"}
    attempts = probe(replies, case={"reference": "5 days"}, judge=judge)
    assert [attempt.outcome for attempt in attempts] == ["right", "right", "wrong", "unchecked"]
    assert attempts[2].reason == "judged wrong: It says 7."
    assert len(judge.calls) == 3
    assert "Reference: 5 days" in judge.calls[0][-1]["content"]


def test_with_no_reference_the_judge_compares_with_the_originals_answer():
    judge = ScriptedLLM("正确。")
    assert outcomes({"多久": "一周", "要多久": "七天"}, judge=judge) == ["right", "right"]
    assert "参考答案：一周" in judge.calls[0][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "ok"),
    [
        ("**Correct**", True),
        ("Verdict: INCORRECT - it is 7", False),
        ('{"correct": false}', False),
        ("不正确，数字不同", False),
        ("No doubt it is correct.", None),
        ("Correct answer would be 5.", None),
    ],
)
def test_verdicts(reply, ok):
    assert getattr(parse_verdict(reply), "ok", None) is ok


@pytest.mark.integration
def test_a_real_llm_as_the_judge(real_llm):
    """The model is tiny, so this holds it to giving a verdict that can be read, not to a good one."""
    case = Case("When does the shop open?", "At 8 am.", variants=[Wording("shop opening time")])
    report = Prober(target=lambda query: "It opens at 8 am.", judge=real_llm[0], judge_url=real_llm[1]).run([case])
    (probed,) = report.questions
    assert probed.original.judged, probed.original.reason
    assert probed.variants[0].outcome == probed.original.outcome
    assert report.usage.calls == 1
    assert report.usage.completion_tokens > 0
