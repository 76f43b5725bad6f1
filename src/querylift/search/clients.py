"""What the adapters over a store's own client share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError, QueryliftError
from querylift.keys import Keys


def check_one_place(store: str, **places: Any) -> None:
    if sum(place is not None for place in places.values()) != 1:
        raise ConfigError(f"Say where {store} is with exactly one of: {', '.join(places)}.")


def existing_folder(store: str, path: str | Path, marker: str) -> str:
    """Given a mistyped path, a client would make an empty database there."""
    folder = Path(path).expanduser()
    if not (folder / marker).is_file():
        raise ConfigError(f"{folder} is not a {store} folder: it has no {marker}. Check the path.")
    return str(folder)


def check_collection(store: str, name: str, names: list[str]) -> None:
    if name not in names:
        raise ConfigError(f"{store} has no collection '{name}'. It has: {', '.join(sorted(names)) or 'none'}.")


@contextmanager
def failing_as(kind: type[QueryliftError], what: str, keys: Keys) -> Iterator[None]:
    """The clients have no common exception, and may quote a URL or a header in theirs."""
    try:
        yield
    except QueryliftError:
        raise
    except Exception as error:
        raise kind(f"{what}: {keys.quote(str(error)) or type(error).__name__}") from None
