"""Prompts as data: one TOML file each, in this folder, with a version and a wording for each language.

    version = 1
    required = ["query"]            # the fields that a user's replacement must keep; this is the default
    [en]
    system = "Give {n} ..."
    user = "Question: {query}"
    [[en.examples]]                 # optional: the fields of `user`, and the reply to imitate
    query = "..."
    reply = "..."
    [zh]
    ...

Only `{lower_case_name}` is a field, so JSON in a prompt needs no escaping.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError
from querylift.types import Message

Replacement = str | Path | Mapping[str, Any]

_FOLDER = Path(__file__).parent
_FIELD = re.compile(r"\{([a-z_]+)\}")
_LANGUAGES = ("en", "zh")
_DOMAIN = {"en": "The subject area is: {domain}.", "zh": "所属领域：{domain}。"}
_ANY_DOMAIN = {"en": "general knowledge", "zh": "通用"}


@dataclass(frozen=True)
class Wording:
    """A prompt in one language."""

    user: str
    system: str = ""
    examples: tuple[Mapping[str, Any], ...] = ()

    @property
    def fields(self) -> set[str]:
        return set(_FIELD.findall(f"{self.system}\n{self.user}"))


@dataclass(frozen=True)
class Prompt:
    """A prompt that is ready to be filled in. The version of a user's replacement is "custom"."""

    name: str
    version: str
    wordings: Mapping[str, Wording]
    domain: str = ""

    def messages(self, language: str, /, **fields: object) -> list[Message]:
        """The chat messages, in "zh" or "en". Values are put in once, so braces in them stay as they are."""
        wording = self.wordings[language]
        fields = {"domain": self.domain or _ANY_DOMAIN[language], **fields}
        system = wording.system
        if self.domain and "domain" not in wording.fields:
            system = f"{system}\n{_DOMAIN[language]}".strip()
        turns = [("system", _fill(system, fields))] if system else []
        for example in wording.examples:
            turns += [("user", _fill(wording.user, {**fields, **example})), ("assistant", example["reply"].strip())]
        turns.append(("user", _fill(wording.user, fields)))
        return [{"role": role, "content": content} for role, content in turns]


def prompt_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_prompt(name: str, *, domain: str = "", replacement: Replacement | None = None) -> Prompt:
    """The shipped prompt `name`, or the user's replacement for it, which is checked now.

    A replacement is the text of the user message, a table shaped like a prompt file or like one of its languages,
    or the path of a .toml or .txt file that holds one of those. A language that it leaves out stays as shipped.
    """
    if name not in prompt_names():
        raise ConfigError(f"There is no prompt called {name!r}. The prompts are: {', '.join(prompt_names())}.")
    shipped = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    wordings = {language: _wording(name, shipped[language]) for language in _LANGUAGES}
    if replacement is None:
        return Prompt(name, str(shipped["version"]), wordings, domain.strip())
    allowed = {"domain"}.union(*(wording.fields for wording in wordings.values()))
    for language, table in _tables(name, replacement).items():
        wordings[language] = wording = _wording(name, table)
        if unknown := wording.fields - allowed:
            raise ConfigError(f"The {name} prompt uses {_listed(unknown)}, but its fields are {_listed(allowed)}.")
        if missing := set(shipped.get("required", ["query"])) - wording.fields:
            raise ConfigError(f"The {name} prompt must contain {_listed(missing)}, or the model will not see it.")
    return Prompt(name, "custom", wordings, domain.strip())


def names_a_file(replacement: str) -> bool:
    return replacement.lower().endswith((".toml", ".txt")) and "{" not in replacement


def _tables(name: str, replacement: Replacement) -> Mapping[str, Any]:
    if isinstance(replacement, str) and names_a_file(replacement):
        replacement = Path(replacement)
    if isinstance(replacement, Path):
        try:
            text = replacement.expanduser().read_text(encoding="utf-8-sig")
            replacement = tomllib.loads(text) if replacement.suffix.lower() == ".toml" else text
        except (OSError, ValueError) as error:
            raise ConfigError(f"The {name} prompt cannot be read from {replacement}: {error}") from None
    if not isinstance(replacement, Mapping) or "user" in replacement:
        return dict.fromkeys(_LANGUAGES, replacement)
    tables = {key: value for key, value in replacement.items() if key not in ("version", "required")}
    if not tables or tables.keys() - set(_LANGUAGES):
        raise ConfigError(f"The {name} prompt needs a `user` text, or `en` and `zh` tables; it has {list(tables)}.")
    return tables


def _wording(name: str, table: Any) -> Wording:
    match {"user": table} if isinstance(table, str) else table:
        case {"user": str(user), **rest} if rest.keys() <= {"system", "examples", "version"}:
            system, examples = rest.get("system", ""), rest.get("examples", [])
            if isinstance(system, str) and isinstance(examples, list | tuple) and all(map(_is_example, examples)):
                return Wording(user.strip(), system.strip(), tuple(examples))
    raise ConfigError(
        f"The {name} prompt must have a `user` text, and may have a `system` text and `examples`, each with a `reply`."
    )


def _is_example(example: object) -> bool:
    return isinstance(example, Mapping) and isinstance(example.get("reply"), str)


def _fill(template: str, fields: Mapping[str, object]) -> str:
    return _FIELD.sub(lambda field: str(fields[field[1]]), template)


def _listed(fields: set[str]) -> str:
    return ", ".join(f"{{{field}}}" for field in sorted(fields))
