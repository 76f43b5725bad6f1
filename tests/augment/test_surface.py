import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.augment import Augmenter
from querylift.llm.replies import sameness

ORDINARY = [
    "年假",
    "怎么退款",
    "孕妇能吃布洛芬吗？",
    "我上周买的耳机还没有发货",
    "请介绍一下公司的差旅政策",
    "請問報銷單為什麼還沒有審批？",
    "试用期员工请病假需要提供哪些材料，多久能批下来？",
    "EBITDA?",
    "refund policy",
    "How do I reset my VPN password?",
    "My parcel hasn't arrived.",
    "Explain the difference between revenue and profit",
    "I moved house last month. Which form do I send, and who signs it?",
]


def variants(query, n=200, **options):
    return Augmenter(n=n, **options).augment(query).kept


def of_kind(query, kind):
    return [one.text for one in variants(query) if one.kind == kind]


@pytest.mark.parametrize("query", ORDINARY)
def test_an_ordinary_question_gets_five_distinct_variants_of_several_kinds(query):
    kept = variants(query, 5)
    assert len({one.text for one in kept} - {query}) == 5
    assert len({one.kind for one in kept}) >= 4
    assert len({sameness(one.text) for one in kept}) >= 4


@pytest.mark.parametrize(
    ("query", "fixed"),
    [
        ("VPN报错ERR-4012，升级到v2.1.0要付1,299.50元吗？", ["ERR-4012", "v2.1.0", "1,299.50"]),
        ("为什么提示“账号已锁定, 请重试”？", ["“账号已锁定, 请重试”"]),
        ('What does "Quota Exceeded!" mean for maxRetries in C++?', ['"Quota Exceeded!"', "maxRetries", "C++"]),
        (
            "Is https://example.com/A?b=1 open to Jo@Example.com at 10:30?",
            ["https://example.com/A?b=1", "Jo@Example.com", "10:30"],
        ),
    ],
)
def test_digits_codes_and_quotations_stay_byte_for_byte(query, fixed):
    kept = variants(query)
    assert len(kept) > 10
    assert [one.text for one in kept if not all(part in one.text for part in fixed)] == []


@pytest.mark.parametrize(
    ("query", "kind", "expected"),
    [
        ("如何更换门禁卡？", "polite", "请问如何更换门禁卡？"),
        ("为什么收不到邮件", "colloquial", "为啥收不到邮件"),
        ("如何修改收货地址？", "reworded", "收货地址怎么修改？"),
        ("会议室的密码是多少？", "keywords", "会议室 密码"),
        ("无法登录怎么办", "homophone", "无法登陆怎么办"),
        ("发票在哪里开？", "traditional", "發票在哪裡開？"),
        ("發票在哪裡開？", "simplified", "发票在哪里开？"),
        ("發票在哪裡開？", "polite", "請問發票在哪裡開？"),
        ("VPN怎么用?", "full-width", "ＶＰＮ怎么用?"),
        ("How do I book a room?", "polite", "Could you tell me how to book a room?"),
        ("How do I book a room?", "keywords", "book room"),
        ("Is there a student discount?", "keywords", "student discount"),
        ("Why can't I print, Sam?", "punctuation", "Why cant I print Sam"),
        ("Who leads IT in Oslo?", "case", "who leads IT in oslo?"),
    ],
)
def test_each_kind_writes_what_people_type(query, kind, expected):
    assert expected in of_kind(query, kind)


def test_a_homophone_has_the_same_pinyin():
    from pypinyin import lazy_pinyin

    found = of_kind("公司制度", "homophone")
    assert found
    assert all(lazy_pinyin(text) == lazy_pinyin("公司制度") for text in found)


def test_slips_spare_names_numbers_and_negations():
    slipped = of_kind("Why does Salesforce never export fifteen invoices?", "typo")
    assert slipped
    assert all("Salesforce never" in text and "fifteen" in text for text in slipped)


def test_rules_do_not_cut_words_or_greet_twice():
    assert all("功能" in text for text in of_kind("这个功能收费吗", "reworded"))
    assert all(text.count("请问") <= 1 for text in of_kind("你好，请问这个功能收费吗", "polite"))


def test_the_seed_decides_and_the_global_random_state_is_untouched():
    state = random.getstate()
    assert variants(ORDINARY[6], 8, seed=1) == variants(ORDINARY[6], 8, seed=1) != variants(ORDINARY[6], 8, seed=2)
    assert random.getstate() == state


PIECES = [
    *"的吗？?，. \n\0\"“”'\\{}😀\U000f0001Éİ",
    "如何",
    "退款",
    "發票",
    "请问",
    "How do I ",
    "a",
    "please",
    "3.5",
    "A-12",
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_any_text_keeps_its_digits(query):
    for one in variants(query, 12):
        assert re.findall(r"\d", one.text) == re.findall(r"\d", query)
