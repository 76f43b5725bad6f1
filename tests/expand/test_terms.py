import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import ConfigError
from querylift.expand.periods import find_periods
from querylift.expand.terms import Terms
from querylift.files.glossaries import read_glossary
from querylift.search import BM25, Searcher
from querylift.text.glossary import Glossary
from querylift.types import Context, Rewrite, Status, Variant

FINANCE = Terms(glossary=read_glossary("finance"))


def run(step, rewrite):
    start = Rewrite(rewrite, rewrite, Status.BYPASS_EMPTY_HISTORY) if isinstance(rewrite, str) else rewrite
    return asyncio.run(step.run(start, Context()))


def test_an_unresolved_follow_up_is_expanded_with_its_topic():
    reading = Variant("Acme FCF?", step="resolve", weight=0.75)
    expansion = run(FINANCE, Rewrite("and FCF?", "and FCF?", Status.FALLBACK_UNSURE, (reading,))).variants[-1]
    assert (expansion.text.startswith("Acme FCF (free cash flow"), expansion.weight) == (True, 1)


def test_the_variant_adds_to_the_resolved_question_and_leaves_it_alone():
    result = run(FINANCE, Rewrite("and FCF?", "AAPL FCF?", Status.SUCCESS_REWRITTEN))
    assert result.text == "AAPL FCF?"
    assert [variant.text for variant in result.variants] == ["AAPL (Apple, 苹果公司) FCF (free cash flow, 自由现金流)?"]
    assert (result.trace[0].outcome, result.trace[0].reason) == ("expanded", "AAPL, FCF")


def test_no_cascade_and_no_repeat():
    step = Terms(glossary=Glossary(expansions={"MOIC": ["multiple on invested capital"], "capital": ["funds"]}))
    once = run(step, "MOIC vs MOIC")
    assert [variant.text for variant in once.variants] == ["MOIC (multiple on invested capital) vs MOIC"]
    assert run(step, once).variants == once.variants
    assert step.expand(once.variants[0].text) == []


def test_what_the_user_already_wrote_is_not_added():
    assert Terms(glossary=Glossary([["PTO", "paid time off"]])).expand("Is PTO paid time off?") == []


def test_each_sense_gets_a_variant_and_they_share_the_weight():
    result = run(Terms(glossary=Glossary([["苹果", "iPhone"], ["苹果", "红富士"]])), "苹果多少钱")
    assert [(one.text, one.weight) for one in result.variants] == [
        ("苹果 (iPhone)多少钱", 1),
        ("苹果 (红富士)多少钱", 1),
    ]
    assert "in 2 groups" in result.trace[0].reason


@pytest.mark.parametrize(
    "query",
    ["I fed the cat", "export the logo as .eps", "Is IT ALL on NOW?", "an apple a day", "my USB key, CRM and IP"],
)
def test_everyday_words_are_not_finance(query):
    result = run(FINANCE, query)
    assert (result.variants, result.trace[0].outcome) == ((), "skipped")


@pytest.mark.parametrize(
    ("query", "added"),
    [("$V fees", "Visa"), ("CAT sales", "Caterpillar"), ("毛利率多少", "gross margin"), ("md&a", "管理层讨论与分析")],
)
def test_the_finance_glossary(query, added):
    assert added in FINANCE.expand(query)[0]


def test_the_finance_glossary_has_one_sense_for_each_term():
    assert FINANCE.glossary.ambiguous() == {}
    assert "generally accepted" not in FINANCE.expand("non-GAAP")[0]


@pytest.mark.parametrize(
    ("spelling", "forms"),
    [
        ("Q4 2024", ["Q4 2024", "q4'24", "4Q24", "24Q4", "2024Q4", "2024-Q4", "Q4/2024", "4th quarter of 2024"]),
        (
            "Q4 2024",
            ["fourth quarter 2024", "2024年第四季度", "2024年四季度", "24年Q4", "二〇二四年第4季度", "Ｑ４ ２０２４"],
        ),
        (
            "FY2024",
            ["FY24", "fy 2024", "FY'24", "fiscal 2024", "fiscal year 2024", "2024财年", "24財年", "2024会计年度"],
        ),
        ("Q2 FY2023", ["Q2 FY23", "FY2023Q2", "second quarter of fiscal 2023", "2023财年第二季度"]),
        ("H1 2024", ["1H24", "first half of 2024", "2024年上半年"]),
        ("FY1999", ["FY99"]),
        ("FY2023-2024", ["FY2023/24"]),
    ],
)
def test_the_spellings_of_a_period_agree(spelling, forms):
    for form in forms:
        for frame in ("sales in {}?", "看{}营收"):
            (match,) = find_periods(frame.format(form))
            assert match.text == form
            assert spelling in match.groups[0]


@pytest.mark.parametrize(
    "text", ["Audi Q3", "in 2024", "Q5 2024", "FY245", "verify 2024", "H2O", "SKU-4Q245", "三季度"]
)
def test_what_is_no_period(text):
    assert find_periods(text) == []


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.lists(st.sampled_from(["FCF", "capex", "ROA", "FY24", "Q4", "2024", "营收", "net income", "and"]), max_size=6)
)
def test_expanding_twice_adds_nothing(words):
    for expanded in FINANCE.expand(" ".join(words)):
        assert FINANCE.expand(expanded) == []


def test_search_finds_the_document_that_spells_the_terms_out():
    searcher = Searcher(retriever=BM25({"cash": "Apple free cash flow in fiscal 2024", "other": "Parking rules"}))
    assert asyncio.run(searcher.search(run(Terms(), "AAPL FCF"), Context())).hits == ()
    assert asyncio.run(searcher.search(run(FINANCE, "AAPL FCF"), Context())).hits[0].id == "cash"


def test_a_weight_of_zero_is_refused():
    with pytest.raises(ConfigError, match="above 0"):
        Terms(weight=0)
