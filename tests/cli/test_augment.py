import csv
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook
from scripted import HANG, FakeServer, Http

from querylift.files.datasets import read_turns
from querylift.files.tables import write_table

ROWS = [
    {"问题": '如何申请"年假"？', "答案": "第一行\n第二行", "部门": "人事", "kind": "faq"},
    {"问题": "How do I reset my password?", "答案": "=1+1", "部门": "IT", "kind": "faq"},
]
DOCS = (Path(__file__).parents[2] / "docs" / "augment.md").read_text(encoding="utf-8")


@pytest.fixture
def sheet(cli):
    write_table("questions.xlsx", ROWS)
    return "questions.xlsx"


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def llm(server):
    return "--llm", "vllm:m", "--llm-url", server.url


def test_a_sheet_in_and_a_sheet_out_with_no_key(cli, sheet):
    assert cli("augment", sheet, "-n", 5, "-o", "out.xlsx").code == 0
    header, *cells = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()
    assert header == ["id", "parent_id", "query", "reference", "kind", "scores", "original", "部门", "parent_kind"]
    assert len({row[2] for row in cells}) == 10
    assert [(row[1], row[3], row[7]) for row in cells] == [("1", "第一行\n第二行", "人事")] * 5 + [
        ("2", "=1+1", "IT")
    ] * 5


def test_a_csv_opens_in_excel(cli, sheet):
    cli("augment", sheet, "-n", 1, "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["reference"] for row in csv.DictReader(file)] == ["第一行\n第二行", "'=1+1"]


def test_columns_are_named_by_option(cli):
    Path("in.tsv").write_text("Ask\tSay\tRef\nWhere is HR?\tUpstairs\tq7\n")
    options = "--query-column", "Ask", "--reference-column", "Say", "--id-column", "Ref"
    (row,) = parsed(cli("augment", "in.tsv", "-n", 1, *options).out)
    assert (row["id"], row["reference"], row["original"]) == ("q7-1", "Upstairs", "Where is HR?")


def test_bad_rows_are_reported_and_the_others_go_on(cli):
    Path("in.csv").write_text(f"id,question\na,Where is HR?\nb,\na,Who is HR?\nc,{'x' * 8001}\nd,Why print?\n")
    result = cli("augment", "in.csv", "-n", 1)
    assert (result.code, [row["parent_id"] for row in parsed(result.out)]) == (1, ["a", "d"])
    assert re.findall(r"row (\d):", result.err) == ["3", "4", "5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o questions.xlsx", "never overwritten"),
        ("--rejected questions.xlsx", "never overwritten"),
        ("-o a.csv --rejected a.csv", "same place"),
        ("-g synonyms", "Did you mean 'synonym'"),
        ("-g llm", "--llm PROVIDER:MODEL"),
        ("--filter embedding", "--embedder"),
        ("--weight 0.5", "--filter weighted"),
        ("--format deepeval -o a.csv", "-o tests.json"),
        ("-n 5000", "1,000"),
    ],
)
def test_bad_options_cost_nothing(cli, sheet, options, message):
    before = Path(sheet).read_bytes()
    result = cli("augment", sheet, *options.split())
    assert (result.code, result.out, Path(sheet).read_bytes()) == (2, "", before)
    assert message in result.err


def test_quotes_and_line_breaks_survive_a_reply_that_alters_the_reference(cli):
    write_table("in.jsonl", ROWS[:1])
    reply = json.dumps([{"question": '"年假"要怎么申请？', "reference": "别的答案"}])
    with FakeServer(reply) as server:
        (row,) = parsed(cli("augment", "in.jsonl", *llm(server)).out)
    assert (row["query"], row["original"], row["reference"]) == ('"年假"要怎么申请？', ROWS[0]["问题"], ROWS[0]["答案"])


def test_a_paraphrase_of_two_questions_appears_once_and_is_counted(cli):
    with FakeServer("退款该怎么弄") as server:
        result = cli("augment", "-", *llm(server), "--rejected", "no.jsonl", stdin="怎么退款\n如何退款\n")
    assert [row["parent_id"] for row in parsed(result.out)] == ["1"]
    assert "duplicate 1" in result.err
    assert parsed(Path("no.jsonl").read_text())[0]["detail"] == "already belongs to question 1"


def test_rejecting_everything_gives_counts_and_a_warning(cli, sheet):
    result = cli("augment", sheet, "-n", 1, "--filter", "threshold,weighted", "--max-bleu", 0)
    assert (result.code, result.out) == (0, "")
    assert re.search(r"Dropped: \d+ \(threshold \d+", result.err)
    assert "Warning: no variant for 2 of 2 questions" in result.err


