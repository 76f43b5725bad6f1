"""Starts a network from a public multilingual MiniLM, with its vocabulary cut to Chinese and English."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers
from torch import Tensor

from querylift.train.network import LAYERS, POSITIONS, Network

VOCABULARY = 42_000
_CHINESE = re.compile(r"[\u3400-\u9fff]+")
_LATIN = re.compile(r"▁?(?:[!-~]*|[À-ÿ\u2010-\u2027\u3001-\u3011£¥€°×±→])")
_SPECIAL = ("<s>", "<pad>", "</s>", "<unk>")
_LAYER_NAMES = {
    "merge": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "output_norm": "output.LayerNorm",
}


@dataclass(frozen=True)
class Trainable:
    """A network with the tokenizer and the function words that its weights belong to."""

    network: Network
    tokenizer: Tokenizer
    words: tuple[str, ...]


def load_base(repository: str, texts: Iterable[str]) -> Trainable:
    """`texts` are training texts, which decide the Latin pieces worth keeping."""
    source = hf_hub_download(repository, "tokenizer.json")
    pieces = json.loads(Path(source).read_text(encoding="utf-8"))["model"]["vocab"]
    encodings = Tokenizer.from_file(source).encode_batch([form for text in texts for form in (text, text.lower())])
    kept = _choose_pieces(pieces, Counter(piece for encoding in encodings for piece in encoding.ids))
    tokenizer = Tokenizer(models.Unigram([tuple(pieces[index]) for index in kept], _SPECIAL.index("<unk>"), False))
    tokenizer.normalizer = normalizers.NFKC()
    words = tuple(files("querylift.train").joinpath("function_words.txt").read_text(encoding="utf-8").split())
    network = Network(len(kept), len(words))
    weights = load_file(hf_hub_download(repository, "model.safetensors"))
    network.encoder.load_state_dict(_rename(weights, kept), strict=False)
    return Trainable(network, tokenizer, words)


def _choose_pieces(pieces: list[tuple[str, float]], counts: Counter[int]) -> list[int]:
    """Every Chinese piece and single character, then Latin pieces by their use here and their general frequency."""
    needed, optional = [], []
    for index, (piece, _) in enumerate(pieces):
        is_latin = _LATIN.fullmatch(piece)
        if piece in _SPECIAL or _CHINESE.fullmatch(piece) or (is_latin and len(piece.lstrip("▁")) < 2):
            needed.append(index)
        elif is_latin:
            optional.append(index)
    optional.sort(key=lambda index: (-min(counts[index], 2), -pieces[index][1]))
    return sorted(needed + optional[: VOCABULARY - len(needed)])


def _rename(weights: dict[str, Tensor], kept: list[int]) -> dict[str, Tensor]:
    # RoBERTa checkpoints prefix their names, and count positions from 2.
    first_position = 2 if any(name.startswith("roberta.") for name in weights) else 0
    weights = {name.removeprefix("roberta."): tensor.float() for name, tensor in weights.items()}
    table = weights["embeddings.word_embeddings.weight"][kept]
    scales = table.abs().amax(1, keepdim=True).clamp(min=1e-6) / 127
    positions = weights["embeddings.position_embeddings.weight"][first_position : first_position + POSITIONS]
    renamed = {
        "piece_table": (table / scales).round().to(torch.int8),
        "piece_scales": scales,
        "positions": positions + weights["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        renamed[f"input_norm.{kind}"] = weights[f"embeddings.LayerNorm.{kind}"]
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            parts = [weights[f"{layer}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            renamed[f"layers.{number}.qkv.{kind}"] = torch.cat(parts).t()
            for ours, theirs in _LAYER_NAMES.items():
                renamed[f"layers.{number}.{ours}.{kind}"] = weights[f"{layer}.{theirs}.{kind}"].t()
    return renamed
