"""Writes a network as a model folder of int8 ONNX, and reads such a folder back into torch."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn

from querylift.resolve.builtin.beam import STARTS
from querylift.resolve.builtin.folder import DECODER, ENCODER, SHIPPED, TOKENIZER, Manifest, read_manifest
from querylift.resolve.builtin.window import FEATURE_SIZES
from querylift.train.base import Trainable
from querylift.train.network import Decoder, Network


class _DecoderStep(nn.Module):
    """One step for a whole beam over one memory, as `beam.Decode` describes it."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, memory: Tensor, segments: Tensor, taken: Tensor, marks: Tensor) -> tuple[Tensor, ...]:
        state, choices = self.decoder.choose(memory, segments, taken, marks)
        words = len(self.decoder.actions)
        start_scores, starts = choices[:, -1, words:].topk(STARTS)
        states = state[:, -1:].expand(-1, STARTS, -1).flatten(0, 1)[None]
        ends = self.decoder.finish(memory, segments, states, starts.flatten()[None])
        spans = ends.reshape(taken.shape[0], STARTS, -1) + start_scores[..., None]
        return choices[:, -1, :words].exp(), starts, spans.exp()


def export(model: Trainable, folder: Path) -> None:
    """The folder is usable at once, but uncalibrated."""
    folder.mkdir(parents=True, exist_ok=True)
    network, units = model.network.cpu(), torch.arange(STARTS + 2)[None]
    features = torch.ones(*units.shape, len(FEATURE_SIZES), dtype=torch.long)
    window = {"pieces": units, "features": features, "first": units.clone(), "last": units.clone()}
    step = {
        "memory": network.encoder(**window)[1].detach(),
        "segments": units,
        "taken": torch.zeros(2, 3, 3, dtype=torch.long),
        "marks": torch.zeros(2, 3, units.shape[1], dtype=torch.long),
    }
    axes = {"pieces": [1], "features": [1], "first": [1], "last": [1]}
    _write_graph(network.encoder, window, axes, ["gate", "memory"], folder / ENCODER)
    axes = {"memory": [1], "segments": [1], "taken": [0, 1], "marks": [0, 1, 2]}
    _write_graph(_DecoderStep(network.decoder), step, axes, ["words", "starts", "spans"], folder / DECODER)
    model.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    Manifest(words=model.words, glance={"logit": 1.0, "bias": 0.0}).write(folder)


def _write_graph(
    module: nn.Module, inputs: dict[str, Tensor], axes: dict[str, list[int]], outputs: list[str], path: Path
) -> None:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact = Path(scratch) / path.name
        # The tracing exporter, without folding, keeps each weight whole under its own name for `load_folder`.
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            exact,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
        logging.disable(logging.WARNING)
        try:
            # With the full range, 8-bit products overflow on processors without VNNI.
            quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        finally:
            logging.disable(logging.NOTSET)


def load_folder(folder: Path = SHIPPED) -> Trainable:
    """A model folder's weights, dequantised, for training to go on from."""
    words = read_manifest(folder).words
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    stored = {**_read_graph(folder / ENCODER, "encoder."), **_read_graph(folder / DECODER, "")}
    network = Network(tokenizer.get_vocab_size(), len(words))
    network.load_state_dict(
        {
            name: stored[name] if name in stored else stored[f"{name}_quantized"] * stored[f"{name}_scale"]
            for name in network.state_dict()
        }
    )
    return Trainable(network, tokenizer, words)


def _read_graph(path: Path, prefix: str) -> dict[str, Tensor]:
    graph = onnx.load(path).graph
    tensors = {prefix + tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal tensors once, and names the others through Identity nodes.
    for node in graph.node:
        if node.op_type == "Identity" and prefix + node.input[0] in tensors:
            tensors[prefix + node.output[0]] = tensors[prefix + node.input[0]]
    return tensors
