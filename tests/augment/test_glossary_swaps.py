import pytest

from querylift.augment import Augmenter, GlossarySwaps
from querylift.text.glossary import Glossary


def swapped(query, *groups, expansions=None, n=None):
    generator = GlossarySwaps(glossary=Glossary(groups, expansions))
    return [one.text for one in Augmenter(generators=[generator], n=n).augment(query).kept]


@pytest.mark.parametrize(
    ("query", "group", "expected"),
    [
        ("buy a phone", ["phone", "iPhone"], "buy an iPhone"),
        ("buy  an iPhone now", ["phone", "iPhone"], "buy  a phone now"),
        ("An employee left", ["employee", "user"], "A user left"),
        ("get a text", ["text", "SMS"], "get an SMS"),
        ("after a period", ["period", "hour"], "after an hour"),
        ("Is plan A cheap?", ["cheap", "affordable"], "Is plan A affordable?"),
        ("Refund rules?", ["refund", "money back"], "Money back rules?"),
        ("What is FCF?", ["FCF", "free cash flow"], "What is free cash flow?"),
        ("list all rules", ["rule", "policy"], "list all policies"),
        ("怎么买手机", ["手机", "iPhone"], "怎么买iPhone"),
        ("VPN密码忘了", ["密码", "password"], "VPN password忘了"),
        ("北京的房价", ["北京", "帝都"], "帝都的房价"),
        ("什么是双十一", ["双十一", "购物节"], "什么是购物节"),
    ],
)
def test_a_listed_swap_is_no_change_of_fact_and_the_sentence_stays_right(query, group, expected):
    assert swapped(query, group) == [expected]


def test_every_combination_comes_once():
    assert sorted(swapped("buy a car", ["buy", "get"], ["car", "auto"])) == ["buy an auto", "get a car", "get an auto"]


def test_an_expansion_goes_one_way():
    assert swapped("AAPL revenue", expansions={"AAPL": ["Apple"]}) == ["Apple revenue"]
    assert swapped("Apple revenue", expansions={"AAPL": ["Apple"]}) == []


def test_senses_are_not_merged():
    groups = ["苹果", "苹果公司", "Apple"], ["苹果", "水果"]
    assert swapped("苹果多少钱", *groups) == []
    assert swapped("苹果和别的水果比", *groups, n=20)
    assert not [text for text in swapped("苹果和别的水果比", *groups, n=20) if "Apple" in text or "公司" in text]


@pytest.mark.parametrize(("n", "expected"), [(50, 50), (None, 100)])
def test_a_huge_product_is_sampled(n, expected):
    groups = [[f"{term}{other}word" for other in "abcdefg"] for term in "abcdefghijklmnopqrst"]
    assert len(set(swapped(" ".join(group[0] for group in groups), *groups, n=n))) == expected


def test_the_glossary_excuses_only_what_it_lists():
    augmenter = Augmenter(glossary=Glossary([["北京", "帝都"]]))
    result = augmenter.select("北京的房价高吗", ["帝都房价高不高", "上海房价高不高"])
    assert [one.text for one in result.kept] == ["帝都房价高不高"]
