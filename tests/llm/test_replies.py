import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.llm.replies import UNCHANGED, parse_list, parse_object, parse_passage, parse_rewrite, parse_score

Q = "How big is the loft?"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Q, Q),
        (f'"{Q}"', Q),
        (f"**Rewritten question:** “{Q}”", Q),
        (f"Rewritten message: {Q}", Q),
        (f"Sure! Here is the standalone question:\n\n{Q}\n\nNote: I replaced 'it'.", Q),
        (f"Here's the rewrite: {Q}", Q),
        (f"The standalone question is: '{Q}'", Q),
        (f"Sure! The standalone question is: {Q}", Q),
        (f"Original: How big is it?\nRewritten: {Q}", Q),
        *[(r, Q) for r in (f"> {Q}", f"*{Q}*", f"Q: {Q}", "How big is **the loft**?")],
        *[
            (f"{r}阁楼有多大？", "阁楼有多大？")
            for r in ("【改写】", "好的，改写后的问题是：", "原问题：多大\n改写后：")
        ],
        ("Is 2**3 less than 3**2?", "Is 2**3 less than 3**2?"),
        ("一、二级建造师怎么考", "一、二级建造师怎么考"),
        (f"```text\n{Q}\n```", Q),
        (f"<rewrite>{Q}</rewrite>", Q),
        (f'{{"original": "How big is it?", "rewritten_query": "{Q}"}}', Q),
        (f"{Q}\nAssistant: 40 square metres.\nUser: Thanks", Q),
        (f"{Q}<|im_end|>", Q),
        (f"<think>it = loft</think>\n{Q}", Q),
        (f"it = loft</think>{Q}", Q),
        ("改写后：阁楼有多大？", "阁楼有多大？"),
        ("改写后的问题：「阁楼有多大？」。", "阁楼有多大？"),
        ("3.5% of what?", "3.5% of what?"),
        ("9:30 的班车还有吗", "9:30 的班车还有吗"),
        ('"Dune" or "Emma"', '"Dune" or "Emma"'),
        ("Unchanged files are skipped by rsync?", "Unchanged files are skipped by rsync?"),
        ("What does [1, 2] mean in {x}?", "What does [1, 2] mean in {x}?"),
        *[(r, UNCHANGED) for r in ("<UNCHANGED>", "<UNCHANGED>。", "UNCHANGED", "`unchanged`.", "改写：<UNCHANGED>")],
        ("<UNCHANGED> (it is clear already)", UNCHANGED),
        *[(r, None) for r in ("", " \n", "...", "<think>never ends", "改写后：", "```\n```", '{"query": null}')],
        ("I'm sorry, but I can't help with that.", None),
        ("抱歉，我无法改写这个问题。", None),
    ],
)
def test_one_rewrite(reply, expected):
    assert parse_rewrite(reply) == expected


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("Question: is it open?", "Question: is the loft open?"),
        ("Sorry, I meant the other one", "Sorry, I meant the loft"),
        ("I get this from it:\nKeyError 7", "I get this from the importer:\nKeyError 7"),
        ("I get this:\nKeyError 7\nIs it bad?", "I get this:\nKeyError 7\nIs KeyError 7 bad?"),
        ("Does it allow <output> tags?", "Does Hugo allow <output> tags?"),
        ('Does it accept: {"a": "b"}', 'Does Hugo accept: {"a": "b"}'),
    ],
)
def test_what_the_user_typed_is_not_cleaned_away(query, reply):
    assert parse_rewrite(reply, query) == reply


def test_the_query_before_an_arrow_is_no_part_of_its_rewrite():
    assert parse_rewrite(f"How big is it? -> {Q}", "How big is it?") == Q


@pytest.mark.parametrize(
    ("reply", "limit", "expected"),
    [
        ("Variant 1: refund window\n\nVariant 2: return deadline", 5, ["refund window", "return deadline"]),
        ("以下是改写：\n年假天数\n年假规定\n休假政策\n带薪假", 2, ["年假天数", "年假规定"]),
        ('["parking fee", "Parking fee?", "garage price"]', 2, ["parking fee", "garage price"]),
        *[
            (f"{first}one thing{second}another", 5, ["one thing", "another"])
            for first, second in [
                ("Q1: ", "\nQ2: "),
                ("a) ", "\nb) "),
                ("一、", "\n二、"),
                ("Option 1: ", "\nOption 2: "),
                ("角度1：", "\n角度2："),
                ("1. ", " 2. "),
                ("1. **Synonyms:** ", "\n2. **Broader angle**: "),
                ("Sure, I can help with that!\n", "\n"),
            ]
        ],
        ("1. one thing\n2) another", 3, ["one thing", "another"]),
        ("1. one thing\n2. another\nAssistant: more\n3. invented", 5, ["one thing", "another"]),
        ("Try these.\n- **one thing**\n- another\nGood luck with it!", 5, ["one thing", "another"]),
        ("1、年假天数\n（2）年假规定\n希望这些对你有帮助", 5, ["年假天数", "年假规定"]),
        ('<think>maybe {x}</think>{"queries":["年假天数"]}', 5, ["年假天数"]),
        ('```json\n["a b", "c d",]\n```', 5, ["a b", "c d"]),
        ('{"queries": ["a b", "c d", "e', 5, ["a b", "c d"]),
        ('["a b", null, 7, {"query": "c d", "angle": "formal"}, {}]', 5, ["a b", "c d"]),
        ('{"query": "asked", "queries": ["a b"], "reason": "why"}', 5, ["a b"]),
        ("Queries: ['it\\'s here', 'c d']", 5, ["it's here", "c d"]),
        ('{"query": "a b"}\n{"query": "c d"}', 5, ["a b", "c d"]),
        ("C++ jobs\nC# jobs\n3.5 rate\n35 rate", 5, ["C++ jobs", "C# jobs", "3.5 rate", "35 rate"]),
        ("[urgent] reset steps\n2024 plan", 5, ["[urgent] reset steps", "2024 plan"]),
        ("[]", 5, []),
        ("<UNCHANGED>", 5, []),
    ],
)
def test_lists(reply, limit, expected):
    assert parse_list(reply, limit) == expected


