import pytest

from querylift import InputError
from querylift.evaluate import evaluate
from querylift.files.chunks import as_labelled


def test_only_a_files_best_chunk_stands_for_it():
    ranking = ["b.md#1", "a.md#2", "a.md#1", "c.md#1", "c.md#2"]
    assert as_labelled(ranking, {"a.md", "c.md#2"}) == ("b.md#1", "a.md", "a.md#1", "c.md#1", "c.md#2")


def test_a_label_may_name_a_file(tmp_path):
    (tmp_path / "hr").mkdir()
    (tmp_path / "hr/leave.md").write_text("# Annual leave\nTen days.\n# Sick leave\nFive days.")
    (tmp_path / "parking.md").write_text("Parking is free.")

    def measures(label):
        rows = [{"query": query, "相关文档": label} for query in ("leave", "parking")]
        return evaluate(rows, lambda query: query, settings={"retriever": tmp_path}).measures

    found = measures("hr/leave.md")
    assert [found[name].mean for name in ("Hit@1", "Recall@5", "nDCG@10")] == [0.5] * 3
    with pytest.raises(InputError, match=r"no document 'leave'.* look like 'hr/leave\.md'"):
        measures("leave")


def test_a_log_with_no_labels_is_told_that_no_gain_was_measured():
    assert "neither gain nor harm" in evaluate([{"query": "leave"}], lambda query: query).warnings[0]
