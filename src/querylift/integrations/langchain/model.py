"""A LangChain model as querylift's LLM, kept out of the chain's streamed answer."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableBinding
from langchain_core.runnables.config import var_child_runnable_config

from querylift.errors import ConfigError
from querylift.types import Message

_QUIET: dict[str, Any] = {"callbacks": None, "streaming": False, "disable_streaming": True}


def as_llm(model: Runnable[Any, Any]) -> Callable[[Sequence[Message]], str]:
    """A LangChain model as the `llm` of a Rewriter. It runs with no streaming and no callbacks."""
    if not isinstance(model, Runnable):
        raise ConfigError(f"as_llm takes a LangChain model, not a {type(model).__name__}.")
    quiet = _silenced(model)

    # Sync, so it runs in a thread with a context of its own: the model's async client belongs to the user's loop.
    def langchain_model(messages: Sequence[Message]) -> str:
        var_child_runnable_config.set(None)
        reply = quiet.invoke(messages)
        return str(reply.text if isinstance(reply, BaseMessage) else reply)

    return langchain_model


def _silenced(model: Any) -> Any:
    """A copy that shares the model's client, but none of the handlers that print or send the answer's tokens."""
    if isinstance(model, RunnableBinding):
        config = {key: value for key, value in model.config.items() if key != "callbacks"}
        return model.model_copy(update={"bound": _silenced(model.bound), "config": config})
    fields = getattr(type(model), "model_fields", {})
    changes = {name: value for name, value in _QUIET.items() if name in fields}
    if "fallbacks" in fields:
        changes = {"runnable": _silenced(model.runnable), "fallbacks": [_silenced(other) for other in model.fallbacks]}
    return model.model_copy(update=changes) if changes else model
