import pytest
from scripted import HANG, ScriptedLLM
from stand_in import StandInModel, chat

from querylift import Rewriter, Status
from querylift.types import Source

HISTORY = chat("What is Harbor Drive?", "It is the file storage service.")
QUERY = "How much does it cost?"
GOOD = "How much does Harbor Drive cost?"
OTHER = "How much does the file storage service cost?"
INVENTED = "How much does Dropbox cost?"


def resolve(model, query=QUERY, history=HISTORY, **settings):
    return Rewriter(model=model, **settings).rewrite(query, history)


def levels(result):
    return [event.step for event in result.trace]


@pytest.mark.parametrize("query", ["okay", "好的，谢谢", "Thanks.", "OK～", "好的👍"])
def test_small_talk_calls_no_model(query):
    model, llm = StandInModel(), ScriptedLLM(GOOD)
    result = resolve(model, query, llm=llm, expand="multi-query")
    assert (result.status, result.text, model.calls, llm.calls) == (Status.BYPASS_CHITCHAT, query, [], [])


def test_a_question_after_an_acknowledgement_is_not_small_talk():
    assert "gate" in levels(resolve(StandInModel(), "好的，那病假呢"))


@pytest.mark.parametrize("history", [None, [], [{"role": "system", "content": "Be brief."}], chat(None)])
def test_a_history_with_no_real_turn_calls_no_model(history):
    model = StandInModel()
    assert (resolve(model, history=history).status, model.calls) == (Status.BYPASS_EMPTY_HISTORY, [])


@pytest.mark.parametrize("writer", ["auto", "builtin", "llm"])
def test_under_the_gate_the_query_passes_byte_for_byte(writer):
    llm, query = ScriptedLLM(GOOD), "  How do I reset my ＶＰＮ password?\r\n"
    result = resolve(StandInModel(0.19, GOOD), query, llm=llm, writer=writer)
    assert (result.status, result.text, result.variants) == (Status.BYPASS_CLASSIFIER_INDEPENDENT, query, ())
    assert not llm.calls


def test_a_sure_reading_replaces_the_text_with_no_llm_call():
    llm = ScriptedLLM(OTHER)
    result = resolve(StandInModel(0.95, GOOD, OTHER), llm=llm)
    assert (result.status, result.text, llm.calls) == (Status.SUCCESS_REWRITTEN, GOOD, [])
    assert levels(result) == ["rules", "gate", "builtin", "guard"]
    assert [variant.text for variant in result.variants] == [GOOD, OTHER]
    assert 0 < sum(variant.weight for variant in result.variants) <= 0.9


@pytest.mark.parametrize(("dependence", "confidence"), [(0.2, 0.9), (0.85, 0.9), (0.99, 0.49)])
def test_when_unsure_the_llm_writes_or_else_the_readings_are_only_variants(dependence, confidence):
    model = StandInModel(dependence, OTHER, confidence=confidence)
    for alone in (resolve(model), resolve(model, llm=ScriptedLLM(GOOD), writer="builtin")):
        assert (alone.status, alone.text, alone.variants[0].text) == (Status.FALLBACK_UNSURE, QUERY, OTHER)
    helped = resolve(model, llm=ScriptedLLM(GOOD))
    assert (helped.text, [variant.text for variant in helped.variants], helped.usage.calls) == (GOOD, [GOOD], 1)
    assert [(source.text, source.turn) for source in helped.sources] == [("Harbor Drive", 0)]


def test_the_thresholds_can_be_set():
    model = StandInModel(0.6, GOOD, confidence=0.3)
    assert resolve(model, skip_below=0.7).status == Status.BYPASS_CLASSIFIER_INDEPENDENT
    assert resolve(model, replace_above=0.5).status == Status.FALLBACK_UNSURE
    assert resolve(model, replace_above=0.5, sure_above=0.2).text == GOOD


def test_the_llm_writer_is_asked_even_when_the_model_is_sure():
    assert resolve(StandInModel(0.99, OTHER), llm=ScriptedLLM(GOOD), writer="llm").text == GOOD


def test_the_guard_holds_the_built_in_model_too():
    result = resolve(StandInModel(0.95, INVENTED, GOOD))
    assert (result.status, result.text) == (Status.ROLLBACK_ENTITY_HALLUCINATION, QUERY)
    assert ([variant.text for variant in result.variants], result.trace[-1].rejected) == ([GOOD], (INVENTED,))
    assert resolve(StandInModel(0.95, INVENTED), llm=ScriptedLLM(GOOD)).text == GOOD


def test_a_sure_reading_that_adds_nothing_leaves_the_query():
    result = resolve(StandInModel(0.95, "how much does it cost", GOOD))
    assert (result.status, result.text, result.variants[0].text) == (Status.BYPASS_MODEL_UNCHANGED, QUERY, GOOD)


