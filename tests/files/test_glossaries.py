import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import ConfigError
from querylift.files import glossaries
from querylift.files.glossaries import read_glossary
from querylift.files.glossary_rules import solr_line, solr_rule
from querylift.files.writing import write_grid

GROUPS = (("FCF", "free cash flow", "自由现金流"), ("年假", "带薪休假"))


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_glossary(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.txt", "# terms\r\nFCF, free cash flow, 自由现金流,\r\n\r\n年假，带薪休假"),
        ("g.txt", "FCF\tfree cash flow\t自由现金流\n年假、带薪休假"),
        ("g.csv", "FCF,free cash flow,自由现金流\n年假,带薪休假,"),
        ("g.csv", "Our terms;;\n;;\nFCF;free cash flow;自由现金流\n年假;带薪休假;"),
        ("g.csv", 'Our terms\n\nTERM,Synonyms,Notes\nFCF,"free cash flow, 自由现金流",ask Li\n年假,带薪休假,'),
        ("g.csv", "term,synonyms\nFCF,free cash flow,自由现金流\n年假,带薪休假"),
        ("g.csv", "术语;同义词1;同义词2\nFCF;free cash flow;自由现金流\n年假;带薪休假;"),
        ("g.csv", "synonyms\nFCF|free cash flow|自由现金流\n年假,带薪休假"),
        ("g.csv", "group,term\n1,FCF\n2,年假\n1,free cash flow\n1,自由现金流\n2,带薪休假"),
        ("g.tsv", "term\tsynonyms\nFCF\tfree cash flow; 自由现金流\n年假\t带薪休假"),
        ("g.json", '[["FCF", "free cash flow", "自由现金流"], ["年假", "带薪休假"]]'),
        ("g.json", '{"version": 1, "groups": [["FCF", "free cash flow", "自由现金流"], ["年假", "带薪休假"]]}'),
        ("g.json", '{"synonyms": ["FCF, free cash flow, 自由现金流", "年假, 带薪休假"]}'),
        ("g.jsonl", '{"term": "FCF", "synonyms": ["free cash flow", "自由现金流"]}\n["年假", "带薪休假"]'),
    ],
)
def test_every_layout_gives_the_same_groups(read, name, text):
    glossary = read(name, text)
    assert (glossary.groups, glossary.expansions) == (GROUPS, {})


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_encodings(read, encoding):
    assert read("g.csv", "术语,同义词\nFCF,free cash flow、自由现金流\n年假,带薪休假", encoding).groups == GROUPS


@pytest.mark.parametrize("top", [[], [["Our terms"], [], ["Term", "Synonyms"]]])
def test_a_workbook(tmp_path, top):
    with (tmp_path / "g.xlsx").open("wb") as stream:
        write_grid(stream, [*top, *GROUPS], ".xlsx")
    assert read_glossary(tmp_path / "g.xlsx").groups == GROUPS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.txt", "PTO => paid time off\nPTO => 年假"),
        ("g.csv", "term,expansions\nPTO,paid time off|年假"),
        ("g.csv", "acronym,definition\nPTO,paid time off\nPTO,年假"),
        ("g.json", '{"PTO": ["paid time off", "年假"]}'),
        ("g.json", '{"expansions": {"PTO": ["paid time off", "年假"]}}'),
    ],
)
def test_one_way_expansions(read, name, text):
    glossary = read(name, text)
    assert (glossary.groups, glossary.expansions) == ((), {"PTO": ("paid time off", "年假")})


def test_a_comma_inside_one_name_stays(read):
    glossary = read("g.csv", 'PP&E,"property, plant and equipment"\nNKE,"Nike, Inc."')
    assert glossary.groups == (("PP&E", "property, plant and equipment"), ("NKE", "Nike, Inc."))


def test_sources_are_joined():
    glossary = read_glossary(read_glossary("finance"), {"PTO": "paid time off"}, [["工单", "ticket"]])
    assert all(term in glossary for term in ("MOIC", "PTO", "工单"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", "a, b\n\nFCF =>", r'g.txt, line 3: nothing after "=>"\. Write'),
        ("g.txt", "=> b", 'line 1: nothing before "=>"'),
        ("g.txt", "a => b => c", "line 1: more than one"),
        ("g.txt", "a, b\nFCF: free cash flow", "line 2: 'FCF: free cash flow' has no synonym"),
        ("g.txt", "# nothing yet", "the glossary is empty"),
        ("g.csv", "term,synonyms\na,b\nc,", "g.csv, row 3: 'c' has no synonym"),
        ("g.csv", 'a,b\nc,"d', "row 2: a quote is never closed"),
        ("g.csv", "term,owner\na,b", "row 1: .* synonyms or expansions column; found 'term', 'owner'"),
        ("g.json", '{"a": {"b": 1}}', "term 'a' must be a list of texts"),
        ("g.json", '[["a", "b"],\n]', "line 2: not valid JSON"),
        ("g.json", "7", "must be a list of groups"),
    ],
)
def test_a_broken_rule_is_named(read, name, text, message):
    with pytest.raises(ConfigError, match=message):
        read(name, text)


def test_a_mistyped_name_lists_the_bundled_ones():
    with pytest.raises(ConfigError, match=r"finanse: no such glossary.*finance"):
        read_glossary("finanse")


def test_reading_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(glossaries, "MAX_TERMS", 3)
    with pytest.raises(ConfigError, match="line 2: a glossary holds at most 3 terms"):
        read("g.txt", "a, b\nc, d\nbroken =>")


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.text("ab年,，、;|=>＝＞\\#[ ", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=4))
def test_any_terms_survive_solr_syntax(terms):
    assert solr_rule(solr_line(terms), "") == ("", tuple(terms), ())


def test_terms_that_look_like_headers_are_still_terms(read):
    assert len(read("g.json", '{"FCF": "free cash flow", "company": "firm", "ticker": "stock code"}')) == 3
    assert read("g.csv", "FCF,free cash flow\nalias,别名").groups == (("FCF", "free cash flow"), ("alias", "别名"))
