from contextlib import nullcontext

import pytest
from labelled import TURNS
from scripted import FakeServer, Http

from querylift.evaluate import Runner, evaluate
from querylift.files.writing import write_table

ROWS = [{"id": name, "query": f"{name} warranty"} for name in ("ferry", "tram", "kettle")]
PASSAGE = "A warranty lasts two years and covers parts."


def test_a_second_run_asks_only_for_what_failed_and_keeps_the_first_runs_latency_and_cost(tmp_path):
    write_table(glossary := tmp_path / "terms.csv", [{"term": "tram", "synonyms": "streetcar"}])
    with FakeServer(PASSAGE, Http(400), PASSAGE) as server:
        setup = {"llm": "ollama:m", "llm_url": server.url, "expand": "hyde", "glossary": str(glossary)}
        first, second = evaluate(ROWS, settings=setup), evaluate(ROWS, settings=setup)
        assert (first.measures["fallbacks"].mean, len(server.requests)) == (1 / 3, 4)
        assert second.outputs["terms+hyde"][0] == first.outputs["terms+hyde"][0]
        assert second.measures["llm_calls_per_10k"].mean == 10_000 and "2 outputs came from" in second.warnings[0]
        evaluate(ROWS, settings=setup, runner=Runner(fresh=True, concurrency=3))
        write_table(glossary, [{"term": "tram", "synonyms": "trolley bus"}])
        evaluate(ROWS, settings=setup)
        assert len(server.requests) == 10


def test_a_function_is_resumed_after_an_interruption_but_never_after_a_finished_run(tmp_path):
    calls, script = tmp_path / "calls", tmp_path / "mine.py"
    script.write_text(f"def mine(query):\n    with open({str(calls)!r}, 'a') as f: f.write('x')\n    return query")

    def stop_after_five():
        if calls.stat().st_size == 5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        evaluate(TURNS, f"{script}:mine", runner=Runner(progress=lambda label, total: nullcontext(stop_after_five)))
    evaluate(TURNS, f"{script}:mine")
    assert calls.stat().st_size == 16
    evaluate(TURNS, f"{script}:mine")
    assert calls.stat().st_size == 32
