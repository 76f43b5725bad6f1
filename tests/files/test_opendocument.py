import zipfile

from querylift.files.datasets import read_turns

CELL = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'


def test_a_libreoffice_sheet_is_read_like_any_workbook(tmp_path):
    rows = "".join(f"<table:table-row>{CELL.format(text)}</table:table-row>" for text in ("question", "年假有几天？"))
    table = f'<table:table table:name="Sheet1">{rows}</table:table>'
    with zipfile.ZipFile(path := tmp_path / "questions.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        book.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    assert [turn.query for turn in read_turns(path)] == ["年假有几天？"]
