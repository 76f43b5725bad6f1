"""Where querylift keeps what it can always rebuild."""

import os
from pathlib import Path


def cache_dir() -> Path:
    """The folder for LLM replies and search indexes. It may not exist yet."""
    if chosen := os.environ.get("QUERYLIFT_CACHE_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "querylift"
