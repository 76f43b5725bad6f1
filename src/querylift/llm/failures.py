"""How an LLM call fails, and how it is held to its deadline."""

from collections.abc import Awaitable
from typing import TypeVar

from querylift.errors import ModelError
from querylift.waiting import until

T = TypeVar("T")


class LateError(ModelError, TimeoutError):
    """The model had not answered by the deadline. Catch TimeoutError first to tell it from other failures."""


async def in_time(name: str, deadline: float | None, work: Awaitable[T]) -> T:
    """Await a call to the model `name`. Whatever goes wrong in it is a ModelError, and lateness a LateError."""
    try:
        return await until(deadline, work)
    except ModelError:
        raise
    except TimeoutError:
        raise LateError(f"{name} did not answer in time") from None
    except Exception as error:
        raise ModelError(f"{name} raised {type(error).__name__}: {error}") from error
