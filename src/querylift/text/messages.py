"""The pieces that errors, traces and reports share when they quote a user's text."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches


def clipped(text: str, limit: int) -> str:
    """The first `limit` characters, with an ellipsis if there were more."""
    return text if len(text) <= limit else f"{text[:limit]}…"


def did_you_mean(typed: str, choices: Iterable[str], key: Callable[[str], str] = str) -> str:
    """A sentence that names the closest choice, with a space before it, or nothing. Names are compared by `key`."""
    by_key = {key(choice): choice for choice in choices}
    return "".join(f" Did you mean '{by_key[close]}'?" for close in get_close_matches(key(typed), by_key, n=1))
