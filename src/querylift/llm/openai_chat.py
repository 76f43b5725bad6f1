"""OpenAI's chat completions, and the many servers that speak them."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from querylift.errors import ModelError
from querylift.keys import Keys
from querylift.llm.endpoint import Endpoint, RefusedError
from querylift.llm.replies import answer_in, text_of
from querylift.llm.usage import count_call
from querylift.types import Message, Reply

_REASONING_MODEL = re.compile(r"(o\d|gpt-[5-9])")
_ROOM_TO_THINK = 2048
_CUT_SHORT = ("length", "content_filter", "insufficient_system_resource")  # The last is DeepSeek's.
_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class OpenAIChat:
    """A model behind `/chat/completions`.

    Models differ in the parameters that they accept. When a server refuses one by name, the call is repeated
    without it, and later calls leave it out.
    """

    def __init__(
        self, *, name: str, model: str, url: str, key: str, keys: Keys, length_cap: str, no_thinking: Mapping[str, Any]
    ) -> None:
        import openai

        headers: dict[str, Any] = {}
        if not name.startswith("openai:"):
            headers = dict.fromkeys(_openai_only_headers(), openai.omit) | {"Authorization": f"Bearer {key or 'none'}"}

        def build_client(base_url: str) -> openai.AsyncOpenAI:
            # Without a key of its own the SDK would send OPENAI_API_KEY to whichever server this is.
            return openai.AsyncOpenAI(base_url=base_url, api_key=key or "none", max_retries=0, default_headers=headers)

        self.name = name
        self._model = model
        self._endpoint = Endpoint(name=name, url=url, keys=keys, sdk=openai, build_client=build_client)
        self.identity = f"{name} at {self._endpoint.address}"
        # None stands for a value that each call brings.
        self._parameters: Mapping[str, Any] = {"temperature": None, length_cap: None, **no_thinking}
        if _REASONING_MODEL.match(model):
            self._parameters = {**self._parameters, "reasoning_effort": "none"}

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply:
        refused: list[Mapping[str, Any]] = []
        parameters = self._parameters
        while True:
            cap = max_tokens + (_ROOM_TO_THINK if parameters.get("reasoning_effort") == "low" else 0)
            values = {"temperature": temperature, "max_tokens": cap, "max_completion_tokens": cap}
            body = {key: values.get(key, value) for key, value in parameters.items()}
            body |= {"model": self._model, "messages": [dict(message) for message in messages]}
            try:
                answer = await self._endpoint.post("/chat/completions", body, deadline)
            except RefusedError as refusal:
                refused.append(parameters)
                parameters = _adapted(parameters, refusal.detail)
                if parameters in refused or (deadline is not None and time.monotonic() >= deadline):
                    raise
            else:
                self._parameters = parameters
                return self._read(answer, messages)

    def close(self) -> None:
        self._endpoint.close()

    def _read(self, answer: Any, messages: Sequence[Message]) -> Reply:
        try:
            choice = answer["choices"][0]
            message, counts = choice["message"], answer.get("usage") or {}
            content = text_of(message.get("content"))
            usage = count_call(messages, content, counts.get("prompt_tokens"), counts.get("completion_tokens"))
            text = answer_in(content, self.name, reasoned=message.get("reasoning") or message.get("reasoning_content"))
        except (LookupError, TypeError, AttributeError):
            raise ModelError(f"{self.name} did not answer with a chat completion. Check its URL.") from None
        return Reply(text, usage, truncated=choice.get("finish_reason") in _CUT_SHORT)


def _openai_only_headers() -> list[str]:
    """Those that the SDK fills in from OPENAI_ variables, whichever server it talks to."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    return ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]


def _adapted(parameters: Mapping[str, Any], complaint: str) -> Mapping[str, Any]:
    """The parameters without the one that a server complained of, or the same if it named none."""
    named = next((key for key in parameters if re.search(rf"\b{key}\b", complaint)), None)
    if named is None and "reasoning_effort" in parameters and re.search(r"think|reasoning", complaint):
        named = "reasoning_effort"
    rest = {key: value for key, value in parameters.items() if key != named}
    if named in _OTHER_CAP:
        return {**rest, _OTHER_CAP[named]: None}
    if named == "reasoning_effort" and parameters[named] == "none":
        return {**rest, named: "low"}  # Some models cannot stop thinking, only think less.
    return rest
