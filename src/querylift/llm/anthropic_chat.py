"""Anthropic's Messages API. Needs the `anthropic` extra."""

from collections.abc import Sequence
from typing import Any

from querylift.errors import MissingExtraError, ModelError
from querylift.keys import Keys
from querylift.llm.endpoint import Endpoint
from querylift.llm.replies import answer_in
from querylift.llm.usage import count_call
from querylift.types import Message, Reply

_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "refusal")


class AnthropicChat:
    """A Claude model. The temperature is not sent, since the SDK no longer offers one."""

    def __init__(self, *, name: str, model: str, url: str, key: str, keys: Keys) -> None:
        try:
            import anthropic
        except ImportError:
            raise MissingExtraError("Anthropic's API", "anthropic") from None

        def build_client(base_url: str) -> anthropic.AsyncAnthropic:
            return anthropic.AsyncAnthropic(base_url=base_url, api_key=key or "none", max_retries=0)

        self.name = name
        self._model = model
        self._endpoint = Endpoint(name=name, url=url, keys=keys, sdk=anthropic, build_client=build_client)
        self.identity = f"{name} at {self._endpoint.address}"

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply:
        turns = [dict(message) for message in messages if message["role"] != "system"]
        body: dict[str, Any] = {"model": self._model, "max_tokens": max_tokens, "messages": turns}
        if system := "\n\n".join(message["content"] for message in messages if message["role"] == "system"):
            body["system"] = system
        answer = await self._endpoint.post("/v1/messages", body, deadline)
        try:
            blocks, counts = answer["content"], answer.get("usage") or {}
            content = "".join(block["text"] for block in blocks if block["type"] == "text")
            usage = count_call(messages, content, counts.get("input_tokens"), counts.get("output_tokens"))
            text = answer_in(content, self.name, reasoned=any("thinking" in block["type"] for block in blocks))
        except (LookupError, TypeError, AttributeError):
            raise ModelError(f"{self.name} did not answer with a message. Check its URL.") from None
        return Reply(text, usage, truncated=answer.get("stop_reason") in _CUT_SHORT)

    def close(self) -> None:
        self._endpoint.close()
