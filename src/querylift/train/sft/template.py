"""A base model's chat template: as tokens for training, and as an Ollama Modelfile that lays a chat out the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from querylift.train.sft.chats import Chat
from querylift.types import Message

_SLOT = "\ue000"  # A private-use character, so that no template has one of its own.
_CONTEXT_TOKENS = 8192


class Encoded(NamedTuple):
    prompt: list[int]
    reply: list[int]


class Template:
    """Finds what stands between the messages by rendering chats with blanks in them."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._before_system, *self._between, self._before_reply = self._cut("system", "user", "assistant", "user")
        self._before_user = self._cut("user")[0]
        # The token that ends a turn is not always the tokenizer's end of text.
        markers = (token for token in self._encode(self._between[-1]) if token in tokenizer.added_tokens_decoder)
        self.end_of_turn: int = next(markers, tokenizer.eos_token_id)

    def encode(self, chat: Chat) -> Encoded:
        return Encoded(self._encode(self._render(chat.prompt)), [*self._encode(chat.reply), self.end_of_turn])

    def modelfile(self) -> str:
        bos = self._tokenizer.bos_token
        added_by_server = bos if bos and self._tokenizer.bos_token_id in self._tokenizer.encode("") else ""
        after_system, after_user, after_assistant = self._between
        template = (
            '{{ $last := "" }}{{ range .Messages }}'
            + ('{{ if eq $last "system" }}' + after_system)
            + ('{{ else if eq $last "user" }}' + after_user)
            + ('{{ else if eq $last "assistant" }}' + after_assistant)
            + ('{{ else if eq .Role "system" }}' + self._before_system.removeprefix(added_by_server))
            + ("{{ else }}" + self._before_user.removeprefix(added_by_server))
            + ("{{ end }}{{ .Content }}{{ $last = .Role }}{{ end }}" + self._before_reply)
        )
        return (
            f'FROM .\nTEMPLATE """{template}"""\n'
            f"PARAMETER stop {self._tokenizer.decode([self.end_of_turn])}\n"
            f"PARAMETER num_ctx {_CONTEXT_TOKENS}\n"
            "# A rewrite repeats the conversation's words, which must not be penalised.\n"
            "PARAMETER repeat_penalty 1\n"
        )

    def _cut(self, *roles: str) -> list[str]:
        return self._render([{"role": role, "content": _SLOT} for role in roles]).split(_SLOT)

    def _render(self, messages: Sequence[Message]) -> str:
        # The LLM writer turns thinking off, on models that have it.
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(list(messages), **options))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))
