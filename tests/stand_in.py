"""A stand-in for the built-in model, for tests of what happens around its judgement."""

from types import SimpleNamespace


class StandInModel:
    """Gives every turn this dependence, and these readings with this confidence. `calls` has what it was shown."""

    sure_above = 0.5

    def __init__(self, dependence=0.95, *readings, confidence=0.9, keywords=()):
        self.dependence, self.keywords = dependence, keywords
        self.readings = [SimpleNamespace(text=text, confidence=confidence, sources=()) for text in readings]
        self.calls = []

    def read(self, query, history):
        self.calls.append((query, history))
        return SimpleNamespace(
            dependence=self.dependence, readings=lambda: self.readings, keywords=lambda: self.keywords
        )


def chat(*contents):
    """Messages that alternate between the user and the assistant."""
    return [{"role": ("user", "assistant")[at % 2], "content": content} for at, content in enumerate(contents)]
