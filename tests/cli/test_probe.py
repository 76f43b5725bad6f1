import json
import re
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from local_system import serving

from querylift.augment.probe import read_cases

SHEET = """员工问答,,,
问题,答案,关键词,文档id
如何申请年假？,在系统里提交。,提交,leave
报销发票需要多久？,五个工作日。,五个工作日,expenses
How do I reset my {{password}}?,Use the portal.,portal,password
"""
PAGE = (Path(__file__).parents[2] / "docs" / "probe.md").read_text(encoding="utf-8")


def helpdesk(request, headers):
    """Robust to everything but its planted weakness: it cannot read traditional characters."""
    query = request["query"]
    if query.isascii() or not re.search("[\u4e00-\u9fff]", query):
        return {"answer": "Use the portal.", "sources": [{"id": "password"}]}
    if re.search("[請報銷發]", query):
        return {"answer": "抱歉，我不知道。", "sources": []}
    if len(set(query) & set("申请年假")) >= 2:
        return {"answer": "请在系统里提交。", "sources": [{"id": "leave"}]}
    return {"answer": "需要五个工作日。", "sources": [{"id": "expenses"}]}


@pytest.fixture
def url(cli):
    Path("questions.csv").write_text(SHEET, encoding="utf-8")
    with serving(helpdesk) as url:
        yield url


@pytest.mark.parametrize("check", ["ids", "keywords", "original"])
def test_a_planted_weakness_is_found(cli, url, check):
    run = cli("probe", "questions.csv", "--target", url, "--check", check, "--pass-mark", 1, "--json")
    found = json.loads(run.out)
    assert (run.code, found["format"], found["originals"]["right"]) == (1, 1, 3)
    assert {kind: t["break_rate"] for kind, t in found["by_kind"].items() if t["broke"]} == {"traditional": 1}
    assert found["worst"][0]["kind"] == "traditional"


def test_a_named_generator_uses_the_glossary_of_the_config(cli, url):
    Path("docs.jsonl").write_text('{"id": "leave", "text": "年假须提交申请"}', encoding="utf-8")
    Path("terms.txt").write_text("年假,带薪假", encoding="utf-8")
    Path("ours.toml").write_text('retriever = "docs.jsonl"\nglossary = "terms.txt"')
    named, default = (cli("probe", "questions.csv", "-c", "ours.toml", "--json", *g) for g in (("-g", "glossary"), ()))
    assert list(json.loads(named.out)["by_kind"]) == ["glossary"]
    assert "glossary" not in json.loads(default.out)["by_kind"]


def test_the_summary_and_both_reports(cli, url):
    run = cli("probe", "questions.csv", "--target", url, "--pass-mark", 0.5, "--report", "r.html", "--junit", "r.xml")
    assert run.code == 0
    assert re.search(r"traditional +100\.0%.*Worst examples.*如何申請年假.*PASS", run.out, re.DOTALL)
    assert "如何申請年假" in Path("r.html").read_text(encoding="utf-8")
    assert {s.get("name") for s in ElementTree.parse("r.xml").getroot() if s.get("failures") != "0"} == {
        "probe.traditional"
    }


@pytest.mark.parametrize(
    "output", ["v.xlsx", "v.csv", "v.json --format promptfoo", "v.jsonl --format ragas", "v.json --format deepeval"]
)
def test_every_output_of_augment_gives_the_same_cases(cli, url, output):
    Path("questions.csv").write_text(SHEET + "How much does Harbor Drive cost?,,5 dollars,price\n", encoding="utf-8")
    for name in ("plain.jsonl", output):
        assert cli("augment", "questions.csv", "-g", "surface,follow-up", "-n", 4, "-o", *name.split()).code == 0
    cases = read_cases(output.split()[0])
    assert cases == read_cases("plain.jsonl")
    assert [(case.query, case.keywords, case.ids, case.history) for case in cases] == [
        (case.query, case.keywords, case.ids, ()) for case in read_cases("questions.csv")
    ]
    assert any(variant.history for case in cases for variant in case.variants)


def test_parents_come_from_another_file_and_a_bad_row_does_not_stop_the_rest(cli, url):
    Path("v.csv").write_text("parent_id,query\n1,如何申請年假\n9,orphan\n1,年假怎么申请\n", encoding="utf-8")
    run = cli("probe", "v.csv", "--originals", "questions.csv", "--target", url, "--json")
    assert (run.code, json.loads(run.out)["total"]["break_rate"]) == (1, 0.5)
    assert "v.csv, row 3: its parent '9'" in run.err


def test_a_request_that_does_not_fit_names_the_fix(cli, url):
    with serving(lambda request, headers: (422, {"detail": "question is required"})) as strict:
        run = cli("probe", "questions.csv", "--target", strict)
    assert run.code == 1
    assert re.search("question is required.*--body", run.err)
    assert "FAIL: nothing was measured" in run.out


def test_a_function_may_import_its_neighbours_and_print(cli, url, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("probed_faq.py").write_text("ANSWER = 'portal'")
    Path("app.py").write_text("from probed_faq import ANSWER\ndef ask(query):\n    print(query)\n    return ANSWER")
    run = cli("probe", "questions.csv", "--target", "app.py:ask", "-n", 1, "--json")
    assert json.loads(run.out)["originals"] == {"right": 1, "wrong": 2, "error": 0, "timeout": 0, "unchecked": 0}
    assert "2 of 3 originals were answered wrongly" in run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Name one system"),
        ("--target URL -H s3cret", "a colon"),
        ("--target URL -H 'X-Key: ${QUERYLIFT_UNSET}'", "QUERYLIFT_UNSET is not set"),
        ("--target URL --junit questions.csv", ".xml"),
        ("--target URL --ids-column docs", "no column 'docs'"),
    ],
)
def test_bad_options(cli, url, options, message):
    run = cli("probe", "questions.csv", *shlex.split(options.replace("URL", url)))
    assert (run.code, message in run.err, "s3cret" in run.err) == (2, True, False)


def test_every_option_in_the_manual_exists(cli):
    assert set(re.findall(r"--[a-z][a-z-]*", PAGE)) <= set(re.findall(r"--[a-z][a-z-]*", cli("probe", "--help").out))
