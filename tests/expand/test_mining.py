import pytest

from querylift.expand.mining import Definition, mine_definitions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We report strong free cash flow (FCF) each year.", {"FCF": "free cash flow"}),
        ("FCF (free cash flow) rose.", {"FCF": "free cash flow"}),
        ('the Securities and Exchange\nCommission (the "SEC")', {"SEC": "Securities and Exchange Commission"}),
        ("We grant restricted stock units (RSUs).", {"RSU": "restricted stock units"}),
        ("Spending on research and development (R&D)", {"R&D": "research and development"}),
        ("Turn on multifactor authentication (MFA).", {"MFA": "multifactor authentication"}),
        ("PTO stands for paid time off in this book.", {"PTO": "paid time off"}),
        (
            "本报告由中国工商银行股份有限公司（以下简称“工商银行”或“本行”）发布",
            {"工商银行": "中国工商银行股份有限公司"},
        ),
        ("根据《中华人民共和国公司法》（以下简称《公司法》）", {"公司法": "中华人民共和国公司法"}),
        ("国家发展和改革委员会，简称发改委，负责审批", {"发改委": "国家发展和改革委员会"}),
        ("公司的自由现金流（FCF）为正", {"FCF": "自由现金流"}),
        ("KYC（客户身份识别）不全", {"KYC": "客户身份识别"}),
        ("Sales rose (see note 4) in Austin (TX) during phase two (II).", {}),
        ("某某科技有限公司（以下简称“甲方”）", {}),
    ],
)
def test_definitions(text, expected):
    assert {one.short: one.full for one in mine_definitions([("a", text)])} == expected


def test_both_languages_in_one_bracket():
    found = mine_definitions([("a", "我们采用检索增强生成（Retrieval-Augmented Generation，RAG）")])
    assert {one.full for one in found} == {"检索增强生成", "Retrieval-Augmented Generation"}


def test_spellings_are_counted_together_and_meanings_apart():
    texts = ["accounts receivable (AR)", "augmented reality (AR)", "Augmented Reality (AR)", "augmented reality (AR)"]
    assert mine_definitions(zip("abcd", texts, strict=True)) == [
        Definition("AR", "augmented reality", 3, "b"),
        Definition("AR", "accounts receivable", 1, "a"),
    ]
