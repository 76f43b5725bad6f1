"""The set-ups that tune tries, each a small change to another."""

from collections.abc import Iterator, Mapping
from typing import Any

from querylift.config import Settings
from querylift.evaluate.pipelines import asks_an_llm, name_of, with_strategies
from querylift.expand import Acronyms, Decompose, Feedback, HyDE, MultiQuery, StepBack, Translate
from querylift.expand.terms import Terms

GATE = {
    "skip_below": (0.05, 0.2, 0.5, 0.8),
    "replace_above": (0.5, 0.7, 0.85, 0.95),
    "sure_above": (0.2, 0.4, 0.6, 0.8),
}
# Cheapest first, because the earlier of two that do equally well is kept.
SINGLE = {one.name: one for one in (Terms, Feedback, Acronyms, Translate, StepBack, HyDE, MultiQuery, Decompose)}
_WITHOUT_LLM = ("terms", "feedback")
_COMBINED = ("auto", "ensemble")
_SCALES = (1.0, 0.5, 2.0)
_STORE_WEIGHTS = ([1.0, 1.0], [2.0, 1.0], [1.0, 2.0])
_NO_LLM = dict.fromkeys(("llm", "llm_url", "fallback_llm", "fallback_llm_url"))


def plainest(given: Settings) -> Settings:
    """Resolve by the built-in model, and nothing else."""
    return with_strategies(given, "").changed(**_NO_LLM, writer="auto")


def with_writer(settings: Settings, given: Settings, writer: str) -> Settings:
    return settings.changed(**{name: getattr(given, name) for name in _NO_LLM}, writer=writer)


def gate_choices(settings: Settings, threshold: str) -> Iterator[Settings]:
    for value in GATE[threshold]:
        changed = settings.changed(**{threshold: value})
        if changed.skip_below <= changed.replace_above:
            yield changed


def strategies(given: Settings) -> list[str]:
    return [*SINGLE, *_COMBINED] if given.llm is not None else list(_WITHOUT_LLM)


def expanded(settings: Settings, given: Settings, names: str) -> Settings:
    """`settings` with these strategies, and with the user's glossary and LLM only if something then uses them."""
    writer = settings.writer if settings.llm is not None else "builtin"
    changed = with_strategies(with_writer(settings, given, writer).changed(glossary=given.glossary), names)
    return changed if asks_an_llm(changed) else changed.changed(**_NO_LLM, writer="auto")


def fusion_choices(settings: Settings, steps: set[str]) -> Iterator[Settings]:
    """Both fusions, with the weights of the `steps` as they are, halved and doubled."""
    for fusion in dict.fromkeys((settings.fusion, "rrf", "score")):
        for scale in _SCALES:
            tables = {
                step: {**settings.strategies.get(step, {}), "weight": weight(settings, step) * scale}
                for step in sorted(steps)
                if scale != 1
            }
            yield settings.changed(fusion=fusion, strategies=settings.strategies | tables)


def store_choices(settings: Settings) -> Iterator[Settings]:
    """How a hybrid of two stores weighs them."""
    store = settings.retriever
    if not (isinstance(store, Mapping) and store.get("type") == "hybrid"):
        return
    if "corpus" in store or len(store["retrievers"]) == 2:
        for fusion in ("rrf", "score"):
            for weights in _STORE_WEIGHTS:
                yield settings.changed(fusion=fusion, retriever={**store, "weights": weights})


def weight(settings: Settings, step: str) -> float:
    usual: Any = SINGLE[step]
    return float(settings.strategies.get(step, {}).get("weight", usual.weight))


def store_weights(settings: Settings) -> list[float] | None:
    return settings.retriever.get("weights") if isinstance(settings.retriever, Mapping) else None


def label(settings: Settings, plain: Settings) -> str:
    """The strategies, and whatever else differs from the plain pipeline."""
    parts = [name_of(settings)]
    if settings.llm is not None and settings.writer != "builtin":
        parts.append(f"LLM writer ({settings.writer})")
    parts += [
        f"{name} {value}" for name in (*GATE, "fusion") if (value := getattr(settings, name)) != getattr(plain, name)
    ]
    parts += [f"{step} weight {value:g}" for step in SINGLE if (value := weight(settings, step)) != weight(plain, step)]
    if (weights := store_weights(settings)) != store_weights(plain):
        parts.append(f"store weights {weights}")
    return ", ".join(parts)
