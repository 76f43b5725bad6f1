"""The comparison with the peers treats all alike, pays for a reply once, and says so when querylift loses."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scripted import FakeServer, Http

from querylift import handbook
from querylift.evaluate.outputs import Output

ROOT = Path(__file__).parents[2]
PEERS = ROOT / "benchmarks/peers"


@pytest.fixture
def peers(monkeypatch):
    """Imports a module of the benchmark."""
    monkeypatch.syspath_prepend(PEERS)
    return import_module


@pytest.fixture
def folder(peers, tmp_path):
    return peers("run_folder").RunFolder(tmp_path / "run")


def asking(text, **more):
    return {"model": "m", "messages": [{"role": "user", "content": text}], **more}


def result(**rows):
    return {"setup": {"model": "m", "machine": "two cores", "turns": 10}, "rows": rows}


def test_every_request_gets_the_same_temperature_and_cap(peers, folder):
    with FakeServer("hello") as server:
        recorder = peers("proxy").Recorder(server.url, folder, 64)
        recorder.answer(asking("a", temperature=0.8, max_completion_tokens=900))
    assert server.requests == [asking("a", temperature=0, max_tokens=64)]


def test_a_resumed_run_restores_the_prompt_cache_and_pays_only_for_new_replies(peers, folder):
    with FakeServer("hello") as server:
        for texts in ("ab", "abc"):
            recorder = peers("proxy").Recorder(server.url, folder, 64)
            for text in texts:
                recorder.answer(asking(text))
    sent = [(request["messages"][0]["content"], request["max_tokens"]) for request in server.requests]
    assert sent == [("a", 64), ("b", 64), ("b", 1), ("c", 64)]
    assert [call.live for call in recorder.take_calls()] == [False, False, True]


def test_a_replayed_call_is_charged_its_recorded_time(peers, folder):
    recorder = peers("proxy").Recorder("http://127.0.0.1/v1", folder, 64)
    response = {"choices": [{"finish_reason": "length"}]}
    folder.save_reply(asking("a", temperature=0, max_tokens=64), response, 3_600_000)

    def work(turn):
        recorder.answer(asking("a"))
        return Output(text=turn.query)

    data = peers("samples").sample(handbook.TURNS, 3)
    timed = peers("timing").run_method("one call", work, data, recorder)
    assert [round((one.ms - one.own_ms) / 1000) for one in timed] == [3600] * 3
    row = peers("scoring").Scoring(data).follow_ups(timed)
    assert (row["calls"], row["cut_off"]) == (3, 3)
    assert row["own_P95"] < 3_600_000 <= row["P50"]


def test_a_failing_server_ends_the_run_and_is_not_recorded(peers, folder):
    with FakeServer(Http(404)) as server:
        recorder = peers("proxy").Recorder(server.url, folder, 64)
        recorder.answer(asking("a"))
    with pytest.raises(SystemExit, match="404"):
        recorder.take_calls()
    assert not folder.path.exists()


def test_rows_of_another_sample_are_dropped_and_a_newer_format_is_refused(folder):
    for turns, method in ((5, "raw"), (9, "joined"), (9, "builtin")):
        folder.save_row("cases", {"turns": turns}, method, {})
    assert list(folder.results("cases")["rows"]) == ["joined", "builtin"]
    (folder.path / "cases.json").write_text('{"format": 2}')
    with pytest.raises(SystemExit, match="format 2"):
        folder.results("cases")


def test_a_larger_sample_holds_the_smaller_one(peers):
    small, large = ({turn.id for turn in peers("samples").sample(handbook.TURNS, size).turns} for size in (7, 20))
    assert (len(small), len(large)) == (7, 20)
    assert small < large


def test_targets_are_held_against_the_hardest_rival(peers):
    rivals = {
        "langchain": {"P95": 9000, "calls": 100, "resolution": 0.6, "degradation": 0.2},
        "llama-index": {"P95": 2500, "calls": 100, "resolution": 0.3, "degradation": 0.1},
        "joined": {"degradation": 0.05},
    }
    llm, both = {"calls": 51, "resolution": 0.9, "degradation": 0.05}, {"calls": 50, "resolution": 0.6}
    results = {
        "cases": result(**rivals, builtin={"P95": 50}, llm=llm, both=both),
        "mtrag": result(**rivals, builtin={"P95": 51, "degradation": 0.04}, llm=llm),
    }
    verdicts = [verdict.strip("*") for *_, verdict in peers("targets").targets(results)]
    assert verdicts == ["met", "missed", "missed", "met", "met", "missed", "not measured"]


def test_the_page_shows_where_we_lose_and_keeps_its_own_text(peers, tmp_path):
    page, manual = tmp_path / "peers.md", (ROOT / "docs/peers.md").read_text(encoding="utf-8")
    page.write_text(manual, encoding="utf-8")
    rows = {
        "joined": {"gain": -0.1, "degradation": 0.2, "P95": 0},
        "langchain": {"gain": 0.12, "degradation": 0.1, "P95": 900},
        "builtin": {"gain": 0.08, "degradation": 0.02, "P95": 40},
    }
    for _ in range(2):
        peers("page").publish(page, {"mtrag": result(**rows)})
    text = page.read_text(encoding="utf-8")
    losses = [line for line in text.splitlines() if line.startswith("| MTRAG |")]
    assert losses == ["| MTRAG | ΔHit@5 | LangChain: +12.0 | querylift, built-in: +8.0 |"]
    assert text.endswith(manual.partition(peers("page").END)[2])
    assert {"-10.0", "+12.0", "2.0%"} < set(ElementTree.parse(tmp_path / "images/peers.svg").getroot().itertext())


@pytest.mark.integration
def test_the_command_runs_the_real_peers_and_then_replays_them(tmp_path):
    for module in ("langchain_classic", "langchain_openai", "llama_index.llms.openai_like"):
        pytest.importorskip(module)
    rewrite = "How heavy is the Larkspur tent?"
    history = [
        {"role": "user", "content": "Is the Larkspur tent waterproof?"},
        {"role": "assistant", "content": "Yes."},
    ]
    follow_up = {"_id": "q", "text": "How heavy is it?", "history": history, "rewrite": rewrite}
    for name, query in (("mtrag-pool", follow_up), ("scifact", {"_id": "q", "text": "shelter mass"})):
        beir = tmp_path / "retrieval" / name
        (beir / "qrels").mkdir(parents=True)
        (beir / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\ttent\t1\n")
        (beir / "corpus.jsonl").write_text(json.dumps({"_id": "tent", "text": "The Larkspur tent weighs 2 kg."}))
        (beir / "queries.jsonl").write_text(json.dumps(query))

    with FakeServer(rewrite) as server:
        command = [sys.executable, PEERS, handbook.TURNS, tmp_path, "--llm-url", server.url, "--run", tmp_path]
        subprocess.run([*command, "--parts", "mtrag", "scifact"], check=True)
        paid = len(server.requests)
        printed = subprocess.check_output([*command, "--parts", "mtrag", "--methods", "llm"], text=True)
    assert len(server.requests) == paid
    assert "| LangChain | 100.0% |" in printed
    mtrag, scifact = (json.loads((tmp_path / f"{part}.json").read_text())["rows"] for part in ("mtrag", "scifact"))
    for name in ("langchain", "llama-index", "llm"):
        assert [mtrag[name][key] for key in ("resolution", "gain", "calls")] == [1, 1, 1]
        assert scifact[name]["calls"] == 1
    assert [scifact[name]["nDCG@10"] for name in ("raw", "langchain", "llama-index", "llama-index-rrf")] == [0, 1, 1, 1]
