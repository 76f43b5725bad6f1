"""The options that say which test set to read, and how to make its variants."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from querylift.cli.options import ConfigFile, Domain, EmbedderName, LLMName, LLMUrl, Setup
from querylift.errors import ConfigError, InputError

if TYPE_CHECKING:
    from querylift.augment import Augmenter, Question
    from querylift.augment.resume import SavedReplies
    from querylift.config import Settings
    from querylift.config.pool import Pool
    from querylift.files.rows import RowError

T = TypeVar("T")

_AN_LLM = "--llm PROVIDER:MODEL, such as --llm ollama:qwen3:4b"
_GENERATORS = ("surface", "glossary", "llm", "synonym", "follow-up")
_FILTERS = ("weighted", "pareto", "threshold", "judge", "embedding")
_FILTER_OPTIONS = {
    "weight": ("weighted",),
    "min_rouge": ("threshold",),
    "max_bleu": ("threshold",),
    "min_similarity": ("judge", "embedding"),
}


def _share(help: str) -> Any:
    return Option(min=0, max=1, metavar="X", help=help)


@dataclass(frozen=True, kw_only=True)
class Source:
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, XLSX, JSON, JSONL or plain lines, or - for stdin.")]
    sheet: Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")] = None
    query_column: Annotated[str | None, Option(metavar="HEADER", help="If not question, query or 问题.")] = None
    reference_column: Annotated[str | None, Option(metavar="HEADER", help="If not reference, answer or 答案.")] = None
    id_column: Annotated[str | None, Option(metavar="HEADER", help="If not id or 编号.")] = None

    def read(self, on_error: "Callable[[RowError], object]") -> "list[Question]":
        from querylift.augment.questions import read_questions

        columns = {"query": self.query_column, "reference": self.reference_column, "id": self.id_column}
        questions = read_questions(self.file, columns=columns, sheet=self.sheet, on_error=on_error)
        if not questions:
            raise InputError(f"{self.file} has no question that can be used.")
        return questions


@dataclass(frozen=True, kw_only=True)
class Recipe:
    n: Annotated[
        int | None,
        Option(
            "-n",
            metavar="N",
            help="Variants of each question. Default: 10 a generator, 100 for glossary, 3 for follow-up.",
        ),
    ] = None
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same variants.")] = 0
    generator: Annotated[
        list[str] | None,
        Option(
            "--generator",
            "-g",
            metavar="NAMES",
            help=f"Any of {', '.join(_GENERATORS)}, joined by commas. "
            "Default: llm with --llm, glossary with --glossary, and surface with neither.",
        ),
    ] = None
    filter: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help=f"Any of {', '.join(_FILTERS)}, in order. Copies and changed facts always go."),
    ] = None
    weight: Annotated[float | None, _share("For weighted: ROUGE-L's share of the score. Default: 0.7.")] = None
    min_rouge: Annotated[float | None, _share("For threshold: the least ROUGE-L. Default: 0.4.")] = None
    max_bleu: Annotated[float | None, _share("For threshold: BLEU must be below this. Default: 0.3.")] = None
    min_similarity: Annotated[float | None, _share("For judge and embedding: the least score. Default: 0.8.")] = None
    config: ConfigFile = None
    llm: LLMName = None
    llm_url: LLMUrl = None
    embedder: EmbedderName = None
    glossary: Annotated[
        list[str] | None, Option(metavar="FILE", help="Synonym groups: a file, or 'finance'. May be repeated.")
    ] = None
    domain: Domain = None
    deadline_ms: Annotated[float, Option(min=1, metavar="N", help="For each LLM call.")] = 120_000
    concurrency: Annotated[int, Option(min=1, max=256, metavar="N", help="Questions at once.")] = 8

    @contextmanager
    def open(self, saved: "SavedReplies") -> "Iterator[Augmenter]":
        from querylift.config.pool import Pool
        from querylift.waiting import run_sync

        pool = Pool()
        try:
            yield self._augmenter(self.settings(), saved, pool)
        finally:
            run_sync(pool.aclose())

    def settings(self) -> "Settings":
        setup = Setup(
            config=self.config, llm=self.llm, llm_url=self.llm_url, glossary=self.glossary, domain=self.domain
        )
        settings = setup.settings()
        return settings.changed(cache=None, embedder=self.embedder or settings.embedder)

    def names(self, settings: "Settings") -> tuple[list[str], list[str]]:
        """The generators and the filters."""
        implied = [name for name in ("llm", "glossary") if getattr(settings, name)] or ["surface"]
        return _chosen(self.generator, _GENERATORS, "generator") or implied, _chosen(self.filter, _FILTERS, "filter")

    def _augmenter(self, settings: "Settings", saved: "SavedReplies", pool: "Pool") -> "Augmenter":
        from querylift import augment
        from querylift.config.parts import open_glossary
        from querylift.config.services import open_embedder, open_llm

        generators, filters = self.names(settings)
        for option, users in _FILTER_OPTIONS.items():
            if getattr(self, option) is not None and not set(users) & set(filters):
                raise ConfigError(f"--{option.replace('_', '-')} has no effect without --filter {' or '.join(users)}.")
        model = open_llm(settings, None, pool)
        llm, domain = model and saved.around(model), settings.domain
        glossary = open_glossary(settings.glossary) if settings.glossary else None
        makers: dict[str, Callable[[], Any]] = {
            "surface": augment.Surface,
            "glossary": lambda: augment.GlossarySwaps(glossary=_needed(glossary, "glossary", "--glossary FILE")),
            "llm": lambda: augment.Paraphrases(llm=_needed(llm, "llm", _AN_LLM), domain=domain),
            "synonym": lambda: augment.Synonyms(llm=_needed(llm, "synonym", _AN_LLM), domain=domain),
            "follow-up": lambda: augment.FollowUps(llm=llm, domain=domain),
            "weighted": lambda: augment.Weighted(**self._given("weighted")),
            "pareto": augment.Pareto,
            "threshold": lambda: augment.Threshold(**self._given("threshold")),
            "judge": lambda: augment.Judge(llm=_needed(llm, "judge", _AN_LLM), domain=domain, **self._given("judge")),
            "embedding": lambda: augment.Embedding(
                embedder=_needed(open_embedder(settings.embedder, pool), "embedding", "--embedder MODEL"),
                **self._given("embedding"),
            ),
        }
        return augment.Augmenter(
            generators=[makers[name]() for name in generators],
            filters=[makers[name]() for name in filters],
            n=self.n,
            seed=self.seed,
            glossary=glossary,
            concurrency=self.concurrency,
            timeout_s=self.deadline_ms / 1000,
        )

    def _given(self, filter: str) -> dict[str, float]:
        values = {option: getattr(self, option) for option, users in _FILTER_OPTIONS.items() if filter in users}
        return {option: value for option, value in values.items() if value is not None}


def _needed(part: T | None, name: str, option: str) -> T:
    if part is None:
        raise ConfigError(f"'{name}' cannot run yet. Add {option}.")
    return part


def _chosen(given: Sequence[str] | None, choices: Sequence[str], kind: str) -> list[str]:
    from querylift.config.settings import check_name

    names = ",".join(given or ()).lower().replace("_", "-").replace(",", " ").split()
    for name in names:
        check_name(name, choices, kind)
    return list(dict.fromkeys(names))
