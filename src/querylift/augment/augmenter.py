"""Runs generators, the fixed checks and filters over questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from querylift.augment.candidates import Augmented, Candidate, Question
from querylift.augment.checks import Checks, Register
from querylift.augment.glossary_swaps import GlossarySwaps
from querylift.augment.streams import in_turns, until_kept
from querylift.augment.surface import Surface
from querylift.augment.task import Filter, Generator, Task
from querylift.augment.wording import best_first
from querylift.errors import ConfigError, ModelError
from querylift.text.glossary import Glossary
from querylift.waiting import run_sync, stream_concurrently

MOST_VARIANTS = 1000
_OFFERED_PER_PLACE = 3  # How many candidates the filters get to choose from, for each one that is wanted.


@dataclass(frozen=True)
class _Draft:
    """Streams of checked candidates, each with how many to keep of it. They are lazy unless a filter has run."""

    task: Task
    streams: Sequence[tuple[Iterable[Candidate], int]]
    rejected: Sequence[Candidate] = ()


@dataclass(frozen=True, kw_only=True)
class Augmenter:
    """Makes up to `n` variants of each question, taken from the generators in turns.

    Without `n`, each generator gives its own default number. A swap that `glossary` lists is no change of fact,
    and a GlossarySwaps generator lends its own. A model that fails is noted in `errors`, and never raises.

    >>> len(Augmenter(n=5).augment("如何申请年假？").kept)
    5
    """

    generators: Sequence[Generator] = (Surface(),)
    filters: Sequence[Filter] = ()
    n: int | None = None
    seed: int = 0
    glossary: Glossary | None = None
    concurrency: int = 8
    timeout_s: float = 120

    def __post_init__(self) -> None:
        if not self.generators or not all(isinstance(one, Generator) for one in self.generators):
            raise ConfigError("generators must list at least one generator, as in [Surface(), Paraphrases(llm=...)].")
        if not all(isinstance(one, Filter) for one in self.filters):
            raise ConfigError("filters must list filters, as in [Threshold(), Weighted()].")
        if self.n is not None and not 1 <= self.n <= MOST_VARIANTS:
            raise ConfigError(f"n must be from 1 to {MOST_VARIANTS:,} variants of each question, not {self.n:,}.")
        if self.concurrency < 1 or not self.timeout_s > 0:
            raise ConfigError("concurrency and timeout_s must be more than 0.")

    def augment(self, query: str, reference: str = "") -> Augmented:
        return run_sync(self.aaugment(query, reference))

    async def aaugment(self, query: str, reference: str = "") -> Augmented:
        question = Question(query, reference)
        return self._settle(await self._draft(question), Register([question]))

    def augment_all(self, questions: Iterable[Question]) -> Iterator[Augmented]:
        """One result for each question, in order. No wording comes out twice, or repeats one of the questions."""
        questions = list(questions)
        register = Register(questions)
        for draft in stream_concurrently(self._draft, questions, ahead=self.concurrency):
            yield self._settle(draft, register)

    def select(self, query: str, candidates: Iterable[str], reference: str = "") -> Augmented:
        """Put wordings from elsewhere through the checks and the filters."""
        task = Task(Question(query, reference), self.seed, self.timeout_s)
        given = best_first(map(Candidate, candidates), query)
        draft = run_sync(self._sift(task, [(given, len(given))]))
        return self._settle(draft, Register([task.question]))

    async def _draft(self, question: Question) -> _Draft:
        task = Task(question, self.seed, self.timeout_s)
        streams = []
        for generator in self.generators:
            n = self.n or generator.default_n
            try:
                streams.append((await generator.generate(task, n), n))
            except ModelError as error:
                task.errors.append(str(error))
        return await self._sift(task, streams)

    async def _sift(self, task: Task, streams: Sequence[tuple[Iterable[Candidate], int]]) -> _Draft:
        lent = (one.glossary for one in self.generators if isinstance(one, GlossarySwaps))
        checks = Checks(task.question, self.glossary or next(lent, None))
        checked = [(map(checks.apply, stream), n) for stream, n in streams]
        if not self.filters:
            return _Draft(task, checked)
        wanted = self.n or sum(n for _, n in streams)
        pool = list(in_turns(until_kept(stream, _OFFERED_PER_PLACE * n) for stream, n in checked))
        for one in self.filters:
            left, rejected = _parted(pool)
            try:
                pool = [*(await one.sift(task, left, wanted) if left else ()), *rejected]
            except ModelError as error:
                task.errors.append(str(error))
                pool = [*(candidate.dropped("unscored", str(error)) for candidate in left), *rejected]
        left, rejected = _parted(pool)
        return _Draft(task, [(left, wanted)], rejected)

    def _settle(self, draft: _Draft, register: Register) -> Augmented:
        """Drafts are settled one by one and in order, so the same question wins a shared wording on every run."""
        question = draft.task.question
        drawn = in_turns(until_kept((register.claim(question, c) for c in stream), n) for stream, n in draft.streams)
        kept, rejected = _parted(until_kept(drawn, self.n) if self.n else drawn)
        return Augmented(question, kept, (*draft.rejected, *rejected), tuple(draft.task.errors), draft.task.usage)


def _parted(candidates: Iterable[Candidate]) -> tuple[tuple[Candidate, ...], tuple[Candidate, ...]]:
    listed = list(candidates)
    return tuple(one for one in listed if not one.reason), tuple(one for one in listed if one.reason)
