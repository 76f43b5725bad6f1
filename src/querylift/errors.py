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
        # querylift is not on PyPI and its checkout may be gone, so the first command names the packages themselves.
        missing, in_checkout = f"{self.feature} needs the '{self.extra}' extra.", f'pip install ".[{self.extra}]"'
        if packages := " ".join(f'"{package}"' for package in _packages_of(self.extra)):
            return f"{missing} Run: pip install {packages}  (or, in the querylift checkout: {in_checkout})"
        return f"{missing} In the querylift checkout, run: {in_checkout}"


def _packages_of(extra: str) -> list[str]:
    from importlib.metadata import PackageNotFoundError, requires

    try:
        requirements = [line.partition(";") for line in requires("querylift") or ()]
    except PackageNotFoundError:
        return []
    return [package.strip() for package, _, marker in requirements if f"extra == '{extra}'" in marker]
