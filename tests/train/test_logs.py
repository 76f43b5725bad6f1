import pytest
from stand_in import chat

from querylift.errors import InputError
from querylift.files.writing import write_table
from querylift.train.logs import read_log

SAID = ["What is Harbor Drive?", "File storage.", "Is it free?", "No.", "How much?", "Five euros.", "thanks"]
OTHER = ["年假有几天？", "十五天。"]
TURNS = [{"query": SAID[at], "history": chat(*SAID[:at])} for at in (0, 2, 4, 6)]
MESSAGES = [{"session_id": name, **one} for name, said in (("a", SAID), ("b", OTHER)) for one in chat(*said)]
SHAPES = {
    "conversations.jsonl": [{"id": "a", "messages": [{"role": "system", "content": "Be brief."}, *chat(*SAID)]}],
    "conversations.csv": [{"Conversation": "\n".join(f"{one['role']}: {one['content']}" for one in chat(*SAID))}],
    "turns.jsonl": TURNS,
    "decisions.jsonl": [{"format": 1, **turn, "text": "not a label", "status": "SUCCESS_REWRITTEN"} for turn in TURNS],
    "interleaved.csv": [*MESSAGES[:2], *MESSAGES[-2:], *MESSAGES[2:-2]],
    "messages.xlsx": [{"ID": one["session_id"], "Role": one["role"], "Text": one["content"]} for one in MESSAGES],
    "one-chat.json": chat(*SAID),
    "exchanges.csv": [{"会话ID": 7, "问题": SAID[at], "答案": [*SAID, ""][at + 1]} for at in (0, 2, 4, 6)],
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_of_log_gives_the_same_turns(tmp_path, name):
    write_table(tmp_path / name, SHAPES[name])
    log = read_log(tmp_path / name)
    found = [([said.content for said in turn.history], turn.query, turn.rewrite) for turn in log.turns]
    assert found == [(SAID[:2], SAID[2], ""), (SAID[:4], SAID[4], "")]
    assert log.skipped["of small talk"] == 1 and not log.bad


def test_bad_rows_and_repeats_are_counted_and_a_correction_wins(tmp_path):
    rows = [TURNS[1], {"messages": [{"role": "robot", "content": "hi"}]}, {**TURNS[1], "rewrite": "Is Drive free?"}]
    write_table(tmp_path / "log.jsonl", [*rows, TURNS[1], {**TURNS[2], "query": " "}])
    log = read_log(tmp_path / "log.jsonl")
    assert [turn.rewrite for turn in log.turns] == ["Is Drive free?"]
    assert log.skipped["repeats"] == 2 and [error.number for error in log.bad] == [2, 5]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "it is empty"), ('{"query": "a"}', "1 with no history"), ('{"x": 1}', "1 unreadable")]
)
def test_a_log_with_nothing_to_label_says_why(tmp_path, text, cause):
    (tmp_path / "log.jsonl").write_text(text)
    with pytest.raises(InputError, match=f"{cause}.*messages"):
        read_log(tmp_path / "log.jsonl")
