"""Keys, which settings name as ${VARIABLE}: filled in from the environment, and kept out of messages and logs."""

import logging
import os
import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from querylift.errors import ConfigError

HIDDEN = "***"
VARIABLE = re.compile(r"\$\{(\w+)\}")
SECRET_NAME = r"(?:[\w-]*(?:authorization|api[-_]?key|password|secret|cookie)|(?:[\w-]+[-_])?(?:key|token|auth))"
# A password (group 2) or a secret parameter (group 4), each after what leads up to it.
SECRET_IN_URL = re.compile(rf"(://[^/:@]*:)([^/]+)(?=@)|([?&]{SECRET_NAME}=)([^&#]+)", re.IGNORECASE)

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)
_SHORTEST_SECRET = 6
_LONGEST_QUOTE = 400


class Keys:
    """Fills in URLs and headers from the environment, and remembers what `redact` must hide."""

    def __init__(self, *known: str) -> None:
        self._secrets = set(known)

    def url(self, url: str, *, example: str = "http://127.0.0.1:8000/search") -> str:
        url = self.expand(url).strip()
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "{" in parts.netloc:
            raise ConfigError(f"A URL must be http:// or https:// and a fixed host, such as {example}.")
        spelt_out = [found[2] or found[4] for found in SECRET_IN_URL.finditer(url)]
        self._secrets.update(spelt_out, map(unquote, spelt_out))
        _hide_from_http_logs({secret for secret in self._secrets if secret and secret in url})
        return url

    def headers(self, headers: Mapping[str, str] | None) -> dict[str, str]:
        filled = {name: self.expand(value).strip() for name, value in (headers or {}).items()}
        for name, value in filled.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ConfigError(f"The header {name!r} must be one line of ASCII, under a name with no spaces.")
            if _SECRET_HEADER.search(name):
                self._secrets.add(value.rpartition(" ")[2])
        return filled

    def expand(self, text: str) -> str:
        def read(match: re.Match[str]) -> str:
            if not (value := os.environ.get(match[1], "").strip()):
                raise ConfigError(f"The environment variable {match[1]} is not set, and the settings need it.")
            self._secrets.add(value)
            return value

        return VARIABLE.sub(read, text)

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, HIDDEN)
        return text

    def quote(self, text: str) -> str:
        """A server's or a client's words, fit for an error message. Some echo the key that they turned down."""
        return " ".join(self.redact(text).split())[:_LONGEST_QUOTE]


def address_of(url: str) -> str:
    """A URL without its user, password and query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


_in_urls = Keys()


def _hide_from_http_logs(secrets: set[str]) -> None:
    """At the level INFO, which many programs turn on, the HTTP clients log every request's whole URL."""
    if secrets:
        _in_urls._secrets = _in_urls._secrets | secrets
        for client in ("httpx", "httpx2"):
            logging.getLogger(client).addFilter(_redact_record)


def _redact_record(record: logging.LogRecord) -> bool:
    if (redacted := _in_urls.redact(message := record.getMessage())) != message:
        record.msg, record.args = redacted, ()
    return True
