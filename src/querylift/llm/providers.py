"""From what a user names, such as "ollama:qwen3:4b" or a function, to an LLM."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from querylift.errors import ConfigError
from querylift.keys import Keys
from querylift.llm.anthropic_chat import AnthropicChat
from querylift.llm.function_chat import FunctionChat
from querylift.llm.openai_chat import OpenAIChat
from querylift.types import LLM


@dataclass(frozen=True)
class Preset:
    """A provider's usual address, where its key is kept, and what to send so that its models answer at once."""

    url: str
    key_variable: str
    no_thinking: Mapping[str, Any] = field(default_factory=dict)
    url_variable: str = ""


_LOCAL_URL = "http://127.0.0.1:11434/v1"
_BY_TEMPLATE = {"chat_template_kwargs": {"enable_thinking": False}}
PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY", url_variable="OPENAI_BASE_URL"),
    "anthropic": Preset("https://api.anthropic.com", "ANTHROPIC_API_KEY", url_variable="ANTHROPIC_BASE_URL"),
    "ollama": Preset(_LOCAL_URL, "OLLAMA_API_KEY", {"reasoning_effort": "none"}),
    "vllm": Preset("http://127.0.0.1:8000/v1", "VLLM_API_KEY", _BY_TEMPLATE),
    "llamacpp": Preset("http://127.0.0.1:8080/v1", "LLAMA_API_KEY", _BY_TEMPLATE),
    "deepseek": Preset("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", {"thinking": {"type": "disabled"}}),
    "dashscope": Preset(
        "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", {"enable_thinking": False}
    ),
}


def connect(llm: str | LLM | Callable[..., Any], url: str | None = None, *, api_key: str | None = None) -> LLM:
    """An LLM from "PROVIDER:MODEL", from a function of the messages, or from an LLM, which is returned as it is.

    The client is built now and nothing is sent. The key comes from the provider's environment variable unless
    `api_key` is given, and so does a ${VARIABLE} in the URL. The result may be used from any thread and event loop.
    """
    if isinstance(llm, str):
        return _from_spec(llm, url, api_key)
    if url:
        raise ConfigError("An LLM URL goes with a name such as 'ollama:qwen3:4b', not with a function or an object.")
    if isinstance(llm, LLM):
        return llm
    if callable(llm):
        return FunctionChat(llm)
    raise ConfigError(
        f"A {type(llm).__name__} cannot be used as an LLM. Give 'PROVIDER:MODEL', or a function that takes the "
        "messages and returns the reply (for a LangChain model, its `ainvoke`)."
    )


def close(llm: object) -> None:
    """Release an LLM's connections, if it holds any. Closing twice is harmless."""
    if callable(closer := getattr(llm, "close", None)):
        closer()


def _from_spec(spec: str, url: str | None, api_key: str | None) -> LLM:
    provider, _, model = (part.strip() for part in spec.partition(":"))
    provider = provider.lower().replace(".", "").replace("-", "")
    if provider not in PRESETS or not model:
        raise ConfigError(
            f"{spec!r} is not PROVIDER:MODEL, such as 'openai:gpt-4.1-mini' or 'ollama:qwen3:4b'. The providers are "
            f"{', '.join(PRESETS)}. For any other OpenAI-compatible server, use 'openai:MODEL' with --llm-url."
        )
    preset, name = PRESETS[provider], f"{provider}:{model}"
    key = (api_key or os.environ.get(preset.key_variable, "")).strip()
    keys = Keys(key)
    url = _base_url(keys.url(url or os.environ.get(preset.url_variable) or preset.url, example=_LOCAL_URL), provider)
    if not (key.isascii() and key.isprintable()):
        raise ConfigError(f"The API key for {name} has characters that no key has. Check {preset.key_variable}.")
    hosted = url == preset.url and url.startswith("https")
    if hosted and not key:
        raise ConfigError(f"{name} needs an API key. Set {preset.key_variable} in the environment.")
    if provider == "anthropic":
        return AnthropicChat(name=name, model=model, url=url, key=key, keys=keys)
    # Ollama ignores the newer name of the cap in silence, whereas a server that wants it says so.
    cap = "max_completion_tokens" if hosted and provider == "openai" else "max_tokens"
    return OpenAIChat(
        name=name, model=model, url=url, key=key, keys=keys, length_cap=cap, no_thinking=preset.no_thinking
    )


def _base_url(url: str, provider: str) -> str:
    """The base URL, whether the user gave the server's root, the API's root or the endpoint itself."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/")
    if provider == "anthropic":
        path = path.removesuffix("/messages").removesuffix("/v1")
    else:
        path = path.removesuffix("/chat/completions") if path else "/v1"
    return parts._replace(path=path).geturl()
