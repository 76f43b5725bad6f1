"""From the names of strategies, as `--expand` gives them, to steps."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import fields
from typing import Any

from querylift.errors import ConfigError
from querylift.expand.acronyms import Acronyms
from querylift.expand.auto import Auto
from querylift.expand.decompose import Decompose
from querylift.expand.ensemble import Ensemble
from querylift.expand.feedback import Feedback
from querylift.expand.hyde import HyDE
from querylift.expand.multi_query import MultiQuery
from querylift.expand.step_back import StepBack
from querylift.expand.together import Together
from querylift.expand.translate import Translate, corpus_language
from querylift.llm import load_prompt
from querylift.llm.prompts import Replacement
from querylift.types import LLM, Embedder, Retriever, Step

_CLASSES: dict[str, Any] = {
    each.name: each for each in (Acronyms, MultiQuery, HyDE, StepBack, Decompose, Translate, Feedback, Ensemble, Auto)
}
_PARTS = {"ensemble": ("multi-query", "hyde"), "auto": ("multi-query", "hyde", "step-back")}
_OPTIONS = {"n", "weight", "temperature", "to", "documents", "words", "min_budget_ms"}

STRATEGIES = ("terms", *_CLASSES)


def strategy_names(names: str | Iterable[str]) -> list[str]:
    """Each name once, as STRATEGIES spells it, from a list or from "terms,hyde". Raises ConfigError for any other."""
    spellings = {name.replace("-", ""): name for name in STRATEGIES}
    found = []
    for name in (names if isinstance(names, str) else ",".join(names)).replace("，", ",").split(","):
        if key := "".join(filter(str.isalnum, name.lower())):
            if key not in spellings:
                raise ConfigError(
                    f"There is no strategy called {name.strip()!r}. Choose from: {', '.join(STRATEGIES)}."
                )
            found.append(spellings[key])
    return list(dict.fromkeys(found))


def uses_llm(names: str | Iterable[str]) -> bool:
    """Whether any of the strategies asks an LLM, given one."""
    return any(name not in ("terms", "feedback") for name in strategy_names(names))


def reads_store(names: str | Iterable[str]) -> bool:
    """Whether any of the strategies looks at the store: for its first hits, or for its language."""
    return any(name in ("feedback", "translate") for name in strategy_names(names))


def build_steps(
    names: str | Iterable[str],
    *,
    llm: LLM | None = None,
    terms: Step | None = None,
    glossary: Container[str] = (),
    retriever: Retriever | None = None,
    embedder: Embedder | None = None,
    domain: str = "",
    prompts: Mapping[str, Replacement] | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Step]:
    """The `terms` step if there is one, and then one step that runs the other strategies at the same time.

    `prompts` and `options` go by a strategy's name, and also reach it as a part of ensemble or auto.
    """
    names, prompts, options = strategy_names(names), prompts or {}, _checked(options or {})
    for name, replacement in prompts.items():
        load_prompt(name, replacement=replacement)
    if "terms" in names and terms is None:
        raise ConfigError("The strategy 'terms' needs a glossary. Give --glossary FILE, or --glossary finance.")
    if "auto" in names and (rivals := [name for name in names if name in ("ensemble", *_PARTS["auto"])]):
        raise ConfigError(f"'auto' decides for itself when to use '{rivals[0]}'. Name only one of the two.")
    if "ensemble" in names:
        if llm is None:
            raise ConfigError("The strategy 'ensemble' needs an LLM. Name one with --llm or llm=, or choose 'auto'.")
        names = [name for name in names if name not in _PARTS["ensemble"]]
    supplied = {"llm": llm, "embedder": embedder, "retriever": retriever, "glossary": glossary, "domain": domain}

    def build(name: str) -> Step:
        offered: dict[str, object] = {**supplied, "prompt": prompts.get(name)}
        offered |= {part.replace("-", "_"): build(part) for part in _PARTS.get(name, ()) if llm is not None}
        if name == "translate":
            offered["to"] = corpus_language(retriever)
        taken = {field.name: offered[field.name] for field in fields(_CLASSES[name]) if field.name in offered}
        step: Step = _CLASSES[name](**{**taken, **options.get(name, {})})
        return step

    others = [build(name) for name in names if name != "terms"]
    return [*filter(None, [terms]), *([Together(steps=tuple(others))] if len(others) > 1 else others)]


def _checked(options: Mapping[str, Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    checked = {name: table for key, table in options.items() for name in strategy_names(key)}
    for name, table in checked.items():
        known = [field.name for field in fields(_CLASSES[name]) if field.name in _OPTIONS] if name in _CLASSES else []
        if unknown := [option for option in table if option not in known]:
            choices = f"Its options are: {', '.join(known)}." if known else "It has none."
            raise ConfigError(f"The strategy '{name}' has no option {unknown[0]!r}. {choices}")
    return checked
