import json

import pytest
from serving import REWRITTEN, TURN, eventually, metric

from querylift.errors import ConfigError
from querylift.files.datasets import read_turns


def rows(path, count):
    eventually(lambda: path.exists() and path.read_bytes().count(b"\n") >= count)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_log_has_each_decision_and_reads_as_turns(serve, documents, tmp_path):
    log = tmp_path / "decisions.jsonl"
    client = serve(decision_log=log, retriever=documents)
    client.post("/playground/compare", json=TURN)
    client.post("/v1/search", json=TURN | {"rewrite": False})
    client.post("/v1/rewrite", json=TURN)
    client.post("/v1/search", json=TURN)
    first, second = rows(log, 2)
    assert list(first) == ["format", "id", "time", "query", "history", "text", "status", "ms", "variants", "trace"]
    assert (first["history"], first["text"], second["text"]) == (TURN["history"], REWRITTEN, REWRITTEN)
    assert [(turn.query, len(turn.history)) for turn in read_turns(log)] == [(TURN["query"], 2)] * 2
    assert log.stat().st_mode & 0o077 == 0


def test_the_log_can_be_rotated_and_its_failure_costs_no_request(serve, tmp_path):
    log = tmp_path / "decisions.jsonl"
    client = serve(decision_log=log)
    log.unlink()
    log.mkdir()
    assert client.post("/v1/rewrite", json=TURN).json()["text"] == REWRITTEN
    eventually(lambda: metric(client, "decision_log_errors_total") == 1)
    log.rmdir()
    client.post("/v1/rewrite", json=TURN)
    assert len(rows(log, 1)) == 1


@pytest.mark.parametrize(
    ("line", "words"), [('{"id": 1, "text": "x"}', "not a decision log"), ('{"format": 2}', "newer")]
)
def test_another_file_is_not_added_to(serve, tmp_path, line, words):
    (log := tmp_path / "file.jsonl").write_text(line)
    with pytest.raises(ConfigError, match=words):
        serve(decision_log=log)


def test_shadow_mode_returns_the_original_and_records_the_rest(serve, documents, tmp_path):
    log = tmp_path / "decisions.jsonl"
    client = serve(shadow=True, decision_log=log, retriever=documents)
    rewrite, search = (client.post(route, json=TURN).json() for route in ("/v1/rewrite", "/v1/search"))
    for answer in (rewrite, search):
        assert (answer["text"], answer["variants"], answer["status"]) == (TURN["query"], [], "BYPASS_SHADOW")
        assert answer["shadow"]["text"] == REWRITTEN
    assert search["hits"] == client.post("/v1/search", json=TURN | {"rewrite": False}).json()["hits"]
    assert [(row["text"], row["shadow"]) for row in rows(log, 2)] == [(REWRITTEN, True)] * 2
    assert metric(client, "decisions_total", status="SUCCESS_REWRITTEN") == 2
