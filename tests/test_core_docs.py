"""The pages on resolve, the config and the command line stay true."""

import json
import re
import shlex
from pathlib import Path

import pytest

from querylift import Status
from querylift.config import Settings, read_config
from querylift.config.settings import Cache
from querylift.expand import STRATEGIES

RESOLVE, CONFIG, CLI = (
    (Path(__file__).parents[1] / "docs" / f"{name}.md").read_text(encoding="utf-8")
    for name in ("resolve", "config", "cli")
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.parametrize("code", blocks(RESOLVE + CONFIG, "python"), ids=lambda code: "")
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


def test_every_setting_and_status_is_described(tmp_path):
    assert [name for name in [*Settings.model_fields, *Cache.model_fields] if f"`{name}`" not in CONFIG] == []
    assert [status for status in Status if status not in RESOLVE] == []
    (tmp_path / "querylift.toml").write_text(blocks(CONFIG, "toml")[0])
    assert read_config(tmp_path / "querylift.toml").retriever == str(tmp_path / "docs")


def test_shell_examples_run_and_every_named_option_exists(cli):
    Path("docs").mkdir()
    Path("docs/leave.md").write_text("Parental leave is 16 weeks.")
    Path("chat.json").write_text(json.dumps([{"role": "user", "content": "What is Harbor Drive?"}]))
    Path("turns.jsonl").write_text('{"query": "leave"}\n')
    for line in blocks(CLI, "sh")[0].splitlines():
        assert cli(*shlex.split(line)[1:]).code == 0, line
    help = cli("search", "--help").out
    assert set(re.findall(r"--[a-z][a-z-]*", CLI)) <= set(re.findall(r"--[a-z][a-z-]*", help))
    assert [name for name in STRATEGIES if name not in help] == []