def test_passages():
    prompt = "Write a passage that answers this question: Why is the sea salty?"
    reply = "Sure! Here is a passage:\n\nPassage: Rivers carry salts.\nThey build up."
    assert parse_passage(reply, prompt) == "Rivers carry salts. They build up."
    assert parse_passage("Why is the sea salty? Rivers carry salts.", prompt) == "Rivers carry salts."
    assert parse_passage("Here is water that holds salt.", prompt) == "Here is water that holds salt."
    for useless in ("", prompt, "why is the sea salty", "I'm sorry, I cannot help with that."):
        assert parse_passage(useless, prompt) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("0.85", 0.85),
        ("8/10", 0.8),
        ("8 out of 10", 0.8),
        ("８０％", 0.8),
        ("评分：4分/5", 0.8),
        ("Score: 0.9. Both ask about 2 things", 0.9),
        ("0.7\nBoth mention 2024.", 0.7),
        ('{"reason": "3 words differ", "score": 0.5}', 0.5),
        *[(r, None) for r in ("8", "很相似", "", "-0.2", "1/0", "0.2 or 0.9", "NaN", '{"score": null}')],
    ],
)
def test_scores(reply, expected):
    assert parse_score(reply) == expected


def test_objects():
    assert parse_object('Use {x}. ```json\n{"a": [1, true,], b: "c",}\n```') == {"a": [1, True], "b": "c"}
    assert parse_object('{"a": 1, "b": 0.') == {"a": 1}
    assert parse_object("{}") == {}
    assert parse_object("no") is None


def test_json_cut_anywhere_gives_only_whole_items():
    items = ["年假 天数", 'say "hi" now', "a, [b]", "back\\slash"]
    text = json.dumps({"queries": items}, ensure_ascii=False)
    for end in range(1, len(text) + 1):
        found = parse_list(text[:end])
        assert found == items[: len(found)]
    assert found == items


SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
PIECES = [*"[]{}\"',:：\n\\/%-.`*", "```", "<think>", "</think>", "1", "年假", "a", " ", "null", "\\ud800", "Score"]
WORDS = ["refund", "年假", "3.5%", "C++", "ERR-4012", "it's", "a,b", "(draft)", "2024"]
WRAPPINGS = [
    "\n".join,
    json.dumps,
    lambda items: "以下是改写：\n" + "\n".join(f"{at}、{item}" for at, item in enumerate(items, 1)),
    lambda items: "\n\n".join(f'Variant {at}: "{item}"' for at, item in enumerate(items, 1)),
    lambda items: "Sure!\n" + "".join(f"- **{item}**\n" for item in items) + "Let me know if you need more.",
    lambda items: f"<think>[maybe]</think>```json\n{json.dumps({'queries': items}, ensure_ascii=False)}\n```",
]


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(st.characters(max_codepoint=0x7F)))
def test_no_reply_crashes_a_parser(reply):
    for text in (parse_rewrite(reply), parse_passage(reply), *parse_list(reply)):
        assert text is None or (text.encode() and text == text.strip() and "\n" not in text)
    assert 0 <= (parse_score(reply) or 0) <= 1
    assert isinstance(parse_object(reply), dict | None)


@SEEDED
@given(
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join), min_size=1, max_size=5),
    st.sampled_from(WRAPPINGS),
    st.integers(1, 5),
)
def test_a_list_comes_out_of_any_wrapping_as_it_went_in(items, wrap, limit):
    assert parse_list(wrap(items), limit) == list(dict.fromkeys(items))[:limit]


@pytest.mark.parametrize("piece", ["[", "{", '{"a":', "<think>", "* ", "1", "the ", "改写"])
def test_a_runaway_reply_is_read_without_recursion_or_backtracking(piece):
    reply = piece * 100_000
    assert len(parse_list(reply)) <= 1
    assert parse_score(reply) is None
