import json
from pathlib import Path

import pytest
from scripted import FakeServer, Http
from stand_in import chat

from querylift import handbook

QUERY, GOOD = "How much does it cost?", "How much does Harbor Drive cost?"
CORPUS = ("--corpus", handbook.PASSAGES)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def history(tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(chat("What is Harbor Drive?", "Our file storage.")))
    return "--history", "chat.json"


def test_version(cli):
    assert cli("--version").out.startswith("querylift 0.")


def test_demo_shows_both_languages_before_and_after(cli):
    result = cli("demo")
    assert (result.code, result.err) == (0, "")
    assert all(
        text in result.out for text in ("那外包员工呢？", "外包员工每年有多少天年假？", QUERY, "before", "after", "✓")
    )


def test_rewrite_prints_the_text_alone_or_json_or_an_explanation(cli, history):
    with FakeServer(GOOD) as server:
        command = ("rewrite", QUERY, *history, "--writer", "llm", "--llm", "openai:m", "--llm-url", server.url)
        assert cli(*command).out == GOOD + "\n"
        assert json.loads(cli(*command, "--json").out)["status"] == "SUCCESS_REWRITTEN"
        assert '"Harbor Drive" from turn 1' in cli(*command, "--explain").out
        server.play(Http(401))
        failed = cli(*command)
    assert (failed.code, failed.out) == (0, QUERY + "\n")
    assert "HTTP 401" in failed.err


def test_expansions_follow_the_text_and_chinese_is_not_escaped(cli):
    first, second = cli("rewrite", "-", "--glossary", "finance", stdin="FCF是多少\n").out.splitlines()
    assert first == "FCF是多少"
    assert second.startswith("  terms: ") and "free cash flow" in second
    assert "年假" in cli("rewrite", "年假", "--json").out


def test_users_text_is_neither_markup_nor_control_codes(cli):
    out = cli("rewrite", "[/bold] a\x1b[2Jb", "--explain").out
    assert "[/bold]" in out and "\x1b" not in out


def test_bad_rows_are_reported_in_place_and_the_rest_go_on(cli):
    rows = ['{"_id": "a", "text": "年假"}', "{broken", '{"query": ""}', json.dumps({"query": "x" * 9000})]
    rows += ['{"query": "q", "history": [{"role": "pirate", "content": "arr"}]}', '{"id": "z", "query": "last"}']
    result = cli("rewrite", "--input", "-", stdin="\n".join(rows))
    written = records(result.out)
    assert ["error" in record for record in written] == [False, True, True, True, True, False]
    assert written[0].keys() >= {"id", "query", "text", "status", "ms", "variants", "trace"}
    assert (written[0]["id"], written[-1]["id"], result.code) == ("a", "z", 1)
    assert "stdin, row 4" in result.err and "2 done, 4 bad" in result.err


def test_a_missing_input_leaves_an_old_output_alone(cli):
    Path("out.jsonl").write_text("precious")
    assert cli("rewrite", "--input", "typo.jsonl", "-o", "out.jsonl").code == 2
    assert Path("out.jsonl").read_text() == "precious"


def test_search_finds_more_with_the_history_than_without(cli, history):
    assert cli("search", QUERY, *history, *CORPUS, "-k", 1).out.startswith("1. en-drive-price")
    raw = json.loads(cli("search", QUERY, *history, *CORPUS, "--no-rewrite", "--json").out)
    assert (raw["text"], raw["variants"]) == (QUERY, [])
    assert "found by" in cli("search", QUERY, *history, *CORPUS, "--explain").out


@pytest.mark.parametrize(
    ("filters", "languages"),
    [(["lang=zh"], {"zh"}), (['{"lang": "en"}'], {"en"}), (["lang=zh", "lang=en"], {"zh", "en"}), (["lang=fr"], set())],
)
def test_filters(cli, filters, languages):
    result = cli("search", "VPN", *CORPUS, "--json", *(f"--filter={one}" for one in filters))
    assert {hit["metadata"]["lang"] for hit in json.loads(result.out)["hits"]} == languages


def test_search_takes_a_config_and_a_sheet(cli):
    Path("querylift.toml").write_text(f"retriever = {json.dumps(str(handbook.PASSAGES))}")
    Path("questions.csv").write_text("编号,问题\n7,重置VPN密码\n", encoding="utf-8")
    assert cli("search", "-c", "querylift.toml", "--input", "questions.csv", "-k", 2, "-o", "out.jsonl").code == 0
    [record] = records(Path("out.jsonl").read_text(encoding="utf-8"))
    assert (record["id"], record["text"], record["hits"][0]["id"]) == ("7", "重置VPN密码", "zh-vpn-password")
    assert [hit.keys() for hit in record["hits"]] == [{"id", "score"}] * 2


def test_hybrid_search_and_reranking_are_chosen_by_options(cli, monkeypatch):
    Path("docs.jsonl").write_text('{"id": "a", "text": "cats purr"}\n')
    vectors, scores = {"data": [{"embedding": [1, 0]}]}, {"results": [{"index": 0, "relevance_score": 0.25}]}
    with FakeServer(Http(200, vectors)) as embedder, FakeServer(Http(200, scores)) as reranker:
        monkeypatch.setenv("OPENAI_BASE_URL", embedder.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        options = ("--corpus", "docs.jsonl", "--embedder", "openai:e", "--reranker", reranker.url)
        assert cli("search", "kitten", *options).out.startswith("1. a  0.25")
        assert "No document matches" in cli("search", "kitten", *options, "--mode", "bm25").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["rewrite"], ["one query", "--input"]),
        (["rewrite", "q", "--history", "typo.json"], ["typo.json", "no such file"]),
        (["rewrite", "q", "-c", "typo.toml"], ["typo.toml", "no such file"]),
        (["rewrite", "q", "--expand", "hide"], ["'hide'", "multi-query, hyde"]),
        (["rewrite", "q", "--expand", "hyde"], ["needs an LLM", "--llm"]),
        (["rewrite", "q", "--glossary", "terms.txt"], ["terms.txt, line 2"]),
        (["rewrite", "-i", "terms.txt", "-o", "out.csv"], ["JSON Lines", ".jsonl"]),
        (["search", "q"], ["--corpus"]),
        (["search", "q", "--corpus", "empty.jsonl"], ["empty.jsonl"]),
        (["search", "q", *CORPUS, "--mode", "dense"], ["--embedder"]),
        (["search", "q", *CORPUS, "--filter", "hr"], ["team=hr"]),
    ],
)
def test_mistakes_name_their_cause_and_fix(cli, arguments, words):
    Path("terms.txt").write_text("FCF, free cash flow\nEPS =>\n")
    Path("empty.jsonl").touch()
    result = cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert all(word in result.err for word in words) and "bug" not in result.err


def test_rewrite_translates_only_into_the_language_of_the_configs_corpus(cli):
    Path("corpus.txt").write_text("Annual leave is fifteen days.")
    Path("querylift.toml").write_text('retriever = "corpus.txt"\nexpand = "translate"')
    with FakeServer("年假") as server:
        result = cli("rewrite", "annual leave", "-c", "querylift.toml", "--llm", "openai:m", "--llm-url", server.url)
    assert (result.out, server.requests) == ("annual leave\n", [])
