import pytest
from stand_in import StandInModel, chat

from querylift import InputError
from querylift.evaluate import profile
from querylift.files.writing import write_table


def test_a_log_is_described_and_its_bad_rows_are_counted(tmp_path):
    rows = [{"query": query} for query in ("FCF of ZQX?", "fcf of ZQX", "年假怎么申请", " ")]
    rows.append({"format": 1, "query": "Is it free?", "text": "Is Sync free?", "history": chat("What is Sync?")})
    write_table(log := tmp_path / "log.jsonl", rows)
    found = profile(log, settings={"glossary": "finance", "model": StandInModel()})
    assert (found.queries, found.languages, found.follow_ups) == (4, {"en": 0.75, "zh": 0.25}, 0.25)
    assert (found.unknown_acronyms, found.shares["repeats"]) == ({"ZQX": 2}, 0.25)
    assert found.lengths["characters"]["max"] == 11 and "row 4" in found.warnings[0]
    assert {"resolve", "terms", "cache"} <= found.worth_trying.keys() and "hyde" not in found.worth_trying


def test_follow_ups_need_histories_or_conversation_ids(tmp_path):
    log, setup = tmp_path / "log.csv", {"model": StandInModel()}
    write_table(log, [{"query": query} for query in ("What is Sync?", "Is it free?")])
    assert profile(log, settings=setup).follow_ups is None
    write_table(log, [{"query": query, "session_id": "a"} for query in ("What is Sync?", "Is it free?")])
    assert profile(log, settings=setup).follow_ups == 0.5


def test_a_file_with_no_queries_is_refused(tmp_path):
    write_table(log := tmp_path / "log.jsonl", [{"frage": "a"}])
    with pytest.raises(InputError, match="row 1: no query column"):
        profile(log)
