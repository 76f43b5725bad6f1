"""How the service runs, as opposed to what it does to a query, which is the Rewriter's settings."""

from dataclasses import dataclass, field
from pathlib import Path

KEY_VARIABLE = "QUERYLIFT_API_KEY"


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/serve.md describes each under its flag."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    api_key: str = field(default="", repr=False)
    allow_no_key: bool = False
    max_queue: int = 64
    grace_s: int = 1
    shadow: bool = False
    decision_log: Path | None = None
