import json

import pytest
from labelled import DOCUMENTS, STORE, TURNS, follow_up, idle, inventive, missed, perfect
from scripted import ScriptedLLM
from stand_in import StandInModel

from querylift import ConfigError, InputError, Rewriter
from querylift.evaluate import evaluate


def test_a_good_rewriter_passes_and_an_idle_and_an_inventive_one_fail_the_right_marks():
    report = evaluate(TURNS, [perfect, idle, inventive], settings=STORE)
    assert missed(report, "perfect") == set()
    assert missed(report, "idle") == {"resolution", "ΔHit@5_dependent"}
    assert missed(report, "inventive") == {"resolution", "ΔHit@5_dependent", "over_rewriting", "bypass", "degradation"}
    hits = report.measures["Hit@5"]
    assert (hits.mean, hits.raw, hits.reference) == (1, 4 / 16, 1)
    assert (report.measures["ΔHit@5_dependent"].mean, report.measures["ΔHit@5"].mean) == (1, 12 / 16)
    bad = report.pipelines["inventive"]
    assert bad.measures["degradation"].mean == 4 / 16
    assert (bad.comparisons["Hit@5"].better, bad.comparisons["Hit@5"].worse) == (1, 4)
    assert bad.by["kind"]["standalone"]["degradation"].mean == 1
    assert bad.worst[0]["faults"][:2] == ["degraded", "invented"]
    assert any("too small" in warning for warning in report.warnings)


def test_what_cannot_be_measured_says_what_it_needs_and_never_passes():
    measures = evaluate([{"query": "warranty"}], idle).to_dict()["measures"]
    assert "--corpus" in measures["Hit@5"]["needs"] and "--nli" in measures["intent_preservation"]["needs"]
    assert {one["verdict"] for one in measures.values() if one["mean"] is None} == {"not measured"}
    assert "none of its marks" in evaluate([{"query": "warranty"}], idle).misses[0]
    assert "was not measured" in evaluate(TURNS, perfect, marks={"defaults": None, "MRR": 0.1}).misses[0]


@pytest.mark.parametrize("answer", [lambda: 1 / 0, dict])
def test_a_failed_query_is_a_miss_and_is_listed(answer):
    def flaky(query, history):
        return answer() if "about amberbox" in history[0]["content"] else perfect(query, history)

    report = evaluate(TURNS, flaky, settings=STORE)
    assert (report.measures["Hit@5"].mean, report.measures["resolution"].mean) == pytest.approx((15 / 16, 11 / 12))
    assert [one["id"] for one in report.pipelines["flaky"].failed] == ["amberbox"]


def test_a_store_that_is_down_fails_the_run():
    report = evaluate(TURNS, perfect, settings={"retriever": lambda query: 1 / 0})
    assert report.measures["Hit@5"].mean == 0 and "perfect: every query failed" in report.misses


def test_the_funnel_the_guards_work_and_the_cost_are_counted():
    llm = ScriptedLLM("What is the amberbox warranty?", "What is the ambercam warranty in Lisbon?", "<UNCHANGED>")
    rows = [*TURNS[:3], TURNS[0] | {"id": "again"}, {"id": "first", "query": "hello"}]
    prices = {"prompt_per_million": 2, "completion_per_million": 8}
    with Rewriter(llm=llm, model=StandInModel(), prices=prices) as rewriter:
        result = evaluate(rows, rewriter).pipelines["resolve"]
    assert result.funnel == {"rules": 0.2, "gate": 0, "builtin": 0, "llm": 0.6, "guard": 0.2}
    assert result.stages["llm"]["share"] == 0.8 and result.stages["llm"]["P99"] >= result.stages["llm"]["P50"]
    wanted = {"over_rewriting": 0, "over_rewriting_before_guard": 0.2, "cache_hits": 1 / 4}
    wanted |= {"llm_calls_per_10k": 6000, "tokens_per_10k": 90_000, "cost_per_10k": 0.36}
    assert {name: result.measures[name].mean for name in wanted} == wanted


def test_an_expansion_has_its_own_marks_and_gets_no_credit_for_resolve():
    setup = STORE | {"model": StandInModel(0.95, "What is the amberbox warranty?"), "glossary": {"zz": ["parking"]}}
    rows = [follow_up("amberbox"), {"id": "zz", "query": "zz", "ground_truth_ids": ["parking"]}]
    report = evaluate(rows, ["terms", "terms"], settings=setup, budget_ms=5000)
    assert list(report.pipelines) == ["terms", "resolve"]
    assert (report.measures["ΔHit@5"].mean, report.measures["expansion_gain"].mean) == (1, 0.5)
    marks = {name: one.mark for name, one in report.measures.items() if one.mark is not None}
    assert marks == {"expansion_gain": 0.03, "degradation": 0.03, "P95": 5000} and report.passed


def test_no_pipeline_looks_cheap_by_reading_anothers_cache():
    setup = STORE | {"llm": ScriptedLLM("A warranty lasts two years and covers parts."), "model": StandInModel()}
    report = evaluate([{"query": "warranty"}], ["hyde", "hyde+terms"], settings=setup)
    assert [one.measures["llm_calls_per_10k"].mean for one in report.pipelines.values()] == [10_000, 10_000]


def test_marks_can_be_set_in_any_spelling():
    marks = {"Resolution": "0%", "delta-hit@5 dependent": "off", "P95": None, "p99": "9000ms"}
    assert evaluate(TURNS, idle, settings=STORE, marks=marks).passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"marks": {"resolutoin": 1}}, "Did you mean 'resolution'"),
        ({"marks": {"bypass": 98}}, "Write 0.98 or 98%"),
        ({"marks": {"bypass": "high"}}, "must be a number"),
        ({"baseline": "best"}, "one of: raw, idle"),
        ({"k": 0}, "1 or more"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        evaluate(TURNS, idle, **options)


def test_a_pipeline_or_a_saved_report_can_be_the_baseline(tmp_path):
    both = evaluate(TURNS, {"new": idle, "old": perfect}, settings=STORE, baseline="old")
    assert both.pipelines["new"].comparisons["Hit@5"].worse == 12
    evaluate(TURNS, perfect, settings=STORE).save(saved := tmp_path / "saved.json")

    def slipping(query, history):
        return query if "duskhub" in history[0]["content"] else perfect(query, history)

    def against_saved(rewriter, rows=TURNS, **marks):
        return evaluate(rows, rewriter, settings=STORE, baseline=saved, marks={"defaults": None, **marks})

    assert against_saved(perfect, TURNS[::-1]).passed
    assert missed(against_saved(slipping)) == {"regression"}
    assert against_saved(slipping, regression=0.1).passed
    assert "has Hit@5" in evaluate(TURNS, perfect, baseline=saved).warnings[-1]
    with pytest.raises(InputError, match="none of these turns"):
        against_saved(perfect, [{"id": "new", "query": "warranty"}])
    saved.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="format 2"):
        against_saved(perfect)


def test_a_report_carries_its_settings_but_no_key():
    store = {"type": "http", "url": "http://127.0.0.1:9/search", "headers": {"Authorization": "Bearer hush-hush"}}
    report = evaluate([{"query": "warranty"}], idle, settings={"retriever": store}, k=3).to_dict()
    assert report["settings"]["k"] == 3 and report["settings"]["retriever"]["url"] == store["url"]
    assert "hush" not in json.dumps(report)


def test_a_judged_id_that_the_corpus_lacks_is_refused_with_its_row():
    with pytest.raises(InputError, match=r"row 13: the corpus has no document 'parking'"):
        evaluate(TURNS, idle, settings={"retriever": DOCUMENTS[:-1]})
