"""Chat models: connecting to one, prompting it, reading its reply, caching it and surviving its outages."""

from querylift.llm.asking import Answer, ask
from querylift.llm.failures import LateError
from querylift.llm.prompts import Prompt, load_prompt
from querylift.llm.providers import close, connect

__all__ = ["Answer", "LateError", "Prompt", "ask", "close", "connect", "load_prompt"]
