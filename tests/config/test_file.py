import shutil

import pytest
from stand_in import StandInModel, chat

from querylift import ConfigError, Rewriter, Status
from querylift.config import Settings, read_config, to_toml, write_config


def test_settings_survive_a_round_trip(tmp_path):
    settings = Settings.of(
        {
            "llm": "ollama:qwen3:4b",
            "domain": '人力 "资源"',
            "expand": "terms,hyde",
            "glossary": ["finance", str(tmp_path / "terms.txt")],
            "classifier": f"{tmp_path / 'gate.py'}:gate",
            "skip_below": 0.35,
            "strategies": {"multi-query": {"n": 3, "weight": 0.25}},
            "retriever": {"type": "hybrid", "corpus": str(tmp_path / "docs"), "weights": [1, 2]},
            "embedder": "sentence-transformers/all-MiniLM-L6-v2",
            "prompts": {"hyde": "Answer:\n{query}", "rewrite": str(tmp_path / "rewrite.toml")},
            "cache": {"disk": True},
            "prices": {"prompt_per_million": 0.4, "completion_per_million": 1.6},
        }
    )
    path = tmp_path / "deploy" / "querylift.toml"
    write_config(settings, path, comment="Tuned.\nTwice.")
    assert read_config(path) == settings
    assert path.read_text(encoding="utf-8").startswith("# Tuned.\n# Twice.\nversion = 1\n")
    assert str(tmp_path) not in path.read_text(encoding="utf-8")


def test_only_what_differs_from_the_defaults_is_written():
    assert to_toml(Settings.of({"cache": False})) == "version = 1\ncache = false\n"


def test_a_folder_with_its_config_can_be_moved(tmp_path):
    folder = tmp_path / "first"
    (folder / "docs").mkdir(parents=True)
    (folder / "docs" / "cash.md").write_text("Free cash flow rose.")
    (folder / "terms.txt").write_text("FCF, free cash flow\n")
    (folder / "gate.py").write_text("def gate(query, history):\n    return 0\n")
    config = 'retriever = "docs"\nglossary = "terms.txt"\nclassifier = "gate.py:gate"\ndepth = 9\n'
    (folder / "querylift.toml").write_text(config, encoding="utf-8-sig", newline="\r\n")
    shutil.move(folder, tmp_path / "second")
    rewriter = Rewriter.from_config(tmp_path / "second" / "querylift.toml", model=StandInModel(), depth=3)
    results = rewriter.search("FCF?", chat("Hello there, what is EPS?"))
    assert "rose" in results.hits[0].text
    assert (results.rewrite.status, rewriter.settings.depth) == (Status.BYPASS_CLASSIFIER_INDEPENDENT, 3)


def test_groups_of_synonyms_are_not_paths(tmp_path):
    (path := tmp_path / "querylift.toml").write_text('glossary = [["node.js", "node"]]')
    assert read_config(path).glossary == [["node.js", "node"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nnew_thing = 1", "Upgrade querylift"),
        ('version = "one"', "version = 1"),
        ("llm = ollama:qwen3", "not valid TOML.*line 1"),
        ('glosary = "finance"', "Did you mean 'glossary'"),
        ('api_key = "sk-secret"', "environment"),
        ('[retriever]\nheaders = {Authorization = "Bearer sk-secret"}', "environment variable"),
        ('[cache]\nredis = "redis://:sk-secret@localhost"', "environment variable"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (path := tmp_path / "querylift.toml").write_text(text)
    with pytest.raises(ConfigError, match=f"querylift.toml.*{message}") as raised:
        read_config(path)
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize("settings", [{"llm": print}, {"retriever": {"type": "qdrant", "api_key": "abc"}}])
def test_objects_and_keys_are_never_written(settings):
    with pytest.raises(ConfigError, match=f"'{next(iter(settings))}'"):
        to_toml(Settings.of(settings))


def test_a_glossary_may_define_the_word_password(tmp_path):
    settings = Settings.of({"glossary": {"password": ["密码"], "API key": ["密钥"], "token": ["令牌"]}})
    write_config(settings, tmp_path / "querylift.toml")
    assert read_config(tmp_path / "querylift.toml").to_dict()["glossary"] == settings.glossary
