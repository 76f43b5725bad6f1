"""Loads a base model, and saves the merged one as a folder that vLLM and Ollama can serve."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download

from querylift.errors import ConfigError
from querylift.files.writing import write_text
from querylift.train.sft.packing import ATTENTION
from querylift.train.sft.template import Template

# These are copied, not saved: transformers 5 writes rope_theta and the chat template where Ollama does not look.
_COPIED = (
    *("config.json", "tokenizer.json", "tokenizer_config.json", "tokenizer.model", "chat_template.jinja"),
    *("special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt", "LICENSE"),
)


def load_base(base: str, device: str) -> tuple[Path, Any, Template]:
    """The base's folder, its model and its template. Nothing is unpickled, and none of its own code is run."""
    transformers.logging.disable_progress_bar()
    is_native = torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    try:
        if not (folder := Path(base).expanduser()).is_dir():
            folder = Path(snapshot_download(base, allow_patterns=[*_COPIED, "model*.safetensors*"]))
        template = Template(transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False))
        model = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.bfloat16 if is_native else torch.float32, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:  # The hub, transformers and the template's engine share no exception class.
        raise ConfigError(
            f"The base model {base} cannot be loaded ({' '.join(str(error).split())[:300]}). --base takes a folder or "
            "a Hugging Face name of an instruct model, with safetensors weights and a chat template."
        ) from error
    if others := set(getattr(model.config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}:
        raise ConfigError(
            f"{base} has {min(others)} layers, and only attention can be trained here. Try another --base."
        )
    model.set_attn_implementation(ATTENTION)
    return folder, model.to(device), template


def save_merged(model: Any, template: Template, base_folder: Path, folder: Path) -> None:
    merged = model.merge_and_unload().to("cpu", torch.bfloat16)
    # vLLM takes its defaults from here, and a base's repetition penalty would work against copying.
    merged.generation_config = transformers.GenerationConfig(eos_token_id=template.end_of_turn)
    merged.save_pretrained(folder)
    for name in _COPIED:
        if (base_folder / name).is_file():
            shutil.copyfile(base_folder / name, folder / name)
    write_text(folder / "Modelfile", template.modelfile())
    for path in folder.glob("*.safetensors"):  # They are saved for their owner alone, which a server may not be.
        shutil.copymode(folder / "Modelfile", path)
