"""The one place that loads sentence-transformers."""

from pathlib import Path
from typing import Any, Literal

from querylift.errors import ConfigError, MissingExtraError


def load_model(kind: Literal["SentenceTransformer", "CrossEncoder"], name: str, role: str) -> Any:
    try:
        import sentence_transformers
    except ImportError:
        raise MissingExtraError(f"A local {role}", "dense") from None
    try:
        return getattr(sentence_transformers, kind)(str(Path(name).expanduser()) if name.startswith("~") else name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ConfigError(f"The {role} '{name}' cannot be loaded. Check its name or folder. {cause}") from error
