"""From what a user names (strategies, a config, a function, a file of outputs) to something that can be scored."""

import inspect
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from querylift.config import Pool, Settings, read_config
from querylift.config.functions import load_function
from querylift.config.services import open_embedder, open_searcher
from querylift.config.settings import Prices
from querylift.errors import ConfigError
from querylift.evaluate.data import Data
from querylift.evaluate.journal import signature_of
from querylift.evaluate.outputs import Output, read_outputs
from querylift.evaluate.running import Rewriting
from querylift.expand import strategy_names, uses_llm
from querylift.files.datasets import LabelledTurn
from querylift.rewriter import Rewriter
from querylift.types import Embedder, Rewrite, Variant
from querylift.waiting import call, ms_since, run_sync

if TYPE_CHECKING:
    from querylift.search import Searcher

RESOLVE = "resolve"
_READ_THE_GLOSSARY = {"terms", "ensemble", "auto", "acronyms"}


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """It has either `rewriting` or `stored` outputs. One with a `signature` can be resumed, and `paid` asks an LLM."""

    name: str
    description: dict[str, Any]
    expands: bool
    searcher: "Searcher | None"
    rewriting: Rewriting | None = None
    stored: Sequence[Output] = field(default=(), repr=False)
    signature: object = None
    paid: bool = False
    prices: Prices | None = None
    settings: Settings | None = None


class Workbench(ExitStack):
    """Opens pipelines for one set of data. They share indexes and models, but no LLM cache: each pays its own way."""

    def __init__(self, settings: Settings, data: Data) -> None:
        super().__init__()
        self.settings = settings if settings.retriever is not None else settings.changed(retriever=data.corpus)
        self._data, self._pool = data, Pool()
        self.callback(lambda: run_sync(self._pool.aclose()))

    def embedder(self, settings: Settings) -> Embedder | None:
        return open_embedder(settings.embedder, self._pool)

    def searcher(self, settings: Settings) -> "Searcher | None":
        return open_searcher(settings, self.embedder(settings), self._pool)

    def open(self, spec: Any) -> Pipeline:
        if isinstance(spec, Rewriter):
            return self._around(spec, spec.settings, spec.parts.searcher or self.searcher(self.settings))
        if isinstance(spec, Settings):
            return self._own(spec)
        if callable(spec):
            return self._function(spec, getattr(spec, "__name__", type(spec).__name__).strip("<>"))
        if not isinstance(spec, str | Path):
            raise ConfigError(f"A {type(spec).__name__} is no pipeline. Give a Rewriter, a function, a file or a name.")
        path = Path(spec).expanduser()
        if path.suffix.lower() == ".toml":
            return replace(self._own(read_config(path)), name=path.stem)
        if isinstance(spec, str) and ":" in spec and not path.exists():
            function = load_function(spec, "rewriter")
            home = getattr(getattr(function, "__code__", None), "co_filename", "")
            return replace(self._function(function, spec.rpartition(":")[2]), signature=[spec, home])
        if isinstance(spec, Path) or path.suffix or spec == "-":
            stored = read_outputs(spec, self._data.turns)
            return replace(self._other(path.name.partition(".")[0], {"outputs": str(spec)}), stored=stored)
        return self._own(with_strategies(self.settings, spec))

    def _own(self, settings: Settings) -> Pipeline:
        if settings.retriever is None:
            shared = self.settings
            settings = settings.changed(retriever=shared.retriever, embedder=settings.embedder or shared.embedder)
        searcher, embedder = self.searcher(settings), self.embedder(settings)
        opened: dict[str, Any] = {"retriever": searcher and searcher.retriever, "embedder": embedder, "reranker": None}
        rewriter = self.enter_context(Rewriter(**dict(settings) | opened))
        signature = signature_of(settings, rewriter.parts.llm)
        return replace(self._around(rewriter, settings, searcher), signature=signature)

    def _around(self, rewriter: Rewriter, settings: Settings, searcher: "Searcher | None") -> Pipeline:
        return Pipeline(
            name=name_of(settings),
            description=settings.to_dict(),
            expands=len(rewriter.parts.steps) > 1,
            searcher=searcher,
            rewriting=rewriting_by(rewriter),
            paid=asks_an_llm(settings),
            prices=settings.prices or self.settings.prices,
            settings=settings,
        )

    def _function(self, function: Callable[..., Any], name: str) -> Pipeline:
        return replace(self._other(name, {"function": name}), rewriting=_calling(function))

    def _other(self, name: str, description: dict[str, Any]) -> Pipeline:
        """Someone else's rewriter. Where no turn has a history to resolve, it can only be an expansion."""
        searcher, expands = self.searcher(self.settings), not self._data.has_history
        return Pipeline(
            name=name, description=description, expands=expands, searcher=searcher, prices=self.settings.prices
        )


def with_strategies(settings: Settings, names: str) -> Settings:
    """The settings with exactly these strategies, as in "terms+hyde". "resolve" is none of them."""
    chosen = strategy_names(name for name in names.split("+") if name.strip().lower() != RESOLVE)
    return settings.changed(expand=chosen, glossary=settings.glossary if _READ_THE_GLOSSARY & set(chosen) else None)


def asks_an_llm(settings: Settings) -> bool:
    return settings.llm is not None and (settings.writer != "builtin" or uses_llm(settings.expand))


def name_of(settings: Settings) -> str:
    implied = settings.glossary is not None and not {"ensemble", "auto"} & set(settings.expand)
    return "+".join(dict.fromkeys(["terms"] * implied + list(settings.expand))) or RESOLVE


def rewriting_by(rewriter: Rewriter) -> Rewriting:
    async def rewriting(turn: LabelledTurn) -> Output:
        return Output.of(await rewriter.arewrite(turn.query, turn.history))

    return rewriting


def _calling(function: Callable[..., Any]) -> Rewriting:
    count = _argument_count(function)

    async def rewriting(turn: LabelledTurn) -> Output:
        history = [{"role": said.role, "content": said.content} for said in turn.history]
        started = time.perf_counter()
        made = await call(function, *(turn.query, history)[:count])
        ms = ms_since(started)
        if isinstance(made, Rewrite):
            return replace(Output.of(made), ms=ms)
        texts = made if isinstance(made, list | tuple) else ["" if made is None else made]
        if not all(isinstance(text, str) for text in texts):
            return Output(error=f"the rewriter must return text or a list of texts, not {made!r:.60}", ms=ms)
        return Output(text=texts[0] if texts else "", variants=tuple(map(Variant, texts[1:])), ms=ms)

    return rewriting


def _argument_count(function: Callable[..., Any]) -> int:
    try:
        signature = inspect.signature(function)
    except ValueError:
        return 1
    for count in (2, 1):
        try:
            signature.bind(*range(count))
        except TypeError:
            continue
        return count
    raise ConfigError(f"A rewriter is called as f(query, history) or f(query), but this one takes {signature}.")
