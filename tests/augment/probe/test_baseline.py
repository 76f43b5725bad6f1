import json
from pathlib import Path

import pytest

APP = """
def answer(query):
    return "Sorry." if {forgotten!r} in query.lower() else "It takes 5 days."
"""
QUESTIONS = ["How long does a refund take?", "How long does delivery take?", "How long does a repair take?"]


@pytest.fixture
def probe(cli):
    def run(forgotten, *options, questions=QUESTIONS):
        rows = (f"{question},5 days\n" for question in questions)
        Path("questions.csv").write_text("Test Question,Keywords\n" + "".join(rows))
        Path(f"{forgotten}.py").write_text(APP.format(forgotten=forgotten))
        return cli("probe", "questions.csv", "-n", 2, "--target", f"{forgotten}.py:answer", *options)

    assert run("repair", "--report", "main.json").code == 0
    return run


def test_an_original_that_goes_wrong_fails_only_against_a_baseline(probe):
    assert probe("refund", "--pass-mark", 0.9).code == 0
    run = probe("refund", "--pass-mark", 0.9, "--baseline", "main.json", "--report", "now.json", "--report", "a.html")
    assert run.code == 1 and "FAIL: 3 of the wordings that the baseline had right" in run.out
    assert json.loads(Path("now.json").read_text())["regressions"][0]["query"] == QUESTIONS[0]
    assert all("Right in the baseline" in text for text in (run.out, Path("a.html").read_text()))


def test_a_known_fault_passes_in_a_sheet_that_was_sorted_and_has_grown(probe):
    run = probe("repair", "--baseline", "main.json", questions=["Is a repair free?", *sorted(QUESTIONS)])
    assert run.code == 0 and "PASS: all that the baseline had right" in run.out


def test_a_baseline_that_cannot_hold_anything_is_refused(probe):
    Path("empty.json").write_text("")
    Path("newer.json").write_text('{"format": 2}')
    for run, cause in (
        (probe("repair", "--baseline", "empty.json"), "not a saved probe"),
        (probe("repair", "--baseline", "newer.json"), "format 2"),
        (probe("repair", "--baseline", "main.json", questions=["Where is it?"]), "none of these questions"),
        (probe("repair", "--baseline", "main.json", "--report", "main.json"), "main.json"),
    ):
        assert run.code == 2 and cause in run.err