def test_a_classifier_replaces_the_gate():
    async def certain(query, history):
        return 1

    model = StandInModel(0.5, GOOD)
    assert resolve(model, classifier=lambda query, history: 0.0).status == Status.BYPASS_CLASSIFIER_INDEPENDENT
    assert not model.calls
    assert resolve(model, classifier=certain).text == GOOD


@pytest.mark.parametrize("answer", [7, "yes", None, float("nan")])
def test_a_classifier_that_gives_no_probability_is_a_model_error(answer):
    result = resolve(StandInModel(0.95, GOOD), classifier=lambda query, history: answer)
    assert (result.status, result.text) == (Status.FALLBACK_MODEL_ERROR, QUERY)
    assert "from 0 to 1" in result.trace[-1].reason


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("<UNCHANGED>。", Status.BYPASS_MODEL_UNCHANGED),
        ("UNCHANGED", Status.BYPASS_MODEL_UNCHANGED),
        ("how much does it cost", Status.BYPASS_MODEL_UNCHANGED),
        (f"改写后：{GOOD}", Status.SUCCESS_REWRITTEN),
        (f'"{GOOD}"', Status.SUCCESS_REWRITTEN),
        (f"<think>maybe Dropbox</think>{GOOD}", Status.SUCCESS_REWRITTEN),
        (f"{GOOD}\nAssistant: 5 dollars.\nUser: Thanks", Status.SUCCESS_REWRITTEN),
        (INVENTED, Status.ROLLBACK_ENTITY_HALLUCINATION),
        ("How much does Harbor Drive " + "file storage service " * 50 + "cost?", Status.ROLLBACK_LENGTH_EXPLODED),
        ("", Status.ROLLBACK_FORMAT_FAILURE),
        (RuntimeError("out of memory"), Status.FALLBACK_MODEL_ERROR),
    ],
)
def test_llm_replies(reply, status):
    result = resolve(StandInModel(0.5, OTHER), llm=ScriptedLLM(reply))
    assert (result.status, result.text) == (status, GOOD if status == Status.SUCCESS_REWRITTEN else QUERY)
    # The model's readings stay unless the LLM gave a usable answer.
    assert (OTHER in [variant.text for variant in result.variants]) == status.startswith(("ROLLBACK", "FALLBACK"))


def test_a_late_llm_leaves_the_query_and_the_readings():
    result = resolve(StandInModel(0.5, OTHER), llm=ScriptedLLM(HANG), deadline_ms=250)
    assert (result.status, result.text, result.variants[0].text) == (Status.FALLBACK_TIMEOUT, QUERY, OTHER)


def test_a_reply_that_repeats_the_old_question_cannot_undo_a_negation():
    result = resolve(
        StandInModel(0.5), "查未发货的订单", chat("查已发货的订单", "共3单。"), llm=lambda _: "查已发货的订单"
    )
    assert result.text == "查未发货的订单"
    assert result.status.startswith("ROLLBACK")


def test_paraphrase_loosens_the_guard_for_the_llm():
    reply = "What is the subscription fee for Harbor Drive?"
    assert resolve(StandInModel(0.5), llm=ScriptedLLM(reply)).text == QUERY
    assert resolve(StandInModel(0.5), llm=ScriptedLLM(reply), paraphrase=True).text == reply


def test_a_reading_that_lost_words_still_lends_what_it_restored_to_the_search():
    query, model = "How much does it cost for schools?", StandInModel(0.95, GOOD)
    model.readings[0].sources = (Source("Harbor Drive", 14, 26, 0, 8, 20),)
    result = resolve(model, query)
    assert (result.status, result.text) == (Status.ROLLBACK_INTENT_CHANGED, query)
    assert [variant.text for variant in result.variants] == [f"{query} Harbor Drive"]
    assert result.variants[0].weight < resolve(StandInModel(0.95, GOOD)).variants[0].weight


def test_wanted_words_that_the_best_reading_lacks_are_offered_after_the_query():
    result = resolve(StandInModel(0.95, GOOD, keywords=["harbor", "drive", "storage"]))
    assert result.text == GOOD
    offered = [(variant.step, variant.text) for variant in result.variants]
    assert offered == [("resolve", GOOD), ("keywords", f"{QUERY} harbor drive storage")]


def test_keywords_that_the_best_reading_has_are_not_offered_again():
    result = resolve(StandInModel(0.95, GOOD, keywords=["harbor", "drive"]))
    assert [variant.text for variant in result.variants] == [GOOD]


def test_an_llms_answer_replaces_the_keywords_too():
    result = resolve(StandInModel(0.5, OTHER, keywords=["harbor"]), llm=ScriptedLLM(GOOD))
    assert [variant.text for variant in result.variants] == [GOOD]
