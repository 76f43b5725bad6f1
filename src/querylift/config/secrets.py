"""Finds keys that are written out in settings, so that no file or report holds one."""

import re
from collections.abc import Mapping
from typing import Any

from querylift.errors import ConfigError
from querylift.keys import HIDDEN, SECRET_IN_URL, SECRET_NAME, VARIABLE

_TERMS = "glossary"  # There, "password" and "token" are only words.


def is_secret_name(name: str) -> bool:
    return re.fullmatch(SECRET_NAME, name, re.IGNORECASE) is not None


def without_secrets(value: Any, name: str = "") -> Any:
    """Plain data with *** for each key or password. A reference such as "${MY_KEY}" is no secret, and stays."""
    if isinstance(value, Mapping):
        return {key: item if key == _TERMS else without_secrets(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if is_secret_name(name):
        return _hidden(value)
    if "://" not in value:
        return value
    return SECRET_IN_URL.sub(lambda found: (found[1] or found[3]) + _hidden(found[2] or found[4]), value)


def refuse_secrets(settings: Mapping[str, Any]) -> None:
    """Raise ConfigError if these settings, as plain data, may not be kept in a file."""
    for name, value in settings.items():
        if name != _TERMS and value != without_secrets(value):
            raise ConfigError(
                f"The setting '{name}' holds a key or password, which does not belong in a file. "
                'Put it in an environment variable, and write "${ITS_NAME}" in its place.'
            )


def _hidden(text: str) -> str:
    return text if not text or VARIABLE.search(text) else HIDDEN
