"""Token counts: the server's own where it gives them, and an estimate where it does not."""

import math
from collections.abc import Sequence

from querylift.types import Message, Usage


def estimate_tokens(text: str) -> int:
    """A rough count: a token for each Chinese character, and one for every four other characters."""
    wide = sum(character >= "\u2e80" for character in text)
    return wide + math.ceil((len(text) - wide) / 4)


def count_call(messages: Sequence[Message], reply: str, prompt_tokens: object, completion_tokens: object) -> Usage:
    """The usage of one call. A count that is not a number is estimated from the text."""
    if not isinstance(prompt_tokens, int):
        prompt_tokens = sum(estimate_tokens(message["content"]) for message in messages)
    if not isinstance(completion_tokens, int):
        completion_tokens = estimate_tokens(reply)
    return Usage(1, prompt_tokens, completion_tokens)
