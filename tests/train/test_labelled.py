import pytest
from labelled import PRODUCTS, TURNS, follow_up
from stand_in import chat

from querylift.errors import InputError
from querylift.files.writing import write_table
from querylift.train.general import read_general
from querylift.train.holding_back import hold_back
from querylift.train.labelled import as_examples, is_follow_up, read_labelled

HISTORY = chat("What is Harbor Drive?", "Our file storage.")


@pytest.fixture
def read(tmp_path):
    def written(rows, name="turns.jsonl"):
        write_table(tmp_path / name, rows)
        return read_labelled(tmp_path / name)

    return written


@pytest.mark.parametrize("name", ["turns.csv", "turns.xlsx"])
def test_a_sheet_teaches_what_json_lines_do(read, name):
    assert as_examples(read(TURNS, name).turns) == as_examples(read(TURNS).turns)


@pytest.mark.parametrize("rewrite", ["where is HR", "Where is HR?", "<UNCHANGED>", " <unchanged> "])
def test_a_rewrite_that_restores_nothing_marks_a_standalone_turn(read, rewrite):
    (turn,) = read([{"query": "where is HR", "history": HISTORY, "rewrite": rewrite}]).turns
    assert turn.rewrite == "where is HR" and not is_follow_up(turn)


def test_rows_that_teach_nothing_are_counted(read):
    turn = {"id": 1, "query": "Is it free?", "history": HISTORY}
    rows = [{"query": "first"}, turn, {**turn, "rewrite": "Is Drive free?"}, {**turn, "rewrite": "Is storage free?"}]
    data = read([*rows, {**turn, "history": 7}, {**turn, "query": "x" * 8001}])
    assert [turn.rewrite for turn in data.turns] == ["Is storage free?"] and data.questions == ("first",)
    for reason in ("have no history", "have no rewrite", "repeat a turn", "cannot be read", "have a query that cannot"):
        assert sum(note.startswith(f"1 row(s) {reason}") for note in data.skipped) == 1


def test_a_decision_log_teaches_corrections_and_what_an_llm_decided(read):
    def decision(query, text, status, writer, **correction):
        fields = {"format": 1, "query": query, "history": HISTORY, "text": text, "status": status}
        return {**fields, "trace": [{"step": "gate"}, {"step": writer}], **correction}

    data = read(
        [
            decision("own?", "Harbor own?", "SUCCESS_REWRITTEN", "builtin"),
            decision("wrong?", "file wrong?", "SUCCESS_REWRITTEN", "builtin", rewrite="Harbor wrong?"),
            decision("asked?", "Harbor asked?", "SUCCESS_REWRITTEN", "llm"),
            decision("alone?", "alone?", "BYPASS_MODEL_UNCHANGED", "llm"),
            decision("refused?", "refused?", "ROLLBACK_ENTITY_HALLUCINATION", "llm"),
        ]
    )
    assert [turn.rewrite for turn in data.turns] == ["Harbor wrong?", "Harbor asked?", "alone?"]
    assert [bool(turn.extra["labelled_by"]) for turn in data.turns] == [False, True, True]
    assert data.skipped[0].startswith("2 row(s) are decisions that no LLM made")
    with pytest.raises(InputError, match="format 2"):
        read([decision("new?", "new?", "BYPASS_CHITCHAT", "rules") | {"format": 2}])


def test_the_follow_ups_that_augment_makes_of_one_question_stay_together(cli, tmp_path):
    (tmp_path / "questions.txt").write_text("".join(f"What is the price of {name.title()} Pro?\n" for name in PRODUCTS))
    assert cli("augment", "questions.txt", "--generator", "follow-up", "-o", "made.jsonl").code == 0
    turns = read_labelled("made.jsonl").turns
    assert len(turns) > len(PRODUCTS) and all(map(is_follow_up, turns))
    rest, held = hold_back(turns, 0.4, 100, seed=0)
    assert held and {turn.rewrite for turn in rest}.isdisjoint(turn.rewrite for turn in held)


def test_whole_conversations_are_held_back(read):
    rows = [{**follow_up(name), "query": f"Its part {n}?"} for name in PRODUCTS for n in range(3)]
    rest, held = hold_back(read(rows).turns, 0.25, 100, seed=1)
    assert (len(rest), len(held)) == (27, 9)
    assert {turn.history for turn in rest}.isdisjoint(turn.history for turn in held)
    with pytest.raises(InputError, match="conversation_id"):
        hold_back(read(rows[:3]).turns, 0.25, 100, seed=1)


def test_an_earlier_follow_up_is_resolved_in_a_later_history(read):
    second = {"query": "Is it free?", "history": HISTORY, "rewrite": "Is Harbor Drive free?"}
    third = {"query": "Why?", "history": [*HISTORY, *chat("Is it free?", "No.")], "rewrite": "Why Harbor Drive?"}
    assert as_examples(read([second, third]).turns)[1].resolved_history[2].content == "Is Harbor Drive free?"


def test_the_general_sample_keeps_its_parts_apart_and_the_test_split_out():
    parts = {name: as_examples(turns) for name, turns in read_general().items()}
    splits = {name: {example.split for example in examples} for name, examples in parts.items()}
    assert splits == {"train": {"train"}, "calibration": {"calibration"}, "check": {"calibration"}}
    assert {one.history[0] for one in parts["check"]}.isdisjoint(one.history[0] for one in parts["calibration"])
