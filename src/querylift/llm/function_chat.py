"""Any sync or async callable as an LLM."""

import inspect
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from querylift.errors import ModelError
from querylift.llm.failures import in_time
from querylift.llm.replies import answer_in, text_of
from querylift.llm.usage import count_call
from querylift.types import Message, Reply
from querylift.waiting import call


class FunctionChat:
    """Calls `function(messages)`, with `temperature` and `max_tokens` too if it has parameters of those names.

    It may return a string, a Reply, or a message with a `content`, as LangChain's chat models do.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = str(getattr(function, "__qualname__", type(function).__name__)).rpartition("<locals>.")[2]
        # Nothing says which model is behind a function, so it shares cached replies with no other.
        self.identity = uuid.uuid4().hex
        self._function = function
        try:
            self._accepts = set(inspect.signature(function).parameters)
        except (TypeError, ValueError):
            self._accepts = set()

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply:
        offered = {"temperature": temperature, "max_tokens": max_tokens}
        options = {key: value for key, value in offered.items() if key in self._accepts}
        work = call(self._function, [dict(message) for message in messages], **options)
        result = await in_time(self.name, deadline, work)
        if isinstance(result, Reply):
            return result
        content = result if isinstance(result, list) else text_of(getattr(result, "content", result))
        if not isinstance(content, str):
            raise ModelError(f"{self.name} returned {type(result).__name__}. It must return the reply as a string.")
        return Reply(answer_in(content, self.name), count_call(messages, content, None, None))
