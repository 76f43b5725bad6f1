"""One row of a user's file, with typed access to its fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from querylift.errors import InputError
from querylift.files import cells
from querylift.types import Turn

T = TypeVar("T")


class RowError(InputError):
    """One row cannot be used. The other rows of its file may be fine."""

    def __init__(self, file: str, number: int, problem: str, id: str = "") -> None:
        super().__init__(file, number, problem, id)
        self.file = file
        self.number = number
        self.problem = problem
        self.id = id

    def __str__(self) -> str:
        return f"{self.file}, row {self.number}: {self.problem}"


OnError = Callable[[RowError], object] | None


def report(error: RowError, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)


@dataclass(frozen=True)
class Row:
    """`values` holds the wanted fields under their own names, and `extra` the other columns under the user's.

    `number` is where to look in the file. `position` counts data rows from 1, and is the same in every format.
    `headers` gives the user's name for each field. A field that is absent reads as empty, and one of the wrong
    shape raises RowError.
    """

    file: str
    number: int
    position: int
    values: Mapping[str, Any]
    extra: Mapping[str, Any]
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def where(self) -> str:
        return f"{self.file}, row {self.number}"

    @property
    def id(self) -> str:
        """The id column as text, or else the position."""
        return self.text("id").strip() or str(self.position)

    def text(self, field: str) -> str:
        return self._read(field, cells.as_text)

    def texts(self, field: str) -> tuple[str, ...]:
        return self._read(field, cells.as_list)

    def ids(self, field: str) -> tuple[str, ...]:
        return self._read(field, lambda value: tuple(dict.fromkeys(cells.as_list(value, digit_commas=False))))

    def structure(self, field: str) -> Any:
        return self._read(field, cells.as_structure)

    def history(self) -> tuple[Turn, ...]:
        from querylift.text.history import read_history

        messages = self._read("history", cells.as_messages)
        try:
            return read_history(messages)
        except InputError as error:
            raise self.error(str(error)) from None

    def claim_id(self, first_rows: dict[str, int]) -> None:
        """Note this row's id among those that have been seen, or raise RowError if it is one of them."""
        if self.id in first_rows:
            raise self.error(
                f"duplicate id {self.id!r}, first used in row {first_rows[self.id]}. Give each row its own"
            )
        first_rows[self.id] = self.number

    def error(self, problem: str) -> RowError:
        given = self.values.get("id")
        usable = isinstance(given, str | int | float) and not cells.is_blank(given)
        return RowError(self.file, self.number, problem, self.id if usable else str(self.position))

    def _read(self, field: str, parse: Callable[[Any], T]) -> T:
        try:
            return parse(self.values.get(field))
        except ValueError as error:
            raise self.error(f"{field} {error}") from None