def test_a_term_with_two_senses_is_reported(cli):
    Path("terms.txt").write_text("苹果, Apple\n苹果, 水果\n价格, 售价\n")
    result = cli("augment", "-", "--glossary", "terms.txt", stdin="苹果的价格\n")
    assert [row["query"] for row in parsed(result.out)] == ["苹果的售价"]
    assert "'苹果' is in several groups" in result.err


def test_follow_ups_are_labelled_turns(cli):
    cli("augment", "-", "-g", "follow-up", "-n", 1, "-o", "turns.csv", stdin="How do I renew my permit?\n")
    (turn,) = read_turns("turns.csv")
    assert (turn.query, turn.rewrite, len(turn.history)) == ("How do I renew it?", "How do I renew my permit?", 2)


def test_exports_have_each_tools_fields(cli):
    write_table("in.jsonl", [{"query": "Why print?", "reference": "file://a.txt has {{ name }}"}])
    rows = {}
    for tool, name in (("promptfoo", "a.json"), ("ragas", "b.jsonl"), ("deepeval", "c.json")):
        cli("augment", "in.jsonl", "-n", 1, "--format", tool, "-o", name)
        rows[tool] = json.loads(Path(name).read_text())
    assert rows["promptfoo"][0]["vars"]["reference"] == '{{ "" }}file://a.txt has {{ "{" }}{{ "{" }} name }}'
    assert rows["ragas"]["user_input"] == rows["deepeval"][0]["input"] == rows["promptfoo"][0]["vars"]["query"]
    assert rows["ragas"]["reference"] == rows["deepeval"][0]["expected_output"] == "file://a.txt has {{ name }}"


def test_the_report_marks_the_front_and_keeps_text_as_text(cli):
    cli("augment", "-", "--report", "report.html", stdin="What does <b>bold</b> do in HTML?\n")
    page = Path("report.html").read_text()
    assert re.search('<circle [^>]*class="front"', page)
    assert "&lt;b&gt;bold" in page
    assert "<b>bold" not in page


def test_a_dead_llm_keeps_the_old_output_and_a_second_run_asks_only_for_what_failed(cli):
    Path("in.txt").write_text("Why print?\nWhy scan?\n")
    Path("out.jsonl").write_text("old")
    with FakeServer(Http(400)) as server:
        command = "augment", "in.txt", *llm(server), "--concurrency", 1, "-o", "out.jsonl"
        assert (cli(*command).code, Path("out.jsonl").read_text()) == (1, "old")
        server.play("Why should I print?", Http(400))
        assert cli(*command).code == 1
        server.play("Why should I scan?")
        server.requests.clear()
        assert (cli(*command).code, len(server.requests)) == (0, 1)
    assert len(parsed(Path("out.jsonl").read_text())) == 2


def test_the_manual_names_every_option(cli):
    assert set(re.findall(r"--[a-z][a-z-]+", cli("augment", "--help").out)) - set(
        re.findall(r"--[a-z][a-z-]+", DOCS)
    ) == {"--help"}


def start(*arguments, **options):
    command = [sys.executable, "-m", "querylift", "augment", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options)


@pytest.mark.integration
def test_the_same_seed_gives_the_same_output_in_two_processes(cli, sheet):
    Path("terms.txt").write_text("password, passcode, PIN\n申请, 办理\n")
    options = sheet, "--seed", 7, "--glossary", "terms.txt", "-g", "surface,glossary,follow-up", "--filter", "weighted"
    first, second = (start(*options, env={**os.environ, "PYTHONHASHSEED": salt}).communicate()[0] for salt in "12")
    assert first == second != b""


@pytest.mark.integration
def test_a_killed_run_resumes_without_paying_twice(cli):
    Path("in.txt").write_text("".join(f"Where is room {number}?\n" for number in range(10, 15)))
    stuck = threading.Event()

    def reply(messages):
        return f"Where can I find room {re.findall('[0-9]+', messages[-1]['content'])[-1]}?"

    with FakeServer(reply, reply, lambda messages: stuck.set() or HANG) as server:
        command = "in.txt", *llm(server), "--concurrency", 1, "-o", "out.jsonl"
        with start(*command) as first:
            assert stuck.wait(60)
            first.kill()
        server.play(reply)
        assert "saved replies reused 2" in cli("augment", *command).err
    assert (len(parsed(Path("out.jsonl").read_text())), len(server.requests)) == (5, 6)
