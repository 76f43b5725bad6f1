"""From settings to steps and a searcher."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from querylift.config.functions import load_function
from querylift.config.model import open_model
from querylift.config.pool import Pool
from querylift.config.services import open_embedder, open_llm, open_searcher
from querylift.config.settings import Settings
from querylift.errors import ConfigError
from querylift.expand import build_steps, uses_llm
from querylift.expand.strategies import reads_store
from querylift.expand.terms import Terms
from querylift.files.glossaries import read_glossary
from querylift.resolve.funnel import Resolve
from querylift.resolve.llm_writer import LLMWriter
from querylift.search.options import construct
from querylift.text.glossary import Glossary
from querylift.types import LLM, Embedder, Step

if TYPE_CHECKING:
    from querylift.search import Searcher

_RESOLVE_MS, _EXPAND_MS = 3_000, 10_000


@dataclass(frozen=True, kw_only=True)
class Parts:
    """What a Rewriter runs, for querylift's other commands to share. `deadline_ms` is the one in force."""

    steps: tuple[Step, ...]
    searcher: "Searcher | None"
    llm: LLM | None
    embedder: Embedder | None
    glossary: Glossary
    deadline_ms: float | None


def assemble(settings: Settings, pool: Pool) -> Parts:
    """Build everything now, taking from `pool` whatever has been loaded before."""
    embedder = open_embedder(settings.embedder, pool)
    llm = open_llm(settings, embedder, pool)
    glossary = Glossary() if settings.glossary is None else pool.get(open_glossary, settings.glossary)
    resolve = _resolve(settings, llm, pool)
    # Unless a step needs the store, a mistake is reported before a corpus is indexed.
    searcher = open_searcher(settings, embedder, pool) if reads_store(settings.expand) else None
    expansions = build_steps(
        settings.expand,
        llm=llm,
        terms=_terms(settings, glossary),
        glossary=glossary,
        retriever=searcher.retriever if searcher else None,
        embedder=embedder,
        domain=settings.domain,
        prompts=settings.prompts,
        options={name: table for name, table in settings.strategies.items() if name != Terms.name},
    )
    return Parts(
        steps=(resolve, *expansions),
        searcher=searcher or open_searcher(settings, embedder, pool),
        llm=llm,
        embedder=embedder,
        glossary=glossary,
        deadline_ms=settings.deadline_ms or _usual_deadline_ms(settings),
    )


def _usual_deadline_ms(settings: Settings) -> float | None:
    if settings.llm is None:
        return None
    if uses_llm(settings.expand):
        return _EXPAND_MS
    return None if settings.writer == "builtin" else _RESOLVE_MS


def _resolve(settings: Settings, llm: LLM | None, pool: Pool) -> Resolve:
    if settings.skip_below > settings.replace_above:
        raise ConfigError("skip_below must not be above replace_above: a turn that is skipped is never replaced.")
    prompt = settings.prompts.get("rewrite")
    return Resolve(
        llm_writer=None if llm is None else LLMWriter(llm=llm, domain=settings.domain, prompt=prompt),
        writer=settings.writer,
        classifier=None if settings.classifier is None else pool.get(load_function, settings.classifier, "classifier"),
        skip_below=settings.skip_below,
        replace_above=settings.replace_above,
        sure_above=settings.sure_above,
        paraphrase=settings.paraphrase,
        model=pool.get(open_model, settings.model),
    )


def open_glossary(source: Any) -> Glossary:
    names = isinstance(source, list | tuple) and not any(isinstance(item, list | tuple | Mapping) for item in source)
    return read_glossary(*source) if names else read_glossary(source)


def _terms(settings: Settings, glossary: Glossary) -> Terms | None:
    """With no glossary, the step still spells out fiscal periods."""
    terms = construct(Terms, settings.strategies.get(Terms.name, {}), "the strategy 'terms'")
    wanted = settings.glossary is not None or {"terms", "ensemble", "auto"} & set(settings.expand)
    return replace(terms, glossary=glossary) if wanted else None
