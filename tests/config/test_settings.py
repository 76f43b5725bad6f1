import json

import pytest
from scripted import ScriptedLLM
from stand_in import StandInModel, chat

from querylift import ConfigError, Rewriter, Usage
from querylift.config import Settings


def build(**settings):
    return Rewriter(**{"model": StandInModel(0.5), **settings})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"deadlin_ms": 5}, "Did you mean 'deadline_ms'.*choices are: llm, "),
        ({"cache": {"ttl": 5}}, "no cache setting called 'ttl'.*'ttl_s'"),
        ({"writer": "gpt"}, "'writer'.*'auto', 'builtin' or 'llm'"),
        ({"deadline_ms": 0}, "'deadline_ms'.*greater than 0"),
        ({"skip_below": 20}, "'skip_below'.*or equal to 1"),
        ({"skip_below": 0.9}, "must not be above replace_above"),
        ({"prices": {"prompt_per_million": 1}}, "prices.completion_per_million"),
        ({"api_key": "sk-1"}, "come from the environment"),
        ({"writer": "llm"}, "needs an LLM.*--llm"),
        ({"llm_url": "http://127.0.0.1:1"}, "'llm' is not"),
        ({"expand": "hide"}, "no strategy called 'hide'.*hyde"),
        ({"strategies": {"terms": {"wait": 1}}}, "'wait'"),
        ({"strategies": {"hide": {}}}, "no strategy called 'hide'"),
        ({"prompts": {"rewrit": "{query}"}}, "no prompt called"),
        ({"classifier": "no_such_module:gate"}, "cannot be loaded"),
        ({"classifier": "json:gate"}, "nothing called 'gate'"),
        ({"model": "nowhere"}, "not a querylift model folder"),
        ({"retriever": {"type": "dense", "corpus": ["a"]}}, "needs an embedder"),
        ({"llm": ScriptedLLM(), "cache": {"semantic": True}}, "needs an embedder"),
        ({"llm": "vllm:m", "llm_url": "http://${NO_SUCH_VARIABLE}/v1"}, "NO_SUCH_VARIABLE"),
    ],
)
def test_a_bad_set_up_is_refused_at_construction(settings, message):
    with pytest.raises(ConfigError, match=message):
        build(**settings)


@pytest.mark.parametrize(
    ("settings", "deadline_ms"),
    [
        ({}, None),
        ({"expand": "auto"}, None),
        ({"llm": ScriptedLLM()}, 3000),
        ({"llm": ScriptedLLM(), "expand": "terms"}, 3000),
        ({"llm": ScriptedLLM(), "expand": "hyde"}, 10_000),
        ({"llm": ScriptedLLM(), "writer": "builtin"}, None),
        ({"llm": ScriptedLLM(), "deadline_ms": 70}, 70),
    ],
)
def test_default_deadlines(settings, deadline_ms):
    assert build(**settings).parts.deadline_ms == deadline_ms


def test_names_may_be_typed_loosely():
    settings = Settings.of({"expand": ["HyDE, multi_query", "hyde"], "writer": "LLM"})
    assert (settings.expand, settings.writer) == (("hyde", "multi-query"), "llm")


def test_domain_prompts_and_weights_reach_their_steps():
    llm = ScriptedLLM("<UNCHANGED>")
    rewriter = build(
        llm=llm,
        domain="banking",
        prompts={"rewrite": "Mine: {history} {query}"},
        glossary=[["FCF", "free cash flow"]],
        strategies={"terms": {"weight": 0.7}},
    )
    assert rewriter.rewrite("And FCF?", chat("What is EPS?")).variants[0].weight == 0.7
    assert "banking" in llm.calls[0][0]["content"]
    assert llm.calls[0][-1]["content"].startswith("Mine:")


def test_a_dense_store_gets_the_shared_embedder():
    rewriter = build(
        retriever={"type": "hybrid", "corpus": ["cats purr", "dogs bark"]},
        embedder=lambda texts: [[1.0, 0.0] if "cat" in text or "kitten" in text else [0.0, 1.0] for text in texts],
    )
    assert rewriter.search("kitten").hits[0].text == "cats purr"


def test_the_disk_cache_outlives_a_rewriter(tmp_path):
    llm = ScriptedLLM("<UNCHANGED>")
    for _ in range(2):
        with build(llm=llm, cache={"disk": tmp_path / "replies.sqlite"}) as rewriter:
            rewriter.rewrite("And FCF?", chat("What is EPS?"))
    assert len(llm.calls) == 1


def test_plain_data_names_objects_and_hides_keys():
    store = {"url": "https://me:hunter2@host/s?api_key=abc&q=1", "headers": {"Authorization": "abc", "X-Key": "${KEY}"}}
    data = Settings.of({"llm": ScriptedLLM(), "classifier": len, "retriever": store}).to_dict()
    assert json.loads(json.dumps(data)) == data
    assert (data["llm"], data["classifier"]) == ("<scripted>", "<len>")
    assert data["retriever"] == {
        "url": "https://me:***@host/s?api_key=***&q=1",
        "headers": {"Authorization": "***", "X-Key": "${KEY}"},
    }


def test_prices_give_a_cost():
    prices = Settings.of({"prices": {"prompt_per_million": 2, "completion_per_million": 10}}).prices
    assert prices.cost(Usage(1, 500_000, 100_000)) == 2


def test_a_tilde_is_the_home_folder_and_a_suffix_has_any_case(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "HYDE.TOML").write_text('[en]\nuser = "Answer: {query}"')
    llm = ScriptedLLM("Leave is 15 days.")
    build(llm=llm, expand="hyde", prompts={"hyde": "~/HYDE.TOML"}, cache={"disk": "~/replies"}).rewrite("annual leave")
    assert llm.calls == [[{"role": "user", "content": "Answer: annual leave"}]]
    assert (tmp_path / "replies").is_file()
