"""JSON with placeholders going out, and paths into JSON coming back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from querylift.errors import ConfigError

PLACEHOLDER = re.compile(r"(?<!\$)(?:\{\{ ?([a-z_]+) ?\}\}|\{([a-z_]+)\})")
_STRING_OR_BARE = re.compile(r'"(?:[^"\\]|\\.)*"|(\{\{ ?[a-z_]+ ?\}\}|\{[a-z_]+\})')
_PATH_STEP = re.compile(r"[^.\[\]]+")


def parse(template: Any) -> Any:
    """A template that is already data, or JSON text, in which a placeholder may stand without quotes."""
    if not isinstance(template, str):
        return template
    try:
        return json.loads(_STRING_OR_BARE.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], template))
    except ValueError as error:
        raise ConfigError(f'The body is not JSON ({error}). It should look like {{"query": "{{query}}"}}.') from None


def placeholders(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield from (match[1] or match[2] for match in PLACEHOLDER.finditer(template))
    elif isinstance(template, Mapping | list | tuple):
        for item in template.values() if isinstance(template, Mapping) else template:
            yield from placeholders(item)


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Put values in as data, in one pass, so that no text can change the shape of the request.

    A placeholder that is a whole string takes its value's type, and a field whose value is then None is left out.
    """
    if isinstance(template, Mapping):
        filled = {key: fill(item, values) for key, item in template.items()}
        return {key: item for key, item in filled.items() if item is not None or template[key] is None}
    if isinstance(template, list | tuple):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return values.get(whole[1] or whole[2], template)
    return PLACEHOLDER.sub(lambda match: as_text(values.get(match[1] or match[2], match[0])), template)


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def pick(data: Any, path: str) -> Any:
    """The value at a path such as `data.hits`, `choices[0].text` or `hits.*.id`. Raises LookupError if it is absent."""
    return _pick(data, _PATH_STEP.findall(path.removeprefix("$")))


def _pick(data: Any, steps: list[str]) -> Any:
    for at, step in enumerate(steps):
        if isinstance(data, Mapping) and step in data:
            data = data[step]
        elif isinstance(data, list) and step == "*":
            return [_pick(item, steps[at + 1 :]) for item in data]
        elif isinstance(data, list) and re.fullmatch(r"-?\d+", step) and -len(data) <= int(step) < len(data):
            data = data[int(step)]
        else:
            raise LookupError(f"there is no '{step}' in {outline(data)}")
    return data


def outline(data: Any) -> str:
    if isinstance(data, Mapping):
        return f"an object with the fields {', '.join(map(str, list(data)[:12]))}" if data else "an empty object"
    return f"a list of {len(data)}" if isinstance(data, list) else "null" if data is None else "a single value"
