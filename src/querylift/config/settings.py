"""Every setting, once: the keys of querylift.toml are the keywords of Rewriter."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from querylift.config.secrets import is_secret_name, without_secrets
from querylift.errors import ConfigError
from querylift.expand import strategy_names
from querylift.text.messages import did_you_mean
from querylift.types import Usage

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    kind: ClassVar[str] = "setting"

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for name in values:
                if is_secret_name(str(name)):
                    raise ConfigError(f"'{name}' is no setting. Keys come from the environment, as OPENAI_API_KEY.")
                check_name(name, cls.model_fields, cls.kind)
        return values


class Cache(_Table):
    """Where LLM replies are kept. `disk` is true for the default file, or a path."""

    kind: ClassVar[str] = "cache setting"
    max_entries: Annotated[int, Field(ge=1)] = 10_000
    ttl_s: Positive = 7 * 24 * 3600
    disk: bool | str | os.PathLike[str] = False
    max_mb: Positive = 100
    redis: str | None = None
    semantic: bool = False


class Prices(_Table):
    """What the LLM charges for a million tokens, in any currency."""

    kind: ClassVar[str] = "price"
    prompt_per_million: NotNegative
    completion_per_million: NotNegative

    def cost(self, usage: Usage) -> float:
        prompt = usage.prompt_tokens * self.prompt_per_million
        return (prompt + usage.completion_tokens * self.completion_per_million) / 1e6


class Settings(_Table):
    """A whole set-up, checked but with nothing loaded. docs/config.md describes each field.

    A field typed Any takes a name, a path, a table or a Python object, and is checked by the part that it builds.
    """

    llm: Any = None
    llm_url: str | None = None
    fallback_llm: Any = None
    fallback_llm_url: str | None = None
    domain: str = ""
    deadline_ms: Positive | None = None
    strict: bool = False

    writer: Literal["auto", "builtin", "llm"] = "auto"
    model: Any = None
    classifier: Any = None
    skip_below: Share = 0.2
    replace_above: Share = 0.85
    sure_above: Share | None = None
    paraphrase: bool = False

    expand: tuple[str, ...] = ()
    glossary: Any = None
    strategies: dict[str, dict[str, Any]] = {}

    retriever: Any = None
    embedder: Any = None
    reranker: Any = None
    fusion: Literal["rrf", "score"] = "rrf"
    depth: Annotated[int, Field(ge=1)] = 50

    prompts: dict[str, Any] = {}
    cache: Cache | None = Cache()
    prices: Prices | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Raises ConfigError, which names the setting and never repeats its value."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(part for part in first["loc"][:2] if isinstance(part, str))
            raise ConfigError(f"The setting '{name}' is wrong. {first['msg']}.") from None

    def changed(self, **changes: Any) -> Self:
        """These settings with some replaced. A table is replaced whole."""
        return self.of({**dict(self), **changes})

    def to_dict(self) -> dict[str, Any]:
        """Plain data for a report: ready for JSON, with *** for any key and <its name> for any Python object."""
        values = dict(self)
        if isinstance(self.retriever, list | tuple):
            values["retriever"] = f"<{len(self.retriever)} documents>"
        data: dict[str, Any] = without_secrets(plain(values, lambda thing: f"<{_label(thing)}>"))
        return data

    @field_validator("expand", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        names = [names] if isinstance(names, str) else names or ()
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            return names
        return strategy_names(names)

    @field_validator("writer", "fusion", mode="before")
    @classmethod
    def _ignore_case(cls, choice: Any) -> Any:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("cache", mode="before")
    @classmethod
    def _read_switch(cls, cache: Any) -> Any:
        return (Cache() if cache else None) if isinstance(cache, bool) else cache


def check_name(name: object, choices: Iterable[str], kind: str) -> None:
    """Refuse a name that is not among the choices, with the likeliest one and all the rest."""
    if name not in (choices := list(choices)):
        guess = did_you_mean(str(name), choices, str.lower)
        raise ConfigError(f"There is no {kind} called '{name}'.{guess} The choices are: {', '.join(choices)}.")


def plain(value: Any, other: Callable[[object], object]) -> Any:
    """The value in lists, dicts and scalars. `other` is called with whatever has no such form."""
    if isinstance(value, _Table | Mapping):
        return {str(key): plain(item, other) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [plain(item, other) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if value is None or isinstance(value, str | int | float) else other(value)


def _label(thing: object) -> str:
    name = getattr(thing, "name", None)
    return name if isinstance(name, str) else getattr(thing, "__name__", type(thing).__name__)
