"""Every example of the READMEs and the manual runs, in the order of its page."""

import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from manual import PAGES, ROOT, blocks, commands, options
from serving import Server

from querylift import Rewriter

# These need torch, a cluster or another program. Here only their options are checked, and the file runs their like.
ELSEWHERE = {
    "pip install": "scripts/check-install",
    "scripts/local-llm": ".ci/run",
    "python benchmarks/peers": "tests/benchmarks/test_peers.py",
    "--engine ray": "tests/batch/test_engines.py",
    "--sft|rewriter/held-back": "tests/train/test_sft.py",
    "ollama create": "benchmarks/fine_tune_sft.py",
    "querylift label|querylift train|--model model": "tests/cli/test_train.py",
}
URL = r"https?://[^\s'\"]+"


def elsewhere(command):
    return next((file for pattern, file in ELSEWHERE.items() if re.search(pattern, command)), None)


def with_blocks(language, but=""):
    return pytest.mark.parametrize("page", [page for page in PAGES if page != but and blocks(page, language)])


def test_no_block_is_of_a_kind_that_nothing_runs():
    kinds = {kind for text in PAGES.values() for kind in re.findall(r"^```(.*)", text, re.MULTILINE)[::2]}
    assert kinds <= {"python", "sh", "toml", "text", "yaml"}
    assert all((ROOT / file).is_file() for file in ELSEWHERE.values())


@with_blocks("python", but="docs/integrations.md")  # That one goes on from examples/: see tests/integrations.
def test_python_runs_and_prints_what_its_comments_say(page, cli, capsys):
    for code in blocks(page, "python"):
        exec(code, {})
        printed = capsys.readouterr().out
        assert [said for said in re.findall(r"print\(.*\)  # (.*[^.\n])\n", code) if said not in printed] == []


@with_blocks("toml")
def test_configs_open(page, files, llm, rag, monkeypatch):
    monkeypatch.setenv("REDIS_URL", f"unix://{Path('absent.sock').resolve()}")
    for config in blocks(page, "toml"):
        if "redis =" in config:
            pytest.importorskip("redis", reason="needs the redis extra")
        Path("querylift.toml").write_text(re.sub(URL, rag, config), encoding="utf-8")
        with Rewriter.from_config("querylift.toml") as rewriter:
            assert rewriter.rewrite("warranty").text == "warranty"


@pytest.mark.integration
@with_blocks("sh")
def test_commands_succeed(page, cli, files, llm, rag, monkeypatch):
    service = None
    with ExitStack() as stack:
        for command in commands(page):
            program, *arguments = shlex.split(command)
            if elsewhere(command):
                if program == "querylift":
                    assert options(command) <= options(cli(arguments[0], "--help").out), command
            elif program == "export":
                name = arguments[0].partition("=")[0]
                monkeypatch.setenv(name, shell(f"{command}; printf %s ${name}"))
            elif program == "curl":
                assert "SUCCESS_REWRITTEN" in shell(command.replace("http://127.0.0.1:8000", service.url))
            elif arguments[0] == "serve":
                # On loopback, and with one worker.
                modest = [{"0.0.0.0": "127.0.0.1", "4": "1"}.get(one, one) for one in arguments[1:]]
                service = stack.enter_context(Server(Path.cwd(), *modest))
                assert service.client.get("/ready").status_code == 200
            else:
                assert program == "querylift", command
                succeeds(cli, arguments, llm, rag)


def succeeds(cli, arguments, llm, rag):
    urls = {"--llm-url": llm.url, "--target": rag}
    arguments = [re.sub(URL, urls.get(flag, ""), one) for flag, one in zip(["", *arguments], arguments, strict=False)]
    if arguments[0] == "probe" and "variants.xlsx" in arguments and not Path("variants.xlsx").exists():
        cli("augment", "questions.xlsx", "-n", 2, "-o", "variants.xlsx")
    if "main.json" in arguments and arguments[0] == "eval":
        cli("eval", "turns.xlsx", "--corpus", "docs", "--report", "main.json")
        arguments += ["--mark", "defaults=off"]  # These include latency, which no test may assert.
    if arguments == ["tune"]:
        Path("querylift.toml").unlink()
    asked = len(llm.requests)
    result = cli(*arguments)
    assert result.code == 0 and (result.out or result.err), (arguments, result)
    assert (len(llm.requests) > asked) == bool({"--llm", "--judge"} & set(arguments)), (arguments, result)


def shell(script):
    if missing := [name for name in ("bash", "curl", "openssl") if not shutil.which(name)]:
        pytest.skip(f"needs {missing[0]}")
    return subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout
