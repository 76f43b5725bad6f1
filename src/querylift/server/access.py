"""Who may call the service."""

import base64
import hashlib
import hmac
import re

from fastapi import Response
from starlette.datastructures import Headers

from querylift.server.options import KEY_VARIABLE, Options
from querylift.server.replies import refusal

OPEN_ROUTES = ("/health", "/ready")
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def refuse_stranger(path: str, headers: Headers, options: Options) -> Response | None:
    """The answer for a caller who may not go on, or None for one who may."""
    if path in OPEN_ROUTES:
        return None
    if options.api_key:
        if _same(_presented_key(headers.get("authorization", "")), options.api_key.encode()):
            return None
        response = refusal(
            401,
            "The API key is missing or wrong. Send the header Authorization: Bearer KEY. "
            "In a browser, give the key as the password, with any user name.",
        )
        for challenge in ('Basic realm="querylift", charset="UTF-8"', 'Bearer realm="querylift"'):
            response.headers.append("WWW-Authenticate", challenge)
        return response
    # Any web page can point a name of its own at 127.0.0.1, and then read the corpus through its visitor's browser.
    if "origin" in headers and not options.allow_no_key and not _LOOPBACK_HOST.fullmatch(headers.get("host", "")):
        return refusal(403, f"With no key, a browser must use localhost. For another name, set {KEY_VARIABLE}.")
    return None


def _presented_key(authorization: str) -> bytes:
    """Programs send a bearer token. Browsers ask for a password, and then send it with every request of the page."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _same(given: bytes, key: bytes) -> bool:
    """Digests have one length, so that the time taken does not tell the key's."""
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(key).digest())
