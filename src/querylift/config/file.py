"""querylift.toml, in and out. Paths in the file are relative to its folder, and keys are never in it."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from querylift.config.secrets import refuse_secrets
from querylift.config.settings import Settings, plain
from querylift.errors import ConfigError, InputError
from querylift.files.records import check_format
from querylift.files.sources import read_text
from querylift.files.writing import write_text
from querylift.llm.prompts import names_a_file

FORMAT = 1


def read_config(path: str | Path) -> Settings:
    """The settings in a file, with absolute paths. Raises ConfigError, which names the file."""
    try:
        data = tomllib.loads(read_text(path))
        _check_version(str(path), data.pop("version", FORMAT))
        refuse_secrets(data)
        folder = Path(path).expanduser().absolute().parent
        return Settings.of(_move_paths(data, folder, lambda found: os.path.normpath(folder / found)))
    except InputError as error:
        raise ConfigError(str(error)) from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}. Is some text missing its quotes?") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def to_toml(settings: Settings, folder: str | Path = ".") -> str:
    """What differs from the defaults, as the text of a file in `folder`. Reading it gives the same settings."""
    import tomli_w

    defaults, data = dict(Settings()), {}
    for name, value in settings:
        if value != defaults[name]:
            data[name] = False if value is None else _without_none(plain(value, _refuser(name)))
    refuse_secrets(data)
    home = Path(folder).expanduser()
    return tomli_w.dumps({"version": FORMAT} | _move_paths(data, Path.cwd(), lambda found: _relative(found, home)))


def write_config(settings: Settings, path: str | Path, *, comment: str = "") -> None:
    """Save settings for `read_config`, below a comment that may have several lines."""
    heading = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
    write_text(path, heading + to_toml(settings, Path(path).parent))


def _check_version(name: str, version: object) -> None:
    if type(version) is not int or version < 1:
        raise ConfigError(f"The version is that of the file's format. Write: version = {FORMAT}")
    check_format(name, version, FORMAT)


def _refuser(name: str) -> Callable[[object], None]:
    def refuse(thing: object) -> None:
        raise ConfigError(f"The setting '{name}' holds a Python {type(thing).__name__}, which TOML cannot. Use a name.")

    return refuse


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return value


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # It is on another drive.
        return str(path.absolute())


def _move_paths(data: Mapping[str, Any], base: Path, move: Callable[[Path], str]) -> dict[str, Any]:
    """The settings with `move` applied to each path. Where a name could be a path too, it is one if `base` has it."""

    def visit(value: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(value, Mapping):
            return {key: visit(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            # Any other list of texts is data, such as a group of synonyms.
            kinds = (Mapping, str) if keys == ("glossary",) else Mapping
            return [visit(item, keys) if isinstance(item, kinds) else item for item in value]
        if not isinstance(value, str) or not value or "://" in value:
            return value
        match keys:
            case ("classifier",):
                file, colon, function = value.rpartition(":")
                return move(Path(file).expanduser()) + colon + function if file.endswith(".py") else value
            case ("model",) | ("retriever",) | ("cache", "disk"):
                is_path = True
            case ("retriever", "corpus" | "path") | ("retriever", "retrievers", "corpus" | "path"):
                is_path = True
            case ("glossary",):
                is_path = bool(Path(value).suffix) or (base / value).is_file()
            case ("prompts", _):
                is_path = names_a_file(value)
            case (*_, "embedder" | "reranker") | (*_, "embedder" | "reranker", "model"):
                is_path = value.startswith((".", "~")) or (base / value).is_dir()
            case _:
                is_path = False
        return move(Path(value).expanduser()) if is_path else value

    return {name: visit(value, (name,)) for name, value in data.items()}
