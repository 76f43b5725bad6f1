import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from labelled import PRODUCTS, follow_up, standalone
from scripted import FakeServer
from stand_in import chat

from querylift.files.writing import write_table

DOCS = (Path(__file__).parents[2] / "docs/train.md").read_text(encoding="utf-8")
NAMES = [*PRODUCTS, *(f"{name}mini" for name in PRODUCTS)]
FOLLOW_UPS, STANDALONE = list(map(follow_up, NAMES)), list(map(standalone, NAMES))
INVENTED = [{**turn, "rewrite": "What is the Contoso warranty?"} for turn in FOLLOW_UPS]


@pytest.fixture
def train(cli, monkeypatch):
    """As on a machine without the extras."""
    monkeypatch.setitem(sys.modules, "torch", None)

    def run(rows, *options):
        write_table("turns.jsonl", rows)
        return cli("train", "turns.jsonl", *(options if "-o" in options else (*options, "-o", "model")))

    return run


@pytest.mark.parametrize(
    ("rows", "options", "parts"),
    [
        (FOLLOW_UPS[:7], (), ["Error: Too few rows: turns.jsonl has 7 ", "Aim for 300"]),
        ([{"id": 1, "messages": chat("a", "b", "c")}], (), ["has 0 labelled", "querylift label LOG"]),
        (STANDALONE, (), ["Error: One class only: 24 of the 24 turns stand alone", "--generator follow-up"]),
        (FOLLOW_UPS, (), ["Warning: One class only: all 24 turns are follow-ups", "Warning: Few rows: 24", "'train'"]),
        (INVENTED, (), ["Error: 24 of 24 rewrites cannot be copied", "row 1, adds 'Contoso'"]),
        ([*FOLLOW_UPS[3:], *INVENTED[:3]], (), ["Warning: 3 of 24 rewrites cannot be copied", "row 22"]),
        ([*FOLLOW_UPS[3:], *INVENTED[:3]], ("--sft",), ["Warning: 3 of 24 rewrites", "needs the 'sft' extra"]),
        (FOLLOW_UPS, ("--data-only",), ["Add --sft"]),
        (FOLLOW_UPS, ("-o", "."), ["Name a folder inside it"]),
        (FOLLOW_UPS, ("-o", "turns.jsonl"), ["is a file"]),
        (FOLLOW_UPS, ("--sft", "--data-only", "-o", "turns.jsonl"), ["also the input"]),
    ],
)
def test_faults_are_reported_before_torch_is_needed_or_anything_is_written(train, rows, options, parts):
    result = train(rows, *options)
    assert result.code == 2 and [part for part in parts if part not in result.err] == []
    assert [path.name for path in Path().iterdir()] == ["turns.jsonl"]


@pytest.mark.parametrize(("follow_ups", "alone", "unchanged"), [(24, 0, 16), (23, 5, 16), (10, 24, 24)])
def test_at_least_two_in_five_of_the_sft_set_are_unchanged(train, follow_ups, alone, unchanged):
    assert train(FOLLOW_UPS[:follow_ups] + STANDALONE[:alone], "--sft", "--data-only", "-o", "set.jsonl").code == 0
    chats = [json.loads(line)["messages"] for line in Path("set.jsonl").read_text().splitlines()]
    kept = [one[-2]["content"] for one in chats if one[-1] == {"role": "assistant", "content": "<UNCHANGED>"}]
    assert (len(kept), len(chats)) == (unchanged, follow_ups + unchanged)
    assert not any("Last message: What is its" in prompt for prompt in kept)


def test_the_sft_set_has_the_very_messages_that_the_writer_sends(cli, train):
    turn = {"query": "那病假呢？", "history": chat("年假有几天？", "十五天。"), "rewrite": "病假有几天？"}
    Path("querylift.toml").write_text('domain = "HR"\nskip_below = 0')
    train([turn, *FOLLOW_UPS], "--sft", "--data-only", "-o", "set.jsonl", "-c", "querylift.toml")
    write_table("chat.json", turn["history"])
    with FakeServer(turn["rewrite"]) as server:
        llm = ("--llm", "vllm:m", "--llm-url", server.url, "--writer", "llm", "--deadline-ms", 60_000)
        cli("rewrite", turn["query"], "--history", "chat.json", "-c", "querylift.toml", *llm)
    sent = [*server.requests[0]["messages"], {"role": "assistant", "content": turn["rewrite"]}]
    assert {"messages": sent} in map(json.loads, Path("set.jsonl").read_text(encoding="utf-8").splitlines())


def test_the_manual_names_every_option(cli):
    options = set(re.findall(r"--[a-z][a-z-]*", cli("train", "--help").out + cli("label", "--help").out))
    assert {option for option in options if option not in DOCS} == {"--help", "--output", "--config"}


@pytest.mark.integration
def test_the_manuals_commands_turn_a_raw_log_into_a_model_through_a_kill(cli, monkeypatch):
    for package in ("torch", "onnx"):
        pytest.importorskip(package, reason="needs the train extra")
    from querylift.train import fine_tune

    def answer(messages):
        named = re.search(r"Tell me about (\w+)", messages[-1]["content"])
        return follow_up(named[1])["rewrite"] if named else "<UNCHANGED>"

    label, train, rewrite = (shlex.split(line)[1:] for line in re.findall(r"^querylift .*", DOCS, re.MULTILINE)[:3])
    logs = [{"messages": [*turn["history"], *chat(turn["query"])]} for turn in FOLLOW_UPS + STANDALONE[:12]]
    write_table("chats.jsonl", logs)
    with FakeServer(answer) as server:
        assert cli(*label, "--llm-url", server.url).code == 0

    train += ["--steps", "2"]
    with subprocess.Popen([sys.executable, "-m", "querylift", *train], stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Exporting") for line in process.stderr)
        process.kill()
    assert not Path("model").exists()
    assert "differs from this one in: the data, seed" in cli(*train, "--seed", 1).err
    general = {part: turns[:10] for part, turns in fine_tune.read_general().items()}
    monkeypatch.setattr(fine_tune, "read_general", lambda: general)
    resumed = cli(*train)
    assert resumed.code == 0 and "Resuming after step 2 of 2" in resumed.err and "36 are model-labelled" in resumed.err
    assert re.search(r"Your held-back turns\n.*before +after.*\nresolution +\d", resumed.out)
    assert {path.suffix for path in Path("model").iterdir()} == {".json", ".onnx"}

    write_table("chat.json", chat("What is Harbor Drive?", "Our file storage."))
    result = json.loads(cli(*rewrite, "--json").out)
    assert any("Harbor Drive" in text for text in [result["text"], *(one["text"] for one in result["variants"])])
    assert result["dependence"] != json.loads(cli(*rewrite[:-2], "--json").out)["dependence"]
