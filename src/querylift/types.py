"""The values that every part of querylift passes around, and the protocols through which the parts meet."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol, runtime_checkable

Filter = Mapping[str, Any]
Message = Mapping[str, str]


class Status(StrEnum):
    """What resolve did. Anything but SUCCESS_REWRITTEN leaves the query as it came, byte for byte."""

    BYPASS_EMPTY_HISTORY = "BYPASS_EMPTY_HISTORY"
    BYPASS_CHITCHAT = "BYPASS_CHITCHAT"
    BYPASS_CLASSIFIER_INDEPENDENT = "BYPASS_CLASSIFIER_INDEPENDENT"
    BYPASS_MODEL_UNCHANGED = "BYPASS_MODEL_UNCHANGED"
    BYPASS_SHADOW = "BYPASS_SHADOW"
    SUCCESS_REWRITTEN = "SUCCESS_REWRITTEN"
    ROLLBACK_LENGTH_EXPLODED = "ROLLBACK_LENGTH_EXPLODED"
    ROLLBACK_ENTITY_HALLUCINATION = "ROLLBACK_ENTITY_HALLUCINATION"
    ROLLBACK_INTENT_CHANGED = "ROLLBACK_INTENT_CHANGED"
    ROLLBACK_FORMAT_FAILURE = "ROLLBACK_FORMAT_FAILURE"
    FALLBACK_UNSURE = "FALLBACK_UNSURE"
    FALLBACK_TIMEOUT = "FALLBACK_TIMEOUT"
    FALLBACK_MODEL_ERROR = "FALLBACK_MODEL_ERROR"


@dataclass(frozen=True)
class Turn:
    """One message of a conversation. The role is "user" or "assistant"."""

    role: str
    content: str


# The step of the variant that holds a follow-up's likely words in no order, which only a lexical store can use.
KEYWORDS = "keywords"


@dataclass(frozen=True)
class Variant:
    """One more thing to search for. A "passage" is made-up text, and must never be shown as fact."""

    text: str
    kind: Literal["query", "passage"] = "query"
    step: str = ""
    weight: float = 1.0


@dataclass(frozen=True)
class Event:
    """One line of a trace: what a stage did, why, how long it took, and the texts that it turned down."""

    step: str
    outcome: str
    reason: str = ""
    ms: float = 0.0
    rejected: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """Where a restored span came from: `rewrite.text[start:end]` is `history[turn][turn_start:turn_end]`."""

    text: str
    start: int
    end: int
    turn: int
    turn_start: int
    turn_end: int


@dataclass(frozen=True)
class Usage:
    """What was spent on LLMs. A reply from the cache counts as a hit, with no call and no tokens."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_hits: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cache_hits + other.cache_hits,
        )


@dataclass(frozen=True)
class Rewrite:
    """What the user typed (`query`), what to search for (`text` and `variants`), and how that was decided.

    `dependence` is the gate's probability that the turn needs its history, or None if the gate did not run.
    """

    query: str
    text: str
    status: Status
    variants: tuple[Variant, ...] = ()
    sources: tuple[Source, ...] = ()
    trace: tuple[Event, ...] = ()
    usage: Usage = Usage()
    ms: float = 0.0
    dependence: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Hit:
    """One retrieved passage. A higher score is better, and `found_by` lists the texts that found it."""

    id: str
    score: float
    text: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    found_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Results:
    """What a search returns: the fused hits, and the rewrite behind them, whose trace covers the search too."""

    rewrite: Rewrite
    hits: tuple[Hit, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Verdict:
    """The guard's answer. When it is not ok, `status` is the rollback and `reason` names the fault."""

    ok: bool
    reason: str = ""
    status: Status | None = None

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Reply:
    """An LLM's answer, without its reasoning. `truncated` means that it ran into the length cap."""

    text: str
    usage: Usage = Usage()
    truncated: bool = False


@dataclass(frozen=True)
class Context:
    """What every step of one call shares. `deadline` is a moment on `time.monotonic()`."""

    history: tuple[Turn, ...] = ()
    deadline: float | None = None
    filter: Filter | None = None

    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0.0, self.deadline - time.monotonic())


@runtime_checkable
class Step(Protocol):
    """One stage of a pipeline. It returns a new Rewrite with its own variants, events and usage added."""

    @property
    def name(self) -> str: ...

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite: ...


@runtime_checkable
class LLM(Protocol):
    """A chat model. It raises ModelError on failure, and retries only until `deadline` (see Context)."""

    @property
    def name(self) -> str: ...

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        deadline: float | None = None,
    ) -> Reply: ...


@runtime_checkable
class Embedder(Protocol):
    """Texts in, one vector for each out."""

    @property
    def name(self) -> str: ...

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]: ...


@runtime_checkable
class Retriever(Protocol):
    """A store to search. `lexical` says that it matches words, which decides what it is asked."""

    @property
    def lexical(self) -> bool: ...

    async def retrieve(self, query: str, k: int, filter: Filter | None = None) -> Sequence[Hit]: ...
