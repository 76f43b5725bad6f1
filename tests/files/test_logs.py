import pytest
from stand_in import chat

from querylift.batch import read_rows
from querylift.errors import InputError
from querylift.files import logs
from querylift.files.datasets import read_log_turns
from querylift.files.writing import write_table

EXPORT = """HR小助手 会话明细

时间,会话ID,用户问题,机器人回复
2026/11/3 9:58,S1,,您好。
2026/11/3 9:59,S1,年假有几天？,十天。
2026/11/3 9:59,S2,病假呢？,
2026/11/3 10:00,S1,怎么申请？,在OA提交。
"""


def read(path):
    return [(turn.id, turn.query, [said.content for said in turn.history]) for turn in read_log_turns(path)]


def test_a_bots_export_gives_each_turn_its_own_conversation(tmp_path, caplog):
    (log := tmp_path / "log.csv").write_bytes(EXPORT.encode("gbk"))
    histories = [["您好。"], [], ["您好。", "年假有几天？", "十天。"]]
    assert read(log) == list(zip("234", ("年假有几天？", "病假呢？", "怎么申请？"), histories, strict=True))
    assert not caplog.text
    assert [[said.content for said in row.history()] for row in read_rows(log)] == [[], *histories]


def test_a_log_with_the_newest_row_first_gets_one_warning(tmp_path, caplog):
    lines = EXPORT.splitlines()
    (log := tmp_path / "log.csv").write_text("\n".join([lines[2], *lines[:2:-1]]), encoding="utf-8")
    read(log)
    assert caplog.text.count("sort the log from oldest to newest") == 1 and "row 4" in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        [{"id": "a", "messages": chat("What is Sync?", "A tool.", "Is it free?")}],
        [{"id": "a", **message} for message in chat("What is Sync?", "A tool.", "Is it free?")],
    ],
)
def test_turns_of_one_conversation_get_ids_of_their_own(tmp_path, rows):
    write_table(log := tmp_path / "log.xlsx", rows)
    assert read(log) == [("a-1", "What is Sync?", []), ("a-3", "Is it free?", ["What is Sync?", "A tool."])]


def test_a_test_set_is_not_taken_for_a_log(tmp_path):
    write_table(path := tmp_path / "set.csv", [{"question": role, "role": role} for role in ("user", "agent", "boss")])
    assert read(path) == [("1", "user", []), ("2", "agent", []), ("3", "boss", [])]
    write_table(path, [{"frage": "Is it free?", "history": chat("What is Sync?"), "rewrite": "Is Sync free?"}])
    with pytest.raises(InputError, match="row 2: it has no query column"):
        read(path)
    write_table(path, [{"session_id": 1, "query": "", "rewrite": "Is Sync free?"}])
    with pytest.raises(InputError, match="row 2: the query is empty"):
        read(path)


def test_the_longest_silent_conversation_is_forgotten(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_MOST_CONVERSATIONS", 2)
    write_table(log := tmp_path / "log.jsonl", [{"session_id": name, "query": name} for name in "abacab"])
    assert [history for _, _, history in read(log)[-2:]] == [["a", "a"], []]
