from collections import Counter

import pytest
from labelled import TURNS
from scripted import ScriptedLLM, Slow
from stand_in import StandInModel, chat

from querylift import InputError
from querylift.evaluate import evaluate, read_data, tune
from querylift.evaluate.conversations import halves
from querylift.files.writing import write_table
from querylift.search import BM25

WORDS = [first + second for first in ("ba", "ke", "mi", "no", "tu", "zo") for second in ("lak", "rem", "vit", "xon")]
DOCUMENTS = [{"id": word, "text": f"{word}ware manual"} for word in WORDS]
# No query shares a word with its document, so only an expansion can find it.
QUERIES = [{"id": word, "query": word.upper(), "ground_truth_ids": [word]} for word in WORDS]
ROOMY = 60_000


def glossary(words):
    return {word.upper(): [f"{word}ware"] for word in words}


def passage(messages):
    word = next(word for word in WORDS if word.upper() in messages[-1]["content"])
    return f"The {word} system is described in the {word}ware guide for all of its users."


def test_a_strategy_that_pays_is_written_and_the_file_reproduces_its_figures(tmp_path):
    write_table(corpus := tmp_path / "corpus.jsonl", DOCUMENTS)
    found = tune(
        read_data(QUERIES, seed=3), budget_ms=ROOMY, settings={"retriever": corpus, "glossary": glossary(WORDS)}
    )
    assert (found.label, found.gain.change) == ("terms", 1) and found.helps["terms"]["all"] == 1
    found.save(config := tmp_path / "elsewhere/querylift.toml")
    assert "What helps which type of query" in config.read_text()
    again = evaluate(read_data(QUERIES, seed=3, held_out=True), settings=config)
    assert again.pipelines["terms"].per_turn == found.report.pipelines["terms"].per_turn
    assert (again.measures["Hit@5"].mean, again.measures["Hit@5"].n) == (1, 12)


@pytest.mark.parametrize(("held_out_gains", "reason"), [(0, "under 3%"), (2, "within the noise")])
def test_a_gain_that_does_not_hold_up_leaves_the_plain_pipeline(held_out_gains, reason):
    chosen_on, reported_on = halves(read_data(QUERIES).turns, 0)
    known = glossary(turn.id for turn in (*chosen_on, *reported_on[:held_out_gains]))
    found = tune(QUERIES, budget_ms=ROOMY, settings={"retriever": DOCUMENTS, "glossary": known})
    assert (found.label, found.settings.glossary) == ("resolve", None)
    assert reason in " ".join(found.verdict) and "the plain pipeline" in found.verdict[-1]


def test_a_gain_that_degrades_too_many_queries_is_refused():
    decoys = [{"id": f"decoy{n}", "text": "decoy"} for n in range(9)]

    def store(query):
        if query.startswith("EASY"):
            return decoys[:8] if "(" in query else [decoys[8], *decoys[:3], {"id": "good", "text": "x"}]
        return BM25(DOCUMENTS).search(query)

    easy = [{"id": n, "query": f"EASY {n}", "ground_truth_ids": ["good"]} for n in range(8)]
    setup = {"retriever": store, "glossary": glossary([*WORDS, "easy"])}
    found = tune([*QUERIES, *easy], budget_ms=ROOMY, settings=setup)
    terms = next(trial for trial in found.trials if trial.label == "terms")
    assert terms.score > found.trials[0].score and terms.problem == "degrades too many queries"
    assert found.label == "resolve"


def test_no_model_or_store_is_asked_the_same_thing_twice_in_the_trials():
    asked, index, llm = Counter(), BM25(DOCUMENTS), ScriptedLLM(passage)

    def store(query, k):
        asked[query, k] += 1
        return index.search(query, k)

    found = tune(QUERIES, budget_ms=ROOMY, settings={"retriever": store, "llm": llm})
    chosen_on = [turn.query for turn in halves(read_data(QUERIES).turns, 0)[0]]
    assert len(found.trials) > 15 and found.report.measures["Hit@5"].mean == 1
    assert {asked[query, 50] for query in chosen_on} == {1}
    assert max(Counter(map(str, llm.calls)).values()) == 1


def test_a_strategy_over_the_budget_is_stopped_early():
    llm = ScriptedLLM(lambda messages: Slow(0.03, passage(messages)))
    found = tune(QUERIES, budget_ms=20, settings={"retriever": DOCUMENTS, "llm": llm})
    slow = {trial.label: trial.problem for trial in found.trials if trial.label in ("hyde", "ensemble")}
    assert slow == dict.fromkeys(("hyde", "ensemble"), "over the latency budget")
    assert found.settings.llm is None and len(llm.calls) <= 2 * 8


def test_gate_thresholds_are_tuned_on_rewrites_alone():
    rewrite = "What is the amberbox warranty?"
    rows = [TURNS[0] | {"id": word, "history": chat(f"Is amberbox {word}?")} for word in WORDS]
    found = tune(rows, budget_ms=ROOMY, settings={"model": (model := StandInModel(0.75, rewrite))})
    assert (found.settings.replace_above, found.report.measures["resolution"].mean) == (0.5, 1)
    assert len(model.calls) == 12 + 2 * 12


def test_a_hybrids_stores_are_weighed_and_a_reranker_reads_each_pair_once():
    def noisy(query):
        return [{"id": f"noise{n}", "text": f"noise {n}"} for n in range(9)]

    def late_but_right(query):
        return [*({"id": f"near{n}", "text": f"near {n}"} for n in range(3)), {"id": query.lower(), "text": query}]

    def reranker(query, texts):
        read.update((query, text) for text in texts)
        return [0] * len(texts)

    read, store = Counter(), {"type": "hybrid", "retrievers": [noisy, late_but_right]}
    found = tune(QUERIES, budget_ms=ROOMY, settings={"retriever": store, "reranker": reranker})
    assert (found.settings.retriever["weights"], found.gain.change) == ([1, 2], 1)
    chosen_on = {turn.query for turn in halves(read_data(QUERIES).turns, 0)[0]}
    assert {times for (query, _), times in read.items() if query in chosen_on} == {1}


def test_a_log_with_no_labels_is_refused():
    with pytest.raises(InputError, match="querylift profile"):
        tune([{"query": word} for word in WORDS], budget_ms=100)
