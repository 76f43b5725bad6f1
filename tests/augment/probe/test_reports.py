from xml.etree import ElementTree

import pytest

from querylift.augment.probe import Case, Prober, Wording, html_page, junit_xml

NASTY = '<script>alert("x")</script> & ]]> \x00\x1b\uffff 退款'


@pytest.fixture(scope="module")
def report():
    def system(query):
        if query == "crash":
            raise ValueError(NASTY)
        return "good" if query in ("how long is a refund", "fine") else f"{NASTY}\ud800"

    typos = [Wording("hwo lnog is a refnud", "typo"), Wording("how long is a refnud", "typo")]
    variants = [*typos, Wording(NASTY, "<b>"), Wording("fine", "<b>"), Wording("crash", "polite")]
    cases = [
        Case("how long is a refund", NASTY, ["good"], variants=variants),
        Case(NASTY, keywords=["good"], variants=[Wording("again", "typo")]),
    ]
    return Prober(target=system, pass_mark=0.9).run(cases)


def test_the_worst_examples_are_the_smallest_changes_of_each_kind(report):
    assert [variant.wording.query for _, variant in report.worst(2)] == ["how long is a refnud", NASTY]


def test_junit_is_well_formed_and_its_counts_are_true(report):
    root = ElementTree.fromstring(junit_xml(report).encode())
    for holder in (root, *root):
        counted = [len(holder.findall(f".//{name}")) for name in ("testcase", "failure", "error")]
        assert counted == [int(holder.get(name)) for name in ("tests", "failures", "errors")]
    # Three broken variants, a wrong original and the missed mark.
    assert (root.get("failures"), root.get("errors"), len(root.findall(".//skipped"))) == ("5", "1", 1)
    assert root.find(".//error").get("message") == r'ValueError: <script>alert("x")</script> & ]]> \x00\x1b\uffff 退款'


def test_users_text_stays_text_in_the_page(report):
    page = html_page(report).encode().decode()
    assert "<script" not in page
    assert "<td><b>" not in page
    assert "&lt;script&gt;" in page
    assert "is below the mark of 90.0%" in page
