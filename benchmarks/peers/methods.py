"""Who takes part. A tool is imported only when its turn comes."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from importlib import import_module
from typing import Any, Literal

from querylift.evaluate.outputs import Output
from querylift.files.datasets import LabelledTurn
from querylift.search import BM25
from querylift.types import Rewrite

DEPTH = 10

Work = Callable[[LabelledTurn], Output]


@dataclass(frozen=True)
class Method:
    """A control is a floor or a ceiling, and a baseline is a rival that needs no library."""

    label: str
    side: Literal["control", "baseline", "peer", "ours"]
    module: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)


FOLLOW_UPS = {
    "raw": Method("raw query", "control"),
    "joined": Method("previous question joined", "baseline"),
    "langchain": Method("LangChain", "peer", "with_langchain"),
    "llama-index": Method("LlamaIndex", "peer", "with_llama_index"),
    "builtin": Method("querylift, built-in", "ours", "with_querylift", {"writer": "builtin"}),
    "llm": Method("querylift, same LLM", "ours", "with_querylift", {"writer": "llm"}),
    "both": Method("querylift, both", "ours", "with_querylift", {"writer": "auto"}),
    "reference": Method("reference rewrite (ceiling)", "control"),
}
EXPANSION = {
    "raw": FOLLOW_UPS["raw"],
    "langchain": Method("LangChain MultiQueryRetriever", "peer", "with_langchain"),
    "llama-index": Method("LlamaIndex QueryFusionRetriever", "peer", "with_llama_index"),
    "llama-index-rrf": Method("LlamaIndex, reciprocal rank", "peer", "with_llama_index", {"mode": "reciprocal_rerank"}),
    "llm": Method("querylift, multi-query", "ours", "with_querylift"),
    "llm-score": Method("querylift, fused by score", "ours", "with_querylift", {"fusion": "score"}),
}


def previous_question_joined(turn: LabelledTurn) -> str:
    questions = [said.content for said in turn.history if said.role == "user"]
    return " ".join([*questions[-1:], turn.query])


_TEXTS = {"raw": lambda turn: turn.query, "joined": previous_question_joined, "reference": lambda turn: turn.rewrite}


def open_rewriter(name: str, model: str, url: str) -> Work:
    if name in _TEXTS:
        return lambda turn: Output(text=_TEXTS[name](turn))
    method = FOLLOW_UPS[name]
    rewrite = import_module(method.module).follow_ups(model, url, **method.options)

    def work(turn: LabelledTurn) -> Output:
        made = rewrite(turn.query, [asdict(said) for said in turn.history])
        return Output.of(made) if isinstance(made, Rewrite) else Output(text=made)

    return work


def open_expander(name: str, model: str, url: str, bm25: BM25) -> Work:
    if name == "raw":
        return lambda turn: Output(hits=tuple(hit.id for hit in bm25.search(turn.query, DEPTH)))
    method = EXPANSION[name]
    search = import_module(method.module).expansion(model, url, bm25, DEPTH, **method.options)
    return lambda turn: Output(hits=tuple(search(turn.query)))
