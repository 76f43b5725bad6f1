"""A user's own function, named in a file or on the command line."""

import runpy
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import Any

from querylift.errors import ConfigError
from querylift.waiting import describe


def load_function(source: Any, role: str) -> Callable[..., Any]:
    """A callable as it is, or the one that "package.module:name" or "path/file.py:name" names. This runs its module."""
    function = _find(source, role) if isinstance(source, str) else source
    if not callable(function):
        raise ConfigError(f"The {role} must be a function, not a {type(function).__name__}.")
    found: Callable[..., Any] = function
    return found


def _find(source: str, role: str) -> Any:
    home, _, name = source.rpartition(":")
    if not (home and name):
        raise ConfigError(f"The {role} '{source}' must be named as package.module:function or file.py:function.")
    try:
        members = runpy.run_path(home) if home.endswith(".py") else vars(import_module(home))
    except Exception as error:
        raise ConfigError(f"The {role} cannot be loaded from {home}. {describe(error)}") from error
    first, _, rest = name.partition(".")
    try:
        return attrgetter(rest)(members[first]) if rest else members[first]
    except (KeyError, AttributeError):
        raise ConfigError(f"The {role} cannot be loaded: {home} has nothing called '{name}'.") from None
