"""A model folder: two ONNX graphs, a tokenizer and a manifest. Nothing in it is unpickled."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from querylift.errors import ConfigError

# Format 2 added the glance. A folder of format 1 runs without it.
FORMAT = 2
SHIPPED = Path(__file__).with_name("weights")
MANIFEST, TOKENIZER, ENCODER, DECODER = "model.json", "tokenizer.json", "encoder.onnx", "decoder.onnx"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The writer's function words, and what calibration found. The defaults trust the network as it is.

    `confidence` holds the weights of a logistic model over the clues of `ranking.py`. `glance` holds those over the
    gate's logit for the short window, and is empty for a network that was not taught it.
    """

    words: tuple[str, ...]
    gate_scale: float = 1.0
    gate_shift: float = 0.0
    confidence: Mapping[str, float] = field(default_factory=lambda: {"same_words": 1.0})
    sure_above: float = 0.6
    glance: Mapping[str, float] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    if missing := [name for name in (MANIFEST, TOKENIZER, ENCODER, DECODER) if not (folder / name).is_file()]:
        raise ConfigError(f"{folder} is not a querylift model folder: it has no {', '.join(missing)}.")
    try:
        fields = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if (version := fields.pop("format")) not in range(1, FORMAT + 1):
            raise ConfigError(f"The model in {folder} has format {version}, which needs a newer querylift.")
        return Manifest(**{**fields, "words": tuple(fields["words"])})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ConfigError(f"{folder / MANIFEST} is damaged ({error}). Copy or train the model again.") from error
