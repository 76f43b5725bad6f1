"""What the manual's examples take for granted: a reader's files, an LLM and a RAG system."""

from dataclasses import replace
from pathlib import Path

import pytest
from labelled import DOCUMENTS, PRODUCTS, TURNS
from local_system import serving
from scripted import FakeServer
from stand_in import chat

from querylift.files.writing import write_table
from querylift.llm.providers import PRESETS

ANSWER = "The warranty lasts two years."
SOME = PRODUCTS[:4]


@pytest.fixture
def files(cli):
    for folder in ("docs", "logs"):
        Path(folder).mkdir()
    for name in PRODUCTS:
        Path(f"docs/{name}.md").write_text(f"The {name} warranty lasts two years. It costs little.")
    Path("docs/cash.md").write_text("Apple's free cash flow (FCF) rose in fiscal year 2024.")
    Path("app.py").write_text(f"def answer(query):\n    return {ANSWER!r}\n")
    Path("synonyms.txt").write_text("warranty, guarantee\n")
    Path("terms.csv").write_text("term,synonyms\nwarranty,guarantee\n")
    Path("querylift.toml").write_text('retriever = "docs"\n')
    write_table("chat.json", chat("What is Harbor Drive?", "Our file storage."))

    turns = [{**turn, "ground_truth_ids": [f"{turn['id']}.md"]} for turn in TURNS[:4]]
    for name in ("turns.xlsx", "turns.jsonl", "logs/part-1.jsonl", "decisions.jsonl"):
        write_table(name, turns)
    write_table("langchain.jsonl", [{"id": turn["id"], "text": turn["rewrite"]} for turn in turns])
    asked = [(name, query) for name in SOME[:2] for query in (f"What is {name}?", "What is its warranty?")]
    write_table("log.csv", [{"session_id": name, "question": query, "reply": "A box."} for name, query in asked])
    labels = {name: {"answer": ANSWER, "keywords": "two years", "ground_truth_ids": f"{name}.md"} for name in SOME}
    write_table("questions.xlsx", [{"question": f"How long is the {name} warranty?", **labels[name]} for name in SOME])

    for folder in ("scifact", "DATA/retrieval/financebench-pages"):
        Path(folder, "qrels").mkdir(parents=True)
        write_table(f"{folder}/corpus.jsonl", DOCUMENTS)
        write_table(f"{folder}/queries.jsonl", [{"_id": name, "text": f"{name} warranty"} for name in SOME])
        write_table(f"{folder}/qrels/test.tsv", [{"query-id": name, "corpus-id": name, "score": 1} for name in SOME])


@pytest.fixture
def llm(monkeypatch):
    """Every provider that an example names is this server."""

    def reply(messages):
        prompt = " ".join(message["content"] for message in messages).lower()
        return "yes" if "yes" in prompt and " no" in prompt else "How long does the warranty last?"

    with FakeServer(reply) as server:
        for name, preset in PRESETS.items():
            monkeypatch.setitem(PRESETS, name, replace(preset, url=server.url))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
        yield server


@pytest.fixture
def rag(monkeypatch):
    for name in ("RAG_KEY", "SEARCH_KEY"):
        monkeypatch.setenv(name, "not-a-real-key")
    with serving(lambda request, headers: {"answer": ANSWER}) as url:
        yield url
