"""Lets several commands share options: a parameter whose type is a dataclass becomes one option for each field."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with its own options first. It is still called with the dataclasses."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [one for name, one in own.items() if name not in groups]
    flat += [one for parameters in members.values() for one in parameters.values()]

    @functools.wraps(command)
    def flattened(**values: Any) -> None:
        built = {name: group(**{field: values.pop(field) for field in members[name]}) for name, group in groups.items()}
        command(**values, **built)

    vars(flattened)["__signature__"] = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])
    flattened.__annotations__ = {one.name: one.annotation for one in flat}
    return flattened
