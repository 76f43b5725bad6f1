import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_in import chat

from querylift.evaluate import evaluate, read_data
from querylift.evaluate.outputs import Output
from querylift.evaluate.text_scores import depends_on_history, invented, text_scores

DRIVE = {"history": chat("What is Harbor Drive?"), "query": "How much is it?", "rewrite": "How much is Harbor Drive?"}
LEAVE = {"history": chat("正式员工有15天年假吗"), "query": "那实习生呢", "rewrite": "实习生有年假吗"}


def scores(row, text):
    (turn,) = read_data([row]).turns
    return text_scores(turn, depends_on_history(turn), Output(text=text))


@pytest.mark.parametrize(
    ("row", "text", "resolved"),
    [
        (DRIVE, "harbor drives: price", True),
        (DRIVE, "How much is Harbor?", False),
        (LEAVE, "实习生的年假天数", True),
        (LEAVE, "那实习生呢", False),
        (DRIVE | {"must_contain": ["HARBOR"]}, "How much is Harbor?", True),
        (DRIVE | {"must_contain": ["Harbor"], "must_not_contain": ["what is"]}, "What is Harbor Drive?", False),
        (DRIVE | {"rewrite": "", "must_contain": ["Harbor"]}, "Harbor", True),
        (DRIVE | {"must_not_contain": ["Beacon"]}, None, False),
    ],
)
def test_resolution(row, text, resolved):
    assert scores(row, text)["resolution"] == resolved


def test_bypass_is_byte_for_byte_and_only_for_standalone_turns_with_a_history():
    alone = DRIVE | {"query": "where is the gym", "rewrite": "Where is the gym?"}
    assert [scores(alone, text)["bypass"] for text in ("where is the gym", "where is the gym ")] == [True, False]
    for row in (DRIVE, alone | {"history": []}, alone | {"rewrite": ""}):
        assert "bypass" not in scores(row, row["query"])
    assert "resolution" not in scores(alone, "where is the gym")


def test_restoration_f1_is_over_the_added_words():
    assert scores(DRIVE, "How much is Harbor today, please?")["restoration_F1"] == pytest.approx(2 * 1 / (3 + 2))
    assert scores(DRIVE, DRIVE["query"])["restoration_F1"] == 0
    assert "restoration_F1" not in scores(DRIVE | {"rewrite": DRIVE["query"]}, DRIVE["query"])


@pytest.mark.parametrize(
    ("row", "text", "words"),
    [
        (DRIVE, "And how much are the harbor drives?", []),
        (DRIVE, "How much is Harbor Drive in Lisbon?", ["Lisbon"]),
        (DRIVE, "How much is the arbor?", ["arbor"]),
        (LEAVE, "实习生有十五天年假吗", []),
        (LEAVE, "实习生有5天年假吗", ["5天"]),
        (DRIVE | {"history": chat("Harbor Drive", *["ok"] * 60)}, "How much are harbor drives?", []),
    ],
)
def test_over_rewriting_reads_the_whole_history(row, text, words):
    assert invented(read_data([row]).turns[0], text) == words


@pytest.mark.parametrize("text", ["", "改写后：实习生有年假吗", "<q>实习生有年假吗</q>", "```\n实习生有年假吗\n```"])
def test_format_failures(text):
    assert scores(LEAVE, text)["format_failure"]


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.lists(st.tuples(*[st.text("年假申请 ab?", min_size=1, max_size=12)] * 2), min_size=1, max_size=5))
def test_the_reported_bleu_is_the_mean_of_sacrebleus(pairs):
    rows = [{"query": f"q{at}", "rewrite": f"假{reference}"} for at, (_, reference) in enumerate(pairs)]
    report = evaluate(rows, lambda query: pairs[int(query[1:])][0])
    each = [sacrebleu.sentence_bleu(text, [f"假{reference}"], tokenize="zh").score for text, reference in pairs]
    assert report.measures["BLEU"].mean == pytest.approx(sum(each) / len(each) / 100, abs=1e-9)
