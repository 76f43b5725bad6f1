import pytest
from scripted import ScriptedLLM

from querylift.augment import Augmenter, Embedding, Judge, Pareto, Threshold, Weighted
from querylift.errors import ConfigError, ModelError
from querylift.search import open_embedder

QUERY = "如何申请信用卡的临时额度"
CLOSE, CLOSER, TURNED, FAR = (
    "如何申请信用卡的临时额度呢",
    "如何申请信用卡的临时额度啊",
    "信用卡临时额度怎么申请",
    "卡的额度想临时提一提",
)


def selected(filters, candidates, n=None, query=QUERY):
    return Augmenter(filters=filters, n=n).select(query, candidates)


def texts(result):
    return [one.text for one in result.kept]


@pytest.mark.parametrize("filters", [[], [Weighted()], [Pareto()], [Threshold(max_bleu=0.6), Weighted()]])
def test_the_real_paraphrase_wins(filters):
    result = selected(filters, [QUERY, "如何取消信用卡的临时额度", "今天天气不错", TURNED], n=1)
    assert texts(result) == [TURNED]


def test_without_a_filter_the_weighted_score_gives_the_order():
    result = selected([], [FAR, QUERY, "如何取消信用卡的临时额度", "今天天气不错", TURNED])
    assert texts(result) == [TURNED, FAR]
    assert sorted(one.reason for one in result.rejected) == ["copy", "fact", "unrelated"]


def test_a_question_against_itself_scores_one_and_is_dropped():
    (copy,) = selected([], ["怎么退款"], query="怎么退款").rejected
    assert (copy.reason, copy.scores) == ("copy", {"rouge_l": 1, "bleu": 1})


@pytest.mark.parametrize(
    ("query", "candidate", "reason"),
    [
        ("孕妇能吃布洛芬吗", "孕妇不能吃布洛芬吗", "fact"),
        ("How do I enable sync?", "How can I disable sync?", "fact"),
        ("Is 5 GB enough for Slack?", "Will 50 GB do for Slack?", "fact"),
        ("Is 5 GB enough for Slack?", "Will 5 GB do for Teams?", "fact"),
        ("ERR-4012是什么", "ERR-4021是啥意思", "fact"),
        ("How do I enable sync?", "how do i enable sync", "copy"),
        ("How do I enable sync?", "怎么开启sync？", "unrelated"),
        ("How do I enable sync?", "You enable sync in the menu.", "answer"),
    ],
)
def test_the_fixed_checks(query, candidate, reason):
    assert [one.reason for one in selected([], [candidate], query=query).rejected] == [reason]


def test_weighted_follows_its_formula_and_its_weight():
    (best,) = selected([Weighted()], [CLOSE, TURNED, FAR], n=1).kept
    assert best.scores["weighted"] == pytest.approx(
        0.7 * best.scores["rouge_l"] + 0.3 * (1 - best.scores["bleu"]), abs=1e-4
    )
    assert best.text == CLOSE
    assert texts(selected([Weighted(weight=0)], [CLOSE, TURNED, FAR], n=1)) == [FAR]


def test_the_best_n_differ_from_each_other():
    assert texts(selected([Weighted()], [CLOSE, CLOSER, TURNED], n=2)) == [CLOSE, TURNED]


def test_pareto_drops_only_what_is_beaten_on_both():
    query, shuffled, padded = (
        "reset the admin password now",
        "reset admin the password now",
        "reset the admin password for us all",
    )
    result = selected(
        [Pareto()], [shuffled, padded, "password help", "reset the admin password now please"], query=query
    )
    assert [one.text for one in result.rejected] == [padded]


def test_threshold_drops_at_both_ends():
    result = selected([Threshold(max_bleu=0.6)], [CLOSE, TURNED, FAR])
    assert {one.text: one.detail for one in result.rejected} == {
        CLOSE: "BLEU is not below 0.6",
        FAR: "ROUGE-L is below 0.4",
    }


def test_the_judge_ranks_and_ties_go_to_the_lower_bleu():
    replies = {CLOSE: "0.9", TURNED: "9/10", FAR: "0.2", CLOSER: "很相似"}
    judge = Judge(llm=ScriptedLLM(lambda messages: replies[messages[-1]["content"].rpartition("：")[2]]))
    result = selected([judge], replies)
    assert texts(result) == [TURNED, CLOSE]
    assert [one.reason for one in result.rejected] == ["judge", "unscored"]
    assert result.usage.calls == 4


def test_a_judge_that_fails_keeps_nothing_and_says_so():
    result = selected([Judge(llm=ScriptedLLM(ModelError("down")))], [TURNED])
    assert (result.kept, result.errors, result.rejected[0].reason) == ((), ("down",), "unscored")


def test_embedding_scores_by_cosine():
    vectors = {QUERY: [2, 0], TURNED: [9, 1], FAR: [1, 1], CLOSE: [0, 0]}
    embedder = open_embedder(lambda listed: [vectors[text] for text in listed])
    result = selected([Embedding(embedder=embedder)], [FAR, TURNED, CLOSE])
    assert [(one.text, one.scores["embedding"]) for one in result.kept] == [(TURNED, 0.9939)]


@pytest.mark.parametrize(
    "build",
    [
        lambda: Weighted(weight=2),
        lambda: Augmenter(n=0),
        lambda: Augmenter(generators=["surface"]),
        lambda: Augmenter(filters=["pareto"]),
    ],
)
def test_a_bad_setting_is_refused_at_once(build):
    with pytest.raises(ConfigError):
        build()
