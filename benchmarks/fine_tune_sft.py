"""Train a small chat model with `querylift train --sft`, serve it and its base with Ollama, and score both.

python benchmarks/fine_tune_sft.py [--base MODEL] [--steps 72] [--turns 60] [--work runs/sft] [--ollama PATH]

Needs the sft extra and a running Ollama, such as that of scripts/local-llm. It learns from short English turns of the
dialogues' train split, and is scored on English turns of their test split. A model that is in --work is not retrained.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from querylift.evaluate.text_scores import format_fault, resolves
from querylift.files.datasets import LabelledTurn, read_turns
from querylift.files.writing import write_table
from querylift.llm import close, connect
from querylift.llm.replies import UNCHANGED
from querylift.resolve.llm_writer import LLMWriter
from querylift.text.language import language
from querylift.text.small_talk import is_small_talk
from querylift.train.dialogues import read_dialogues
from querylift.types import Context
from querylift.waiting import run_sync

DIALOGUES = Path(__file__).parents[1] / "training" / "dialogues"
URL = f"http://{os.environ.get('OLLAMA_HOST', '127.0.0.1:11434')}/v1"
MEASURES = ("resolution", "bypass", "format_failure")
SHORT = 400  # Characters of history. Training time goes by length.


def querylift(*arguments: object) -> str:
    command = [sys.executable, "-m", "querylift", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_turns(work: Path, trained: int, scored: int) -> None:
    english = [one for one in read_dialogues(DIALOGUES) if language(one.query) == "en"]
    english = [one for one in english if not is_small_talk(one.query, one.history)]
    random.Random(0).shuffle(english)
    short = [one for one in english if one.split == "train" and sum(len(said.content) for said in one.history) < SHORT]
    tests = [one for one in english if one.split == "test"]
    alone = [one for one in tests if not one.dependent][: scored * 2 // 5]
    follow_ups = [one for one in tests if one.dependent][: scored - len(alone)]
    for name, chosen in {"train": short[:trained], "test": follow_ups + alone}.items():
        rows = ({"query": one.query, "history": one.history, "rewrite": one.rewrite} for one in chosen)
        write_table(work / f"{name}.jsonl", rows)


def serve(ollama: str, name: str, weights: Path, modelfile: str, work: Path) -> None:
    folder = work / name
    shutil.copytree(weights, folder, dirs_exist_ok=True)  # Ollama does not follow the hub cache's links.
    (folder / "Modelfile").write_text(f"{modelfile}PARAMETER num_thread 1\n")  # Its idle threads spin.
    subprocess.run([ollama, "create", name, "-q", "q8_0"], cwd=folder, check=True, capture_output=True)
    shutil.rmtree(folder)


def own_replies(llm_name: str, turns: list[LabelledTurn], log: Path) -> dict[str, float]:
    """With no guard, which would turn a bad rewrite of a standalone turn into a bypass."""
    llm = connect(llm_name, URL)
    scores: dict[str, list[bool]] = {name: [] for name in MEASURES}
    drafts = [run_sync(LLMWriter(llm=llm).write(turn.query, Context(turn.history))) for turn in turns]
    close(llm)
    for turn, draft in zip(turns, drafts, strict=True):
        text = turn.query if draft.unchanged else draft.text or ""
        if turn.rewrite == turn.query:
            scores["bypass"].append(text == turn.query)
        else:
            scores["resolution"].append(resolves(turn, text))
        scores["format_failure"].append(draft.raw != UNCHANGED and format_fault(turn, draft.raw) is not None)
    write_table(log, ({"query": turn.query, "reply": draft.raw} for turn, draft in zip(turns, drafts, strict=True)))
    return {name: sum(marks) / len(marks) for name, marks in scores.items()}


def after_guard(llm_name: str, work: Path) -> dict[str, float]:
    (config := work / "querylift.toml").write_text("skip_below = 0\ndeadline_ms = 120000\n")  # No gate.
    options = ("--llm", llm_name, "--llm-url", URL, "--writer", "llm", "-c", config, "--fresh", "--json")
    (result,) = json.loads(querylift("eval", work / "test.jsonl", *options))["pipelines"].values()
    return {name: result["measures"][name]["mean"] for name in (*MEASURES, "over_rewriting_before_guard", "fallbacks")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=72)
    parser.add_argument("--learning-rate", default="0.001")
    parser.add_argument("--turns", type=int, default=60, help="how many to score on")
    parser.add_argument("--work", type=Path, default=Path("runs/sft"))
    parser.add_argument("--ollama", default="ollama", help="the program")
    options = parser.parse_args()

    work, model = options.work, options.work / "model"
    if not model.exists():
        write_turns(work, max(8 * options.steps, 30), options.turns)
        settings = ("--base", options.base, "--steps", options.steps, "--learning-rate", options.learning_rate)
        print(querylift("train", work / "train.jsonl", "-o", model, "--sft", *settings), flush=True)
    base = Path(snapshot_download(options.base, allow_patterns=["*.json", "model*.safetensors"]))
    turns = list(read_turns(work / "test.jsonl"))
    for name, weights in {"querylift-tuned": model, "querylift-base": base}.items():
        serve(options.ollama, name, weights, (model / "Modelfile").read_text(), work)
        llm = f"ollama:{name}"
        results = {"own replies": own_replies(llm, turns, work / f"{name}.jsonl"), "eval": after_guard(llm, work)}
        for label, figures in results.items():
            print(f"{name}, {label}:", ", ".join(f"{key} {value:.1%}" for key, value in figures.items()), flush=True)
        subprocess.run([options.ollama, "stop", name], check=True, capture_output=True)


if __name__ == "__main__":
    main()
