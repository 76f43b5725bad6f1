"""Loads the built-in model for a Rewriter."""

import ctypes
import os
import weakref
from functools import cache
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError
from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.guard import check_rewrite
from querylift.text.small_talk import is_small_talk
from querylift.types import Turn

_loaded: weakref.WeakSet[BuiltinModel] = weakref.WeakSet()


def open_model(source: Any) -> BuiltinModel:
    """The shipped model for None, the one in a folder, or a loaded model as it is."""
    _warm_up()
    if source is None:
        return _shipped_model(os.getpid())
    if isinstance(source, str | os.PathLike):
        return _load(Path(source).expanduser())
    if not hasattr(source, "sure_above"):
        raise ConfigError(
            "The setting 'model' is the folder of a trained querylift model. For a chat model, use 'llm'."
        )
    model: BuiltinModel = source
    return model


def _warm_up() -> None:
    """The rules and the guard read their word lists on first use, which must not fall inside a user's deadline."""
    for query, rewrite, said in (("它呢？", "年假有几天？", "年假有15天"), ("Is it?", "Is Sync free?", "2 GB of Sync")):
        is_small_talk(query)
        check_rewrite(query, rewrite, [Turn("user", said)])


@cache
def _shipped_model(pid: int) -> BuiltinModel:
    """One for each process, however many Rewriters it builds. A forked child has lost the parent's threads."""
    return _load(None)


def _load(folder: Path | None) -> BuiltinModel:
    _loaded.add(model := BuiltinModel(folder))
    return model


def _keep_inherited_models() -> None:
    """Freeing one in a forked child, even at exit, would wait for ever for threads that only the parent has."""
    for model in _loaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(model))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_models)
