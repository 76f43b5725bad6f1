import re

import pytest

from querylift.errors import ConfigError
from querylift.llm.prompts import load_prompt, prompt_names
from querylift.text.language import has_chinese


@pytest.mark.parametrize("name", prompt_names())
def test_every_shipped_prompt_fills_in_both_languages(name):
    prompt = load_prompt(name)
    assert prompt.version.isdigit()
    for language, wording in prompt.wordings.items():
        text = "".join(m["content"] for m in prompt.messages(language, **dict.fromkeys(wording.fields, "x")))
        assert not re.search(r"\{[a-z_]+\}", text)
    assert has_chinese(prompt.wordings["zh"].system + prompt.wordings["zh"].user)


def test_the_domain_is_told_to_the_model():
    assert "maritime law" in load_prompt("hyde", domain="maritime law").messages("zh", query="q")[0]["content"]
    own = load_prompt("hyde", domain="tax", replacement="On {domain}: {query}")
    assert own.messages("en", query="q") == [{"role": "user", "content": "On tax: q"}]


def test_braces_in_json_and_in_values_stay_text():
    prompt = load_prompt("multi-query", replacement='{"n": {n}} {query}')
    assert prompt.messages("en", n=2, query="{n} \\1")[0]["content"] == '{"n": 2} {n} \\1'


def test_a_file_may_replace_one_language(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('[zh]\nsystem = "写"\nuser = "{query}"', encoding="utf-8-sig")
    prompt = load_prompt("hyde", replacement=str(path))
    assert [message["content"] for message in prompt.messages("zh", query="问")] == ["写", "问"]
    assert prompt.wordings["en"] == load_prompt("hyde").wordings["en"]
    assert prompt.version == "custom"


@pytest.mark.parametrize(
    ("name", "replacement", "message"),
    [
        ("hide", None, "The prompts are: .*hyde"),
        ("hyde", "Answer {question}", r"uses \{question\}, but its fields are \{domain\}, \{query\}"),
        ("rewrite", "Rewrite {query}", r"must contain \{history\}"),
        ("hyde", {"fr": "{query}"}, "`en` and `zh`"),
        ("hyde", {"user": "{query}", "sytem": "x"}, "may have a `system`"),
        ("hyde", {"user": "{query}", "examples": [{"query": "q"}]}, "`reply`"),
        ("hyde", "absent.txt", "cannot be read from absent.txt"),
    ],
)
def test_a_bad_replacement_is_refused_at_once(name, replacement, message):
    with pytest.raises(ConfigError, match=message):
        load_prompt(name, replacement=replacement)
