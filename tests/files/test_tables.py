import io
import json
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from querylift.errors import InputError
from querylift.files.tables import check_output, read_table, write_table
from querylift.files.writing import write_grid

ROWS = [("7", "年假有几天？", "十五天"), ("8", 'Is "Pro", or Team, cheaper?', "Team\nis")]
CSV = 'id,question,answer\n7,年假有几天？,十五天\n8,"Is ""Pro"", or Team, cheaper?","Team\nis"\n'
RECORDS = [dict(zip(("id", "query", "reference"), row, strict=True)) for row in ROWS]


def read(path, **options):
    rows = read_table(path, ("id", "query", "reference"), **options)
    return [(row.id, row.text("query"), row.text("reference")) for row in rows]


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".jsonl.gz", ".CSV"])
def test_every_format_reads_back_the_same(tmp_path, suffix):
    assert write_table(tmp_path / f"t{suffix}", RECORDS) == 2
    assert read(tmp_path / f"t{suffix}") == ROWS


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_encodings(saved, encoding):
    assert read(saved("t.csv", CSV, encoding)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        'id;question;answer\n7;年假有几天？;十五天\n8;"Is ""Pro"", or Team, cheaper?";"Team\nis"',
        "Test set, March\n\n" + CSV,
        CSV.replace("\n8", "\n,,\n\n8") + ",,\n",
        CSV.replace("id,question,answer", " ID ,Question*,ANSWER"),
        CSV.replace("id,question,answer", "编号,问题（必填）,答案"),
        CSV.replace("\n8", "\nid,question,answer\n8"),
    ],
)
def test_csv_as_people_save_it(saved, text):
    assert read(saved("t.csv", text)) == ROWS


def test_a_workbook_with_a_title_and_numbers_for_ids(tmp_path):
    with (tmp_path / "t.xlsx").open("wb") as stream:
        write_grid(
            stream, [["测试集"], [], ["编号", "问题", "答案"], *([int(id), *rest] for id, *rest in ROWS)], ".xlsx"
        )
    assert read(tmp_path / "t.xlsx") == ROWS


def test_wrapped_json_plain_lines_and_stdin(saved, monkeypatch):
    assert read(saved("t.json", json.dumps({"queries": RECORDS}))) == ROWS
    assert read(saved("t.txt", "one, two\n\n三\n")) == [("1", "one, two", ""), ("2", "三", "")]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    assert read("-") == ROWS


def test_a_named_column_and_the_others_are_kept(saved):
    (row,) = read_table(saved("t.csv", "Ask,owner\nWhy?,Li"), columns={"query": "ask"})
    assert (row.text("query"), row.extra) == ("Why?", {"owner": "Li"})


@pytest.mark.parametrize(
    ("name", "text", "number", "problem"),
    [
        ("t.csv", 'id,query\n1,a\n2,"b\n3,c', 3, "quote is never closed"),
        ("t.csv", "id,query\n1,a\n2,b,b\n3,c", 3, "3 cells under 2 headers"),
        ("t.csv", "id,query\n1,a\n2,\n3,c", 3, "the query is empty"),
        ("t.jsonl", '{"query": "a"}\n{"query": \n{"query": "c"}', 2, "not valid JSON"),
        ("t.jsonl", '{"query": "a"}\n{"query": "\\ud83d"}\n{"query": "c"}', 2, "half of a character"),
    ],
)
def test_a_bad_row_is_reported_and_the_others_go_on(saved, name, text, number, problem):
    errors = []
    assert read(saved(name, text), on_error=errors.append) == [("1", "a", ""), ("3", "c", "")]
    assert [error.number for error in errors] == [number]
    with pytest.raises(InputError, match=f"{name}, row {number}: .*{problem}"):
        read(saved(name, text))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "id,owner\n1,Li", "row 1: no query column; found 'id', 'owner'"),
        ("t.csv", "query,query\na,b", "two columns are named 'query'"),
        ("t.xlsx", "query\na", "cannot be read as a workbook"),
        ("t.pdf", "%PDF", "not read as a table"),
    ],
)
def test_a_fault_of_the_whole_file(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(name, text), on_error=print)


def test_formulas_stay_text(tmp_path):
    rows = [{"query": text} for text in ("=1+1", "+86 电话", "@me", "-rf", "'=kept")]
    write_table(tmp_path / "t.csv", rows)
    write_table(tmp_path / "t.xlsx", rows)
    assert (tmp_path / "t.csv").read_bytes().startswith("\ufeffquery\r\n'=1+1\r\n'+86 电话\r\n'@me".encode())
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    for name in ("t.csv", "t.xlsx"):
        assert [row.values for row in read_table(tmp_path / name)] == rows


def test_the_input_is_never_the_output(saved, tmp_path):
    source = saved("t.csv", CSV)
    (tmp_path / "link.csv").symlink_to(source)
    for output in (source, tmp_path / "link.csv"):
        with pytest.raises(InputError, match="never overwritten"):
            check_output(output, source)
    with pytest.raises(InputError, match="unknown output format"):
        check_output(tmp_path / "t.doc", source)


def test_a_failed_write_leaves_the_old_file(saved, tmp_path):
    target = saved("t.xlsx", "old")
    with pytest.raises(InputError, match="Write JSONL or CSV instead"):
        write_table(target, [{"query": "x" * 40_000}])
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("ab年假,;\t\"'=-\n |", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    st.sampled_from([".csv", ".tsv", ".jsonl"]),
)
def test_any_text_survives_writing_and_reading(tmp_path_factory, queries, suffix):
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    write_table(path, [{"query": query} for query in queries])
    assert [row.text("query") for row in read_table(path)] == queries


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("query", ["苹果, iPhone", "年假", "=== 报销 ===", "AAPL的FCF是多少"])
def test_a_very_short_file_is_not_taken_for_another_encoding(saved, query, encoding):
    assert read(saved("t.txt", query, encoding)) == [("1", query, "")]


def test_a_workbook_with_no_query_column_is_blamed_on_its_table_and_not_on_its_notes(tmp_path):
    with Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Ask before editing")
        book.add_worksheet("Cases").write_row(0, 0, ["Frage", "Antwort"])
    with pytest.raises(InputError, match=r"sheet 'Cases'.*found 'Frage'"):
        read(tmp_path / "t.xlsx")


def test_the_fence_around_a_pasted_table_is_no_row(saved):
    assert [row.text("query") for row in read_table(saved("q.csv", "```csv\nquery\nleave\n```\n"))] == ["leave"]


def test_nan_is_written_as_null_since_json_has_none(tmp_path):
    write_table(tmp_path / "hits.jsonl", [{"text": "NaN", "metadata": {"year": float("nan")}}])
    assert (tmp_path / "hits.jsonl").read_text() == '{"text": "NaN", "metadata": {"year": null}}\n'
