import pytest
from labelled import STORE, TURNS, idle, perfect
from scripted import ScriptedLLM
from stand_in import chat

from querylift import ModelError
from querylift.evaluate import evaluate
from querylift.evaluate.judge import parse_yes_no
from querylift.llm import connect

LOG = [{"format": 1, "status": "BYPASS_CHITCHAT", "query": turn["query"], "history": turn["history"]} for turn in TURNS]


@pytest.mark.parametrize(
    ("reply", "meaning"),
    [
        *((reply, True) for reply in ("Yes.", "**yes**, it does", "是", "答案：是。", '{"answer": true}')),
        *((reply, False) for reply in ("No", "否", "不是", '```json\n{"answered": "no"}\n```')),
        *((reply, None) for reply in ("", "8/10", "很相似", "是否蕴含不好说", "Nothing is said", "yes or no")),
    ],
)
def test_only_a_clear_yes_or_no_is_an_answer(reply, meaning):
    assert parse_yes_no(reply) is meaning


def test_intent_needs_entailment_in_both_directions():
    def narrower(query, history):
        return perfect(query, history) + " abroad"

    judge = ScriptedLLM(lambda messages: "yes" if "abroad" in messages[-1]["content"].split("\n")[0] else "no")
    report = evaluate(TURNS[:2], [perfect, narrower], judge=judge)
    assert [one.measures["intent_preservation"].mean for one in report.pipelines.values()] == [1, 0]
    assert len(judge.calls) == 4


def test_a_log_with_no_labels_is_model_judged_on_the_users_own_words():
    def reader(messages):
        passages, _, conversation = messages[-1]["content"].partition("Conversation:")
        wanted = "parking" if "parking" in conversation else conversation.split("about ")[1].split()[0]
        return "yes" if wanted in passages else "no"

    report = evaluate(LOG, perfect, settings=STORE, judge=(judge := ScriptedLLM(reader)))
    answered = report.to_dict()["measures"]["answered"]
    assert answered == {"mean": 1, "n": 16, "raw": 0.25, "model_judged": True}
    assert report.measures["degradation"].model_judged and report.measures["Hit@5"].mean is None
    assert any("model-judged" in warning for warning in report.warnings)
    assert not any("the amberbox warranty?" in call[-1]["content"] for call in judge.calls)


@pytest.mark.parametrize("reply", ["8/10", ModelError("it is down")])
def test_a_judge_with_no_opinion_is_never_a_pass(reply):
    for rows, name in ((LOG[:2], "degradation"), ([TURNS[0], TURNS[-1]], "intent_preservation")):
        report = evaluate(rows, idle, settings=STORE, judge=ScriptedLLM(reply))
        assert report.measures[name].verdict == "not measured"
        assert any("not measured" in miss for miss in report.misses)
        assert any("no opinion" in warning for warning in report.warnings)


@pytest.mark.integration
def test_a_real_english_nli_model_judges_english_and_leaves_chinese_alone():
    pytest.importorskip("sentence_transformers")
    outputs = {"a": "What is the price of the ferry?", "b": "Who cooks the dinner?", "c": "实习生有年假吗"}
    english = {"history": chat("Is there a ferry?"), "rewrite": "How much does the ferry cost?"}
    rows = [english | {"query": "a", "kind": "same"}, english | {"query": "b", "kind": "other"}]
    rows.append({"query": "c", "rewrite": outputs["c"], "kind": "chinese"})
    result = evaluate(rows, {"mine": lambda query: outputs[query]}, nli="cross-encoder/nli-MiniLM2-L6-H768")
    by_kind = result.pipelines["mine"].by["kind"]
    assert [by_kind[kind]["intent_preservation"].mean for kind in ("same", "other")] == [1, 0]
    assert "intent_preservation" not in by_kind["chinese"] and result.measures["intent_preservation"].unjudged == 1


@pytest.mark.integration
def test_a_real_llm_is_asked_and_its_answer_is_accounted_for(real_llm):
    report = evaluate(LOG[-1:], idle, settings=STORE, judge=connect(*real_llm))
    gave_no_opinion = any("neither yes nor no" in warning for warning in report.warnings)
    assert report.measures["answered"].n + gave_no_opinion == 1
