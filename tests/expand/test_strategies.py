import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest
from expanding import expand, outcomes, texts
from scripted import HANG, ScriptedLLM

from querylift.errors import ConfigError, ModelError
from querylift.expand import Auto, Ensemble, HyDE, MultiQuery, build_steps, strategy_names, uses_llm
from querylift.llm import connect
from querylift.search import BM25
from querylift.types import Variant

PASSAGE = "The parking fee is paid monthly."


async def add_a_term(rewrite, context):
    return replace(rewrite, variants=(*rewrite.variants, Variant("parking fee (car park)", step="terms")))


TERMS = SimpleNamespace(name="terms", run=add_a_term)


def test_ensemble_asks_for_both_at_the_same_time():
    both = asyncio.Barrier(2)

    async def reply(messages):
        await both.wait()
        return PASSAGE if "passage" in messages[-1]["content"] else "parking permit"

    result = expand(build_steps("ensemble,hyde", llm=connect(reply), terms=TERMS), "parking fee", seconds=10)
    assert [variant.step for variant in result.variants] == ["terms", "multi-query", "hyde"]
    assert result.usage.calls == 2


@pytest.mark.parametrize(("fault", "outcome"), [(HANG, "late"), (ModelError("down"), "failed")])
def test_one_strategy_drops_out_and_the_others_stay(fault, outcome):
    hyde = HyDE(llm=ScriptedLLM(PASSAGE))
    expand(hyde, "parking fee")  # Word lists load on first use, which must not count against the deadline below.
    step = Ensemble(terms=TERMS, multi_query=MultiQuery(llm=ScriptedLLM(fault)), hyde=hyde)
    result = expand(step, "parking fee", seconds=0.3)
    assert texts(result) == ["parking fee (car park)", PASSAGE]
    assert outcomes(result) == {"multi-query": outcome, "hyde": "expanded"}


def test_the_router_always_expands_terms():
    assert texts(expand(Auto(terms=TERMS), "ERR-4012")) == ["parking fee (car park)"]


def test_what_two_strategies_both_wrote_is_searched_once():
    result = expand(build_steps("multi-query,step-back", llm=ScriptedLLM("parking rules")), "parking fee")
    assert texts(result) == ["parking rules"]
    assert result.trace[-1].rejected == ("parking rules",)


def test_options_and_prompts_reach_the_routers_parts():
    llm = ScriptedLLM()
    steps = build_steps(
        "auto",
        llm=llm,
        domain="tax",
        prompts={"multi-query": "{n} {domain} {query}"},
        options={"multi_query": {"n": 2}},
    )
    expand(steps, "parking fee")
    assert llm.calls == [[{"role": "user", "content": "2 tax parking fee"}]]


@pytest.mark.parametrize(("corpus", "to"), [(["leave", "pay"], "en"), (["年假"], "zh"), (["leave", "年假"], None)])
def test_translate_learns_the_language_of_a_local_corpus(corpus, to):
    assert build_steps("translate", llm=ScriptedLLM(), retriever=BM25(corpus))[0].to == to


def test_names_as_people_type_them():
    assert strategy_names(" HyDE, multi_query，stepback,hyde,") == ["hyde", "multi-query", "step-back"]
    assert [uses_llm(["terms", "feedback"]), uses_llm("auto")] == [False, True]


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        ("hide", {}, "no strategy called 'hide'. Choose from: terms, .*hyde"),
        ("hyde", {"llm": None}, "'hyde' needs an LLM. Name one with --llm"),
        ("ensemble", {"llm": None}, "'ensemble' needs an LLM"),
        ("terms", {}, "--glossary"),
        ("feedback", {}, "--corpus"),
        ("auto,hyde", {}, "only one of the two"),
        ("hyde", {"options": {"hyde": {"n": 2}}}, "no option 'n'. Its options are: weight, temperature"),
        ("multi-query", {"options": {"multi-query": {"n": 0}}}, "whole number from 1 to 20"),
        ("hyde", {"options": {"hyde": {"weight": "heavy"}}}, "must be a number"),
        ("translate", {"options": {"translate": {"to": "fr"}}}, "'en' or 'zh'"),
        ("hyde", {"prompts": {"hide": "{query}"}}, "no prompt called 'hide'"),
    ],
)
def test_bad_set_up_names_its_cause_and_fix(names, settings, message):
    with pytest.raises(ConfigError, match=message):
        build_steps(names, **{"llm": ScriptedLLM(), **settings})
