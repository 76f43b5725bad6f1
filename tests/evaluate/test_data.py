import json

import pytest
from labelled import STORE, TURNS, idle, perfect
from stand_in import chat

from querylift import InputError
from querylift.evaluate import evaluate, read_data
from querylift.evaluate.conversations import conversations, halves
from querylift.files.writing import write_table

OUTPUTS = [{"id": turn["id"], "text": perfect(turn["query"], turn["history"]), "ms": 7} for turn in TURNS]


def saved(path, rows):
    write_table(path, rows)
    return path


def test_every_format_gives_the_same_report(tmp_path):
    (wrapped := tmp_path / "wrapped.json").write_text(json.dumps({"queries": TURNS}))
    pairs = [(wrapped, saved(tmp_path / "out.json", OUTPUTS[::-1]))]
    for suffix in ("csv", "xlsx", "json", "jsonl"):
        pairs.append((saved(tmp_path / f"turns.{suffix}", TURNS), saved(tmp_path / f"out.{suffix}", OUTPUTS)))
    first, *others = (evaluate(turns, outputs, settings=STORE) for turns, outputs in pairs)
    assert first.passed and first.measures["P95"].mean == 7
    for other in others:
        assert (other.measures, other.data["digest"]) == (first.measures, first.data["digest"])


def test_stored_hits_are_scored_with_no_store_and_a_missing_output_is_a_miss(tmp_path):
    rows = [row | {"hits": [{"id": "x"}, {"id": row["id"]}]} for row in OUTPUTS[:2]]
    report = evaluate(TURNS[:4], saved(tmp_path / "out.jsonl", [*rows, {"id": TURNS[2]["id"], "error": "late"}]))
    assert (report.measures["MRR"].mean, report.measures["failed"].mean) == (0.25, 0.5)
    assert report.measures["degradation"].mean is None


@pytest.mark.parametrize(
    ("turns", "outputs", "message"),
    [
        ([{"id": 1, "frage": "a"}], OUTPUTS, r"turns.jsonl, row 1: no query column"),
        (TURNS[:1] * 2, OUTPUTS, r"turns.jsonl, row 2: duplicate id"),
        ([{"query": "a", "format": 2, "status": "NEW"}], OUTPUTS, r"turns.jsonl, row 1: the log is in format 2"),
        (TURNS, [{"id": "amberbox", "reply": "a"}], r"out.jsonl, row 1: no output column"),
        (TURNS, OUTPUTS[:1] * 2, r"out.jsonl, row 2: duplicate id"),
        (TURNS, [{"id": "nobody", "text": "a"}], r"out.jsonl has no output for any turn"),
        (TURNS, [OUTPUTS[0] | {"query": "Another?"}], r"out.jsonl, row 1: the query is 'Another\?'"),
        (TURNS, [OUTPUTS[0] | {"ms": "quick"}], r"out.jsonl, row 1: ms"),
        ([], OUTPUTS, r"turns.jsonl"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_row(tmp_path, turns, outputs, message):
    with pytest.raises(InputError, match=message):
        evaluate(saved(tmp_path / "turns.jsonl", turns), saved(tmp_path / "out.jsonl", outputs))


def test_a_beir_folder_brings_its_corpus_and_its_grades(tmp_path):
    saved(tmp_path / "corpus.jsonl", [{"_id": "a", "text": "年假申请"}, {"_id": "b", "text": "病假证明"}])
    saved(tmp_path / "queries.jsonl", [{"_id": "1", "text": "申请"}, {"_id": "unjudged", "text": "证明"}])
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n1\ta\t1\n1\tb\t2\n")
    measures = evaluate(tmp_path, idle).measures
    assert (measures["Recall@5"].mean, measures["nDCG@10"].mean) == pytest.approx((0.5, 1 / (2 + 0.63093)), abs=1e-5)


def test_a_sample_follows_its_seed():
    first, again, other = ([turn.id for turn in read_data(TURNS, sample=5, seed=seed).turns] for seed in (1, 1, 2))
    assert first == again != other and len(first) == 5


def test_no_conversation_is_in_both_halves():
    def turns_of(name):
        yield {"query": f"What is {name}?"}
        yield {"query": f"Is {name} free?", "history": chat(f"What is {name}?", "A tool.")}
        yield {"query": "Why?", "history": chat(f"Is {name} free?", "No.")}

    rows = [row for name in "ABCD" for row in turns_of(name)]
    rows += [{"query": query, "Session ID": 7} for query in ("one", "two", "three")]
    turns = read_data(rows).turns
    groups = [{turn.id for turn in group} for group in conversations(turns)]
    assert list(map(len, groups)) == [3] * 5
    for seed in range(5):
        first, second = ({turn.id for turn in half} for half in halves(turns, seed))
        assert len(first) + len(second) == 15 and all(group <= first or group <= second for group in groups)
    with pytest.raises(InputError, match="one conversation"):
        halves(turns[:3], 0)
