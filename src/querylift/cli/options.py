"""The options that commands share. A command takes a whole group by naming its class as a parameter's type."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from querylift.errors import ConfigError

if TYPE_CHECKING:
    from querylift.config import Settings
    from querylift.rewriter import Rewriter

AsJson = Annotated[bool, Option("--json", help="Print the whole result as JSON.")]
Explain = Annotated[bool, Option("--explain", help="Show what each stage did, why, and how long it took.")]
ConfigFile = Annotated[Path | None, Option("--config", "-c", metavar="FILE", help="A querylift.toml.")]
LLMName = Annotated[
    str | None, Option(metavar="PROVIDER:MODEL", help="Such as openai:gpt-4.1-mini or ollama:qwen3:4b.")
]
LLMUrl = Annotated[str | None, Option(metavar="URL", help="The LLM's server, if not the provider's usual.")]
Domain = Annotated[str | None, Option(metavar="TEXT", help="The subject area, for the LLM's prompts.")]
EmbedderName = Annotated[
    str | None, Option(metavar="MODEL", help="A sentence-transformers model, or openai:MODEL or ollama:MODEL.")
]


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What to build a Rewriter from: a config file, and options that override it."""

    config: ConfigFile = None
    llm: LLMName = None
    llm_url: LLMUrl = None
    writer: Annotated[
        Literal["auto", "builtin", "llm"] | None,
        Option(case_sensitive=False, help="Who rewrites. auto: the built-in model when sure, or else the LLM."),
    ] = None
    model: Annotated[Path | None, Option(metavar="DIR", help="Your own model, in place of the built-in one.")] = None
    expand: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="Any of terms, multi-query, hyde, step-back, decompose, translate, acronyms, feedback and ensemble, "
            "joined by commas, or auto for the router.",
        ),
    ] = None
    glossary: Annotated[
        list[str] | None, Option(metavar="FILE", help="Terms to expand: a file, or 'finance'. May be repeated.")
    ] = None
    domain: Domain = None
    deadline_ms: Annotated[
        float | None,
        Option(metavar="N", help="For one whole query. Default: 3000 with an LLM, 10000 if it expands, else none."),
    ] = None

    def settings(self) -> "Settings":
        from querylift.config import Settings, read_config

        given = {name: value for name, value in asdict(self).items() if value is not None and name != "config"}
        settings = read_config(self.config) if self.config else Settings()
        if self.llm and self.llm.partition(":")[0] != str(settings.llm).partition(":")[0] and settings.llm:
            # The file's URL is another provider's server, which must not be sent this one's key.
            given.setdefault("llm_url", None)
        return settings.changed(**given)


@dataclass(frozen=True, kw_only=True)
class Store:
    """What to search, and how."""

    corpus: Annotated[
        Path | None, Option(metavar="PATH", help="A JSONL or CSV file, or a folder of Markdown, text and PDF.")
    ] = None
    mode: Annotated[
        Literal["bm25", "dense", "hybrid"] | None,
        Option(case_sensitive=False, help="How to search the corpus. Default: bm25, or hybrid with --embedder."),
    ] = None
    embedder: EmbedderName = None
    reranker: Annotated[str | None, Option(metavar="MODEL", help="A cross-encoder, or a rerank API's URL.")] = None
    fusion: Annotated[
        Literal["rrf", "score"] | None, Option(case_sensitive=False, help="Fuse by rank (the default) or by score.")
    ] = None

    def applied_to(self, settings: "Settings") -> "Settings":
        given = {name: value for name in ("embedder", "reranker", "fusion") if (value := getattr(self, name))}
        configured = _as_table(settings.retriever)
        own_corpus = configured if "corpus" in configured else {}
        corpus = self.corpus or own_corpus.get("corpus")
        if self.mode and not corpus:
            raise ConfigError("--mode says how to search a corpus, and there is none. Add --corpus PATH.")
        if corpus and (self.corpus or self.mode or self.embedder):
            mode = self.mode or own_corpus.get("type", "bm25")
            mode = "hybrid" if self.embedder and not self.mode and mode == "bm25" else mode
            table = {**(own_corpus if mode == own_corpus.get("type") else {}), "type": mode, "corpus": corpus}
            if mode != "bm25" and (embedder := self.embedder or own_corpus.get("embedder")):
                table["embedder"] = embedder
            given["retriever"] = table
        return settings.changed(**given)


def open_rewriter(settings: "Settings") -> "Rewriter":
    from querylift.rewriter import Rewriter

    return Rewriter(**dict(settings))


def _as_table(retriever: Any) -> Mapping[str, Any]:
    if isinstance(retriever, str) and "://" not in retriever:
        return {"corpus": retriever}
    return retriever if isinstance(retriever, Mapping) else {}
