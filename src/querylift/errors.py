"""Every exception that querylift raises on purpose."""


class QueryliftError(Exception):
    """The root of them all. The message is written for the user: the fault, its cause and the fix."""


class ConfigError(QueryliftError):
    """The set-up is wrong. Raised at construction, never in the middle of a request."""


class InputError(QueryliftError):
    """A query, history or file cannot be used as it is."""


class ModelError(QueryliftError):
    """An LLM, embedder, reranker or classifier failed, or gave a reply that cannot be used."""


class RetrievalError(QueryliftError):
    """A store or search endpoint failed."""


class DeadlineError(QueryliftError):
    """The deadline passed, and the caller asked for `strict=True`."""


class MissingExtraError(ConfigError):
    """A feature needs packages that are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)
        self.feature = feature
        self.extra = extra

    def __str__(self) -> str:
        return (
            f"{self.feature} needs the '{self.extra}' extra. "
            f'In the querylift checkout, run: pip install ".[{self.extra}]"'
        )
