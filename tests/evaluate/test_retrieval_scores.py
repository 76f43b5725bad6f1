import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import STORE, TURNS, perfect

from querylift.evaluate import evaluate
from querylift.evaluate.retrieval_scores import retrieval_names, retrieval_scores

IDS = st.sampled_from([f"d{number}" for number in range(16)])


def oracle(name):
    return ir_measures.parse_measure(name.replace("Hit", "Success").replace("Recall", "R").replace("MRR", "RR"))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(IDS, unique=True), st.dictionaries(IDS, st.integers(0, 3), min_size=1), st.integers(1, 12))
def test_every_measure_agrees_with_ir_measures(ranking, grades, k):
    run = {"q": {id: float(-rank) for rank, id in enumerate(ranking)}} if ranking else {}
    expected = ir_measures.calc_aggregate(map(oracle, retrieval_names(k)), {"q": grades}, run)
    assert retrieval_scores(ranking, grades, k) == pytest.approx({n: expected[oracle(n)] for n in retrieval_names(k)})


def test_trec_files_give_the_reported_figures_with_failures_and_spaces_in_ids(tmp_path):
    def flaky(query, history):
        return perfect(query, history) if "blue" not in history[0]["content"] else 1 / 0

    report = evaluate([turn | {"id": f"turn {turn['id']}"} for turn in TURNS], flaky, settings=STORE)
    report.save_runs(tmp_path)
    for run, side in (("flaky", "mean"), ("raw", "raw"), ("reference", "reference")):
        qrels = ir_measures.read_trec_qrels(str(tmp_path / "qrels.txt"))
        ranked = ir_measures.read_trec_run(str(tmp_path / f"{run}.run"))
        expected = ir_measures.calc_aggregate(map(oracle, retrieval_names(5)), qrels, ranked)
        for name in retrieval_names(5):
            assert getattr(report.measures[name], side) == pytest.approx(expected[oracle(name)])
