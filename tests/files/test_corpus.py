import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import InputError, MissingExtraError
from querylift.files.chunks import chunk_markdown, chunk_text
from querylift.files.corpus import Document, corpus_fingerprint, read_corpus
from querylift.files.tables import write_table


def write_pdf(path, *pages):
    pypdf = pytest.importorskip("pypdf")
    name, mapping = pypdf.generic.NameObject, pypdf.generic.DictionaryObject
    font = mapping({name("/Subtype"): name("/Type1"), name("/BaseFont"): name("/Helvetica")})
    writer = pypdf.PdfWriter()
    for text in pages:
        page, content = writer.add_blank_page(300, 300), pypdf.generic.ContentStream(None, writer)
        content.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page[name("/Resources")] = mapping({name("/Font"): mapping({name("/F1"): font})})
        page.replace_contents(content)
    writer.write(path)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl.gz"])
def test_a_table_of_passages(tmp_path, suffix):
    write_table(tmp_path / f"c{suffix}", [{"_id": 7, "title": "年假", "text": "十五天", "team": "hr"}])
    assert list(read_corpus(tmp_path / f"c{suffix}")) == [
        Document("7", "年假\n十五天", {"team": "hr", "title": "年假"})
    ]


def test_a_folder_is_chunked_and_what_is_left_out_is_named(tmp_path, caplog):
    (tmp_path / "hr").mkdir()
    (tmp_path / "hr/leave.md").write_text("# Leave\n## Annual\n15 days.\n```\n# code\n```\n## Sick\nTen.")
    (tmp_path / ".hidden.md").write_text("secret")
    (tmp_path / "plan.docx").write_text("x")
    assert [(one.id, one.text) for one in read_corpus(tmp_path)] == [
        ("hr/leave.md#1", "Leave > Annual\n15 days.\n```\n# code\n```"),
        ("hr/leave.md#2", "Leave > Sick\nTen."),
    ]
    assert "plan.docx" in caplog.text


@pytest.mark.integration
def test_a_folder_of_pdfs(tmp_path, caplog):
    write_pdf(tmp_path / "a.pdf", "Free cash flow rose", "Debt fell")
    write_pdf(tmp_path / "scan.pdf", "")
    (tmp_path / "broken.pdf").write_text("not a PDF")
    found = [(one.id, one.text, one.metadata["page"]) for one in read_corpus(tmp_path)]
    assert found == [("a.pdf#1", "Free cash flow rose", 1), ("a.pdf#2", "Debt fell", 2)]
    assert "run OCR" in caplog.text
    assert "broken.pdf cannot be read" in caplog.text


def test_a_pdf_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    (tmp_path / "a.pdf").write_text("%PDF")
    with pytest.raises(MissingExtraError, match=r"\[pdf\]"):
        list(read_corpus(tmp_path))


def test_an_empty_corpus_and_a_duplicate_id(tmp_path):
    with pytest.raises(InputError, match="the corpus is empty"):
        list(read_corpus(tmp_path))
    write_table(tmp_path / "c.jsonl", [{"id": 7, "text": "a"}, {"id": "7", "text": "b"}])
    with pytest.raises(InputError, match="row 2: duplicate id '7'"):
        list(read_corpus(tmp_path / "c.jsonl"))


def test_the_fingerprint_follows_the_documents_alone(tmp_path):
    (tmp_path / "a.md").write_text("one")
    before = corpus_fingerprint(tmp_path)
    (tmp_path / "logo.png").write_text("x")
    assert corpus_fingerprint(tmp_path) == before
    (tmp_path / "a.md").write_text("two")
    assert corpus_fingerprint(tmp_path) != before


def test_each_part_of_a_long_table_keeps_its_header():
    head = "| plan | price |\n|---|---|\n"
    chunks = [chunk for _, chunk in chunk_markdown(head + "| Pro | 10 |\n" * 20, limit=100)]
    assert len(chunks) > 1
    assert all(chunk.startswith(head) for chunk in chunks)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab 年假。，.\n😀", max_size=200), st.integers(8, 80))
def test_chunks_lose_nothing_and_keep_to_the_limit(text, limit):
    chunks = chunk_text(text, limit)
    assert "".join("".join(chunks).split()) == "".join(text.split())
    assert all(0 < len(chunk.encode()) <= limit for chunk in chunks)
