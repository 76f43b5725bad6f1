import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.text.overlap import bleu, rouge_l

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
LATIN = ["how ", "How ", "refund ", "3.5", "1,000", "10-K", "don't ", "&amp;", *" .,?(-\n"]


def sentences(pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@pytest.mark.parametrize("text", ["怎么退款", "退", "refund", "How do I get a refund?"])
def test_a_text_scores_one_against_itself(text):
    assert bleu(text, text) == rouge_l(text, text) == 1


@seeded
@given(sentences([*LATIN, *"怎么退款？，“…Ａ"]), sentences([*LATIN, *"怎么退款？，“…Ａ"]))
def test_chinese_bleu_agrees_with_sacrebleu(candidate, reference):
    reference = f"退{reference}"
    expected = sacrebleu.sentence_bleu(candidate, [reference], tokenize="zh").score / 100
    assert bleu(candidate, reference) == pytest.approx(expected)


@seeded
@given(sentences(LATIN), sentences(LATIN))
def test_english_bleu_agrees_with_sacrebleu(candidate, reference):
    assert bleu(candidate, reference) == pytest.approx(sacrebleu.sentence_bleu(candidate, [reference]).score / 100)


@seeded
@given(*[st.lists(st.sampled_from(["退", "款", "怎", "vpn", "2024"]), min_size=1, max_size=80)] * 2)
def test_rouge_l_agrees_with_the_textbook_table(ours, theirs):
    row = [0] * (len(theirs) + 1)
    for unit in ours:
        above, row = row, [0]
        for at, other in enumerate(theirs):
            row.append(above[at] + 1 if unit == other else max(above[at + 1], row[at]))
    assert rouge_l(" ".join(ours).upper(), "，".join(theirs)) == pytest.approx(2 * row[-1] / (len(ours) + len(theirs)))
