"""Finds keys that are written out in settings, so that no file or report holds one."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "***"
_NAME = r"(?:[\w-]*(?:authorization|api[-_]?key|password|secret|cookie)|(?:[\w-]+[-_])?(?:key|token|auth))"
_SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
_SECRET_IN_URL = re.compile(rf"(://[^/:@]*:)([^/]+)(?=@)|([?&]{_NAME}=)([^&#]+)", re.IGNORECASE)
_FROM_ENVIRONMENT = re.compile(r"\$\{\w+\}")


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.fullmatch(name) is not None


def without_secrets(value: Any, name: str = "") -> Any:
    """Plain data with *** for each key or password. A reference such as "${MY_KEY}" is no secret, and stays."""
    if isinstance(value, Mapping):
        return {key: without_secrets(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if is_secret_name(name):
        return _hidden(value)
    if "://" not in value:
        return value
    return _SECRET_IN_URL.sub(lambda found: (found[1] or found[3]) + _hidden(found[2] or found[4]), value)


def _hidden(text: str) -> str:
    return text if not text or _FROM_ENVIRONMENT.search(text) else HIDDEN
