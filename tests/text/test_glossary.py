import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import ConfigError
from querylift.text import glossary as glossary_module
from querylift.text.glossary import Glossary

TERMS = ["AAPL", "FCF", "KYC", "free cash flow", "cash flow", "Fed", "EPS", "GAAP", "IT", "I/O", "C", "HTTP", "ETF"]
GLOSSARY = Glossary(expansions={term: ["x"] for term in [*TERMS, "10-K", "年假", "带薪年假天数", "税", "发票"]})


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("AAPL的FCF是多少", ["AAPL", "FCF"]),
        ("因为KYC不全", ["KYC"]),
        ("去年free cash flow多少", ["free cash flow"]),
        ("带薪年假", ["年假"]),
        ("带薪年假天数", ["带薪年假天数"]),
        ("aapl's ＦＣＦ", ["aapl", "ＦＣＦ"]),
        ("Free-Cash   Flow, then cash flows", ["Free-Cash   Flow", "cash flows"]),
        ("carefree cash flow", ["cash flow"]),
        ("Will the Fed cut? US-GAAP, KYC-related ETFs", ["Fed", "GAAP", "KYC", "ETFs"]),
        ("fed加息，找it部门", ["fed", "it"]),
        ("disk I/O in C, per the 10-K.", ["I/O", "C", "10-K"]),
        ("AAPL2024年的發票", ["AAPL", "發票"]),
        ("除非GAAP允许", ["GAAP"]),
    ],
)
def test_terms_are_found_with_their_offsets(text, typed):
    matches = GLOSSARY.find(text)
    assert [text[match.start : match.end] for match in matches] == [match.text for match in matches] == typed


@pytest.mark.parametrize(
    "text",
    [
        "I fed the cat",
        "I FED THE CAT",
        "export the logo as .eps",
        "logo.EPS",
        "non-GAAP",
        "non GAAP",
        "非GAAP",
        "It is what it is",
        "three steps to FedEx",
        "C++ and C#, plan c",
        "EPS-4012, EPS_MAX, EPS2, 110-K",
        "https and aapl.com",
        "今年假期怎么安排",
        "税务局在哪",
        "",
    ],
)
def test_lookalikes_are_not_terms(text):
    assert GLOSSARY.find(text) == []


def test_a_term_in_two_groups_is_reported_and_its_senses_stay_apart():
    glossary = Glossary([["苹果", "iPhone"], ["苹果", "红富士"], ["iPhone", "苹果"]])
    assert list(glossary.ambiguous()) == ["苹果"]
    assert glossary.find("苹果多少钱")[0].senses == [("iPhone",), ("红富士",)]
    assert glossary.find("红富士多少钱")[0].senses == [("苹果",)]


def test_an_expansion_goes_one_way():
    glossary = Glossary(expansions={"PTO": ["paid time off"]})
    assert "PTO" in glossary
    assert "paid time off" not in glossary


def test_the_digest_follows_the_contents():
    assert Glossary([["a", "b"]]).digest == Glossary([("a", " b")]).digest != Glossary([["a", "c"]]).digest


def test_too_many_terms_are_refused(monkeypatch):
    monkeypatch.setattr(glossary_module, "MAX_TERMS", 3)
    with pytest.raises(ConfigError, match="at most 3 terms"):
        Glossary([["a", "b"], ["c", "d"]])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*TERMS, "年假", " ", "  ", "-", "İ", "ß", "😀", "\n", "s", "."]), max_size=12))
def test_matches_are_ordered_slices_of_the_text(pieces):
    text, end = "".join(pieces), 0
    for match in GLOSSARY.find(text):
        assert end <= match.start < match.end
        assert text[match.start : match.end] == match.text
        assert match.text.casefold().replace(" ", "").startswith(match.term.casefold().replace(" ", ""))
        end = match.end


def test_an_accent_that_is_stored_as_two_characters_matches_a_typed_one():
    glossary = Glossary([["cafe\u0301", "canteen"]], {"re\u0301sume\u0301": ["CV"]})
    assert [match.senses for match in glossary.find("café résumé")] == [[("canteen",)], [("CV",)]]
