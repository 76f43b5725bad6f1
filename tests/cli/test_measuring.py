"""eval, tune and profile from the command line, and their pages in the docs."""

import json
import re
from pathlib import Path

import pytest
from labelled import DOCUMENTS, TURNS
from scripted import FakeServer

from querylift.files.writing import write_table

DOCS = "".join(
    (Path(__file__).parents[2] / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("evaluate", "tune")
)


@pytest.fixture
def run(cli):
    write_table("turns.csv", TURNS)
    write_table("corpus.jsonl", DOCUMENTS)
    Path("mine.py").write_text("from labelled import idle, perfect")
    return lambda *options: cli("eval", "turns.csv", "--corpus", "corpus.jsonl", "--budget-ms", 9000, *options)


def test_check_sets_the_exit_code(run):
    assert run("--rewriter", "mine.py:perfect", "--check", "--report", "good.json", "--runs", "runs").code == 0
    assert Path("runs/perfect.run").read_text().startswith("amberbox Q0 amberbox 1 ")
    table = run("--rewriter", "mine.py:idle")
    assert table.code == 0 and re.search(r"resolution +0.0% +✗ ≥ 95%", table.out) and "too small" in table.err
    assert run("--rewriter", "mine.py:idle", "--check").code == 1
    assert run("--rewriter", "mine.py:idle", "--check", "--mark", "defaults=off").code == 0
    worse = run("--rewriter", "mine.py:idle", "--check", "--mark", "defaults=off", "--baseline", "good.json", "--json")
    assert worse.code == 1 and json.loads(worse.out)["measures"]["Hit@5"]["mean"] == 0.25 and "Missed" in worse.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "report.pdf"], ".html"),
        (["--report", "old.json", "--baseline", "old.json"], "also the input"),
        (["--baseline", "old.json"], "not a saved report"),
        (["--compare", "hide"], "no strategy called 'hide'"),
        (["--rewriter", "mine"], "file.py:function"),
        (["--outputs", "absent.jsonl"], "absent.jsonl"),
        (["--mark", "bypass"], "NAME=VALUE"),
        (["--judge-url", "http://127.0.0.1:9"], "needs the model too"),
    ],
)
def test_a_mistake_is_explained(run, options, message):
    Path("old.json").write_text("[]")
    done = run(*options)
    assert (done.code, done.out) == (2, "") and message in done.err


def test_what_rewrite_wrote_scores_as_the_live_pipeline_does(run, cli):
    cli("rewrite", "--input", "turns.csv", "-o", "stored.jsonl")
    live, stored = json.loads(run("--outputs", "stored.jsonl", "--compare", "resolve", "--json").out)[
        "pipelines"
    ].values()
    assert (live["per_turn"], live["funnel"]) == (stored["per_turn"], stored["funnel"])


def test_a_log_is_judged_by_the_named_llm(run, cli):
    Path("log.txt").write_text("parking fees\n")
    with FakeServer("Yes.") as server:
        done = cli("eval", "log.txt", "--corpus", "corpus.jsonl", "--judge", "ollama:m", "--judge-url", server.url)
    assert re.search(r"answered by the first 5 hits +model-judged +100.0%", done.out)


def test_tune_runs_on_the_bundled_set_and_its_command_reproduces_the_figures(cli):
    done = cli("tune", "handbook", "--sample", 16, "--budget-ms", 9000, "--json")
    command = re.search(r"# +querylift (eval .*)", Path("querylift.toml").read_text())[1]
    tuned, again = json.loads(done.out), json.loads(cli(*command.split(), "--json").out)
    for name, measure in tuned["measures"].items():
        assert name in ("P50", "P95", "P99") or again["measures"][name] == measure
    assert tuned["data"] == again["data"] and tuned["measures"]["Hit@5"]["n"] + tuned["tuning"]["chosen_on"] == 16
    assert "Add --llm" in done.err


def test_tune_leaves_a_handwritten_config_alone(cli):
    Path("querylift.toml").write_text("domain = 'tax'")
    assert cli("tune").code == cli("tune", "-c", "querylift.toml", "-o", "querylift.toml").code == 2
    assert Path("querylift.toml").read_text() == "domain = 'tax'"


def test_profile_reads_stdin_and_shows_queries_as_text(cli):
    done = cli("profile", "-", stdin="[red]ZQX[/red] 是什么\n" * 2)
    assert "[red]ZQX[/red] 是什么" in done.out and "not measured" in done.out


def test_every_option_in_the_docs_exists(cli):
    help = "".join(cli(command, "--help").out for command in ("eval", "tune", "profile"))
    assert set(re.findall(r"--[a-z][a-z-]*", DOCS)) <= set(re.findall(r"--[a-z][a-z-]*", help))
