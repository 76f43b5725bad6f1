import pytest
from typer.testing import CliRunner

from querylift.cli.glossary import app
from querylift.errors import InputError
from querylift.files.glossaries import read_glossary

TEXT = "Our property, plant and equipment (PP&E) grew.\n\n中国人民银行（以下简称“央行”）发布公告。"


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "report.txt").write_text(TEXT, encoding="utf-8")
    return tmp_path / "docs"


def invoke(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", "stdout"])
def test_a_draft_loads_as_a_glossary(docs, tmp_path, suffix):
    draft = tmp_path / f"draft{suffix}"
    if suffix == "stdout":
        draft.write_text(invoke("mine", docs).stdout, encoding="utf-8")
    else:
        invoke("mine", docs, "-o", draft)
    assert read_glossary(draft).groups == (("PP&E", "property, plant and equipment"), ("央行", "中国人民银行"))


def test_a_document_is_never_overwritten(docs):
    with pytest.raises(InputError, match="never overwritten"):
        invoke("mine", docs, "-o", docs / "report.txt")
    assert (docs / "report.txt").read_text(encoding="utf-8") == TEXT


def test_finding_nothing_says_what_to_do(docs):
    result = invoke("mine", docs, "--min-count", 2)
    assert result.stdout == ""
    assert "Lower --min-count" in result.stderr


def test_check_lists_the_terms_in_two_groups(tmp_path):
    (tmp_path / "terms.txt").write_text("苹果, iPhone\n苹果, 红富士\n", encoding="utf-8")
    assert "苹果 is in 2 groups: 苹果, iPhone | 苹果, 红富士" in invoke("check", tmp_path / "terms.txt").stdout
