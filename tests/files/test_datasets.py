import json

import numpy as np
import pytest

from querylift.errors import InputError
from querylift.files.datasets import check_judged_ids, read_beir, read_history_file, read_turns, turns_from
from querylift.files.tables import write_table
from querylift.types import Turn

MESSAGES = [{"role": "user", "content": "年假几天？"}, {"role": "assistant", "content": "15 天。"}]
HISTORY = (Turn("user", "年假几天？"), Turn("assistant", "15 天。"))
ROW = {
    "id": 1,
    "query": "实习生呢",
    "history": MESSAGES,
    "must_contain": ["年假", "1,000"],
    "ground_truth_ids": [7, "b"],
}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl"])
def test_labelled_turns_are_the_same_in_every_format(tmp_path, suffix):
    write_table(tmp_path / f"t{suffix}", [ROW])
    (turn,) = read_turns(tmp_path / f"t{suffix}")
    assert (turn.id, turn.history, turn.must_contain) == ("1", HISTORY, ("年假", "1,000"))
    assert turn.ground_truth_ids == ("7", "b")


def test_lists_and_history_as_people_type_them(tmp_path):
    typed = {"history": "用户：年假几天？\n助手：15 天。", "must_contain": "年假, 1,000", "ground_truth_ids": "7; b"}
    write_table(tmp_path / "typed.csv", [ROW | typed])
    write_table(tmp_path / "clean.jsonl", [ROW])
    assert list(read_turns(tmp_path / "typed.csv")) == list(read_turns(tmp_path / "clean.jsonl"))


def test_a_duplicate_id_names_both_rows(tmp_path):
    write_table(tmp_path / "t.csv", [ROW, ROW])
    with pytest.raises(InputError, match="row 3: duplicate id '1', first used in row 2"):
        list(read_turns(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("h.json", json.dumps(MESSAGES)),
        ("h.json", json.dumps({"messages": MESSAGES})),
        ("h.jsonl", "\n".join(map(json.dumps, MESSAGES))),
        ("h.csv", "Role,Content\nUser,年假几天？\nAssistant,15 天。"),
        ("h.txt", "User: 年假几天？\nAssistant: 15 天。"),
    ],
)
def test_history_files(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_history_file(tmp_path / name) == HISTORY


def test_a_beir_folder(tmp_path):
    write_table(tmp_path / "queries.jsonl.gz", [{"_id": "q1", "text": "judged"}, {"_id": "q2", "text": "not judged"}])
    write_table(tmp_path / "qrels/dev.tsv", [{"query-id": "q1", "corpus-id": f"d{n}", "score": n} for n in (0, 2)])
    turns = read_beir(tmp_path).turns
    assert [(turn.query, turn.ground_truth_ids) for turn in turns] == [("judged", ("d2",))]
    with pytest.raises(InputError, match=r"dev\.tsv, row 3: the corpus has no document 'd2'"):
        check_judged_ids(turns, {"d0"})
    with pytest.raises(InputError, match="Its splits are: dev"):
        read_beir(tmp_path, split="test")


@pytest.mark.parametrize("ids", [("a", "b c"), np.array(["a", "b c"]), str(np.array(["a", "b c"]))])
def test_lists_as_python_and_pandas_hold_them(ids):
    (turn,) = turns_from([{"query": "leave", "ground_truth_ids": ids}], "the rows")
    assert turn.ground_truth_ids == ("a", "b c")


def test_pairs_of_a_role_and_its_content_are_not_questions_and_answers():
    history = [["system", "Be brief."], ["Human", "年假？"], ["ai", "15天"], ["客服", "您好"]]
    (turn,) = turns_from([{"query": "leave", "history": history}], "the rows")
    assert [said.content for said in turn.history] == ["年假？", "15天", "客服", "您好"]
    assert [said.role for said in turn.history] == ["user", "assistant"] * 2


def test_columns_in_memory_are_not_taken_for_rows():
    with pytest.raises(InputError, match="a dict for each turn"):
        turns_from({"query": ["leave", "travel"]}, "the rows")
