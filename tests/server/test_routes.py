import json
import re
from pathlib import Path

import pytest
from scripted import ScriptedLLM
from serving import REWRITTEN, TURN, metric
from stand_in import StandInModel

JSON = {"Content-Type": "application/json"}


def test_a_rewrite_is_the_json_of_the_command_line(serve, cli):
    turn = {"query": "那外包员工呢？", "history": [{"role": "user", "content": "正式员工的年假标准是什么？"}]}
    Path("chat.json").write_text(json.dumps(turn["history"]))
    printed = cli("rewrite", turn["query"], "--history", "chat.json", "--json").out.strip()
    served = serve(model=None).post("/v1/rewrite", json=turn).text
    assert re.sub(r'"ms": [\d.]+', "", served) == re.sub(r'"ms": [\d.]+', "", printed)


def test_a_batch_keeps_its_order_and_goes_on_after_bad_rows(serve):
    rows = [{"id": "a", **TURN}, {"query": " "}, "text", {"id": 7, "query": "hi", "history": 3}, {"query": "VPN?"}]
    results = serve().post("/v1/rewrite/batch", json={"rows": rows}).json()["results"]
    assert [result["id"] for result in results] == ["a", "2", "3", 7, "5"]
    assert [result.get("text") for result in results] == [REWRITTEN, None, None, None, "VPN?"]
    assert results[1]["error"] == "The query is empty."
    assert "'history'" in results[3]["error"]


def test_search_rewrites_unless_told_not_to_and_filters(serve, documents):
    client = serve(retriever=documents)

    def ids(**fields):
        return [hit["id"] for hit in client.post("/v1/search", json=TURN | fields).json()["hits"]]

    assert ids() == ["drive", "laptop"]
    assert ids(rewrite=False, k=1) == ["laptop"]
    assert ids(filter={"team": ["it", "hr"]}) == ["laptop"]


def test_search_says_what_is_missing_or_has_failed(serve):
    response = serve().post("/v1/search", json=TURN)
    assert response.status_code == 409
    assert "--corpus" in response.json()["error"]
    assert serve(retriever=lambda query: 1 / 0).post("/v1/search", json=TURN).status_code == 502


def test_check_is_the_guard(serve):
    client = serve()
    assert client.post("/v1/check", json=TURN | {"candidate": REWRITTEN}).json()["ok"] is True
    verdict = client.post("/v1/check", json=TURN | {"candidate": "How much does Dropbox cost?"}).json()
    assert (verdict["ok"], verdict["status"]) == (False, "ROLLBACK_ENTITY_HALLUCINATION")


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        (b'{"query": ', 400, "not valid JSON"),
        ('{"query": "你好"}'.encode("gbk"), 400, "UTF-8"),
        (b"[" * 200_000, 400, "nested"),
        (b"", 422, "JSON object"),
        (b"[]", 422, "JSON object"),
        (b"{}", 422, "'query' is missing"),
        (b'{"query": 3}', 422, "'query' is wrong"),
        (b'{"query": "\\ud800"}', 422, "Unicode"),
        (b'{"query": "a", "\\ud800": 1}', 422, ""),
        (b'{"query": "%s"}' % (b"a" * 8001), 422, "limit is 8,000"),
        (b'{"query": "a", "history": [{"role": "cat", "content": "b"}]}', 422, "role 'cat'"),
        (b'{"query": "a", "deadline_ms": NaN}', 422, "'deadline_ms'"),
        *((b'{"query": "a", "%s": "x"}' % name, 422, "no field") for name in (b"llm_url", b"glossary", b"api_key")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_gets_a_clear_refusal(serve, body, code, words):
    response = serve().post("/v1/rewrite", content=body, headers=JSON)
    assert response.status_code == code
    assert words in response.json()["error"]


def test_a_form_is_told_to_send_json(serve):
    response = serve().post("/v1/rewrite", data={"query": "hi"})
    assert (response.status_code, "application/json" in response.text) == (415, True)


def test_metrics_count_statuses_stages_tokens_and_the_cache(serve):
    client = serve(llm=ScriptedLLM("How much does Dropbox cost?", REWRITTEN), model=StandInModel(0.95))
    for turn in (TURN, TURN, TURN, {"query": "VPN?"}, {}):
        client.post("/v1/rewrite", json=turn)
    client.get("/my-salary")
    assert metric(client, "decisions_total", status="SUCCESS_REWRITTEN") == 2
    assert metric(client, "decisions_total", status="ROLLBACK_ENTITY_HALLUCINATION") == 1
    assert metric(client, "stage_outcomes_total", stage="rules", outcome="bypass") == 1
    assert metric(client, "stage_seconds_count", stage="llm") == 3
    assert metric(client, "llm_tokens_total", kind="prompt") == 20
    assert (metric(client, "llm_calls_total"), metric(client, "llm_cache_hits_total")) == (2, 1)
    assert metric(client, "requests_total", route="/v1/rewrite", code="422") == 1
    assert metric(client, "requests_total", route="other", code="404") == 1


def test_the_docs_name_every_route_metric_and_option(serve, cli):
    page = (Path(__file__).parents[2] / "docs" / "serve.md").read_text(encoding="utf-8")
    client = serve()
    metrics = set(re.findall(r"# TYPE (\w+)", client.get("/metrics").text))
    assert {name for name in metrics if not name.endswith("_created")} == set(re.findall(r"`(querylift_\w+)`", page))
    assert [path for path in client.get("/openapi.json").json()["paths"] if f" {path}`" not in page] == []
    options = re.findall(r"--[a-z][a-z-]*", cli("serve", "--help").out)
    assert set(re.findall(r"`(--[a-z][a-z-]*)", page)) <= set(options)
