"""The built-in model: a gate, and a writer that can only copy from the conversation and add function words."""

from querylift.resolve.builtin.model import Analysis, BuiltinModel, Reading

__all__ = ["Analysis", "BuiltinModel", "Reading"]
