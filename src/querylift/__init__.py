"""Turn what people type into what a retriever needs.

    from querylift import Rewriter

    result = Rewriter().rewrite("What about interns?", history)

Each name loads on first use, so that importing the package costs nothing.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from querylift.errors import ConfigError, DeadlineError, InputError, ModelError, QueryliftError, RetrievalError

if TYPE_CHECKING:
    from querylift.resolve.guard import check_rewrite
    from querylift.rewriter import Rewriter
    from querylift.types import Event, Hit, Results, Rewrite, Source, Status, Turn, Usage, Variant, Verdict

    __version__: str

__all__ = [
    "ConfigError",
    "DeadlineError",
    "Event",
    "Hit",
    "InputError",
    "ModelError",
    "QueryliftError",
    "Results",
    "RetrievalError",
    "Rewrite",
    "Rewriter",
    "Source",
    "Status",
    "Turn",
    "Usage",
    "Variant",
    "Verdict",
    "check_rewrite",
]

# Unless this is set before it loads, onnxruntime reports usage to its maker, from a thread that also hangs a forked
# child at exit.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {"Rewriter": "rewriter", "check_rewrite": "resolve.guard"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'types')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
