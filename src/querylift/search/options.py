"""Builds an object from a table of settings, checked against its constructor."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_type_hints

from querylift.errors import ConfigError
from querylift.text.messages import did_you_mean

T = TypeVar("T")


def construct(factory: Callable[..., T], settings: Mapping[str, Any], what: str) -> T:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    parameters = inspect.signature(factory).parameters
    hints = get_type_hints(factory.__init__ if inspect.isclass(factory) else factory)
    for name, value in settings.items():
        if name not in parameters:
            guess = did_you_mean(str(name), parameters)
            raise ConfigError(f"There is no setting '{name}' for {what}.{guess} It takes: {', '.join(parameters)}.")
        try:
            TypeAdapter(hints[name], config=ConfigDict(arbitrary_types_allowed=True)).validate_python(
                value, strict=True
            )
        except ValidationError as error:
            # Only the complaint: the value may be a key.
            raise ConfigError(f"The setting '{name}' of {what} is wrong. {error.errors()[0]['msg']}.") from None
    if missing := [name for name, one in parameters.items() if one.default is one.empty and name not in settings]:
        raise ConfigError(f"Set {' and '.join(map(repr, missing))} for {what}.")
    return factory(**settings)
