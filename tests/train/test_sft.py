"""The whole of `train --sft`, on a tiny Qwen2 with random weights."""

import json
from pathlib import Path

import pytest
from labelled import TURNS

from querylift.files.writing import write_table

pytestmark = pytest.mark.integration

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
ROWS = [{**turn, "query": f"{word} {turn['query']}"} for turn in TURNS[:12] for word in ("So", "And")]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    pytest.importorskip("peft", reason="needs the sft extra")
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    folder, pieces = tmp_path_factory.mktemp("base"), ByteLevelBPETokenizer()
    prompt = Path(__file__).parents[2] / "src/querylift/llm/prompts/rewrite.toml"
    pieces.train([str(prompt)], 800, 1, False, ["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    pieces.save(str(folder / "tokenizer.json"))
    tokenizer = transformers.Qwen2Tokenizer.from_pretrained(folder, chat_template=CHATML)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    window = {"use_sliding_window": True, "sliding_window": 50, "max_window_layers": 1}
    config = transformers.Qwen2Config(vocab_size=800, num_hidden_layers=2, initializer_range=0.2, **sizes, **window)
    torch.manual_seed(0)
    transformers.Qwen2ForCausalLM(config).save_pretrained(folder)
    return folder


def test_chats_in_a_pack_learn_just_what_they_would_alone(base):
    import torch
    from torch.nn.functional import cross_entropy

    from querylift.train.sft.packing import packs, reply_logits
    from querylift.train.sft.template import Encoded
    from querylift.train.sft.weights import load_base

    model = load_base(str(base), "cpu")[1].float()
    start = list(range(3, 70))
    chats = [Encoded([*start, 80, 81], [5, 6, 2]), Encoded([*start, 90], [7, 2]), Encoded(start, [8, 9, 9, 2])]
    packed = cross_entropy(*reply_logits(model, chats), reduction="sum")
    model.set_attn_implementation("eager")
    alone = sum(
        cross_entropy(model(torch.tensor([p + r])).logits[0, len(p) - 1 : -1], torch.tensor(r), reduction="sum")
        for p, r in chats
    )
    weight = model.model.layers[0].self_attn.k_proj.weight
    torch.testing.assert_close(packed, alone)
    torch.testing.assert_close(*(torch.autograd.grad(loss, weight) for loss in (packed, alone)), atol=1e-4, rtol=1e-3)
    assert list(map(len, packs([Encoded([*start, n], [5] * 900) for n in range(5)]))) == [2, 2, 1]


def test_a_stopped_run_ends_with_the_same_merged_model_as_an_unbroken_one(cli, base, monkeypatch):
    import transformers

    from querylift.train.sft import adapter

    write_table("turns.jsonl", ROWS)
    command = ("train", "turns.jsonl", "--sft", "--base", base, "--steps", 4, "--learning-rate", 0.01, "-o")
    monkeypatch.setattr(adapter, "_STEPS_PER_CHECKPOINT", 2)
    save = adapter.save_state

    def save_and_stop(*state):
        save(*state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(adapter, "save_state", save_and_stop)
        assert cli(*command, "stopped").code == 130 and not Path("stopped").exists()
    assert "differs from this one in: the data or the prompt" in cli(*command, "stopped", "--domain", "cameras").err
    assert "Resuming after step 2 of 4" in cli(*command, "stopped").err
    whole = cli(*command, "whole", "--json")
    assert json.loads(whole.out)["figures"]["your held-back turns"]["exact_rewrite"]["n"] == 2
    assert Path("stopped/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()

    before, after = (transformers.AutoModelForCausalLM.from_pretrained(folder) for folder in (base, "whole"))
    assert (before.model.layers[0].mlp.up_proj.weight - after.model.layers[0].mlp.up_proj.weight).abs().max() > 0.01
    assert {path.suffix for path in Path("whole").iterdir()} == {"", ".json", ".jsonl", ".jinja", ".safetensors"}
    assert Path("whole/config.json").read_bytes() == (base / "config.json").read_bytes()
    modelfile = Path("whole/Modelfile").read_text()
    assert '{{ end }}<|im_end|>\n<|im_start|>assistant\n"""\nPARAMETER stop <|im_end|>\n' in modelfile
    assert cli("eval", "whole/held-back.jsonl").code == 0


def test_a_base_that_is_no_model_is_explained(cli, base):
    write_table("turns.jsonl", ROWS)
    Path("empty").mkdir()
    result = cli("train", "turns.jsonl", "--sft", "--base", "empty", "-o", "model")
    assert result.code == 2 and "The base model empty cannot be loaded" in result.err
