"""Keys that settings name as ${VARIABLE}, kept out of every message."""

import os
import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from querylift.errors import ConfigError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)
_SHORTEST_SECRET = 6


class Keys:
    """Fills in URLs and headers from the environment, and remembers what `redact` must hide."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()

    def url(self, url: str) -> str:
        url = self.expand(url).strip()
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "{" in parts.netloc:
            raise ConfigError(
                "A URL must be http:// or https:// and a fixed host, such as http://127.0.0.1:8000/search."
            )
        self._secrets |= {parts.password or "", unquote(parts.password or "")}
        return url

    def headers(self, headers: Mapping[str, str] | None) -> dict[str, str]:
        filled = {name: self.expand(value).strip() for name, value in (headers or {}).items()}
        for name, value in filled.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ConfigError(f"The header {name!r} must be one line of ASCII, under a name with no spaces.")
            if _SECRET_HEADER.search(name):
                self._secrets.add(value.rpartition(" ")[2])
        return filled

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text

    def expand(self, text: str) -> str:
        def read(match: re.Match[str]) -> str:
            if not (value := os.environ.get(match[1], "").strip()):
                raise ConfigError(f"The environment variable {match[1]} is not set, and the settings need it.")
            self._secrets.add(value)
            return value

        return _VARIABLE.sub(read, text)
