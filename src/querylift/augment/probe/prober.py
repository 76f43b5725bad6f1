"""The front door of probing."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from querylift.augment import Augmenter
from querylift.augment.probe.baseline import right_before
from querylift.augment.probe.cases import DEFAULT_VARIANTS, Case, add_variants
from querylift.augment.probe.checks import CHECKS, Checker
from querylift.augment.probe.judge import Judge
from querylift.augment.probe.reading import read_cases
from querylift.augment.probe.replies import read_response
from querylift.augment.probe.report import Report
from querylift.augment.probe.run import Run
from querylift.augment.probe.targets import open_target
from querylift.errors import ConfigError, InputError
from querylift.llm import close, connect
from querylift.types import Usage
from querylift.waiting import call, run_sync

_MOST_CONCURRENCY = 100


@dataclass(frozen=True, kw_only=True)
class Prober:
    """Sends questions and their variants to a system, and finds the wordings that break it.

        report = Prober(target="http://127.0.0.1:8000/ask", pass_mark=0.9).run("questions.xlsx")
        assert report.passed, report.conclusion

    `target` is a URL, an HttpTarget, a sync or async function of the query, or a Rewriter with a retriever.
    `judge` is "PROVIDER:MODEL" or a function of the messages. `baseline` is the JSON of an earlier run, whose right
    wordings must stay right. docs/probe.md has the rest.
    """

    target: Any
    answer_path: str = ""
    ids_path: str = ""
    k: int | None = None
    checks: Sequence[str] = ()
    judge: Any = None
    judge_url: str | None = None
    timeout_s: float = 60.0
    concurrency: int = 4
    pass_mark: float | None = None
    baseline: str | Path | None = None

    def __post_init__(self) -> None:
        if unknown := [name for name in self.checks if name not in CHECKS]:
            raise ConfigError(f"There is no check called {unknown[0]!r}. Give a list of any of: {', '.join(CHECKS)}.")
        if self.judge is None and (self.judge_url or "judge" in self.checks):
            raise ConfigError("There is no judge. Name its model, as in --judge openai:gpt-4.1-mini.")
        if self.pass_mark is not None and not 0 <= self.pass_mark <= 1:
            raise ConfigError(f"The pass mark is a share from 0 to 1, such as 0.9, not {self.pass_mark:g}.")
        if not 0 < self.timeout_s < math.inf:
            raise ConfigError(f"The time-out must be a number of seconds above 0, not {self.timeout_s:g}.")
        if not 1 <= self.concurrency <= _MOST_CONCURRENCY:
            raise ConfigError(f"The concurrency must be from 1 to {_MOST_CONCURRENCY}, not {self.concurrency}.")
        if self.k is not None and self.k < 1:
            raise ConfigError(f"k must be 1 or more, not {self.k}.")

    def run(self, cases: str | Path | Iterable[Case], *, on_progress: Callable[[], object] = lambda: None) -> Report:
        """Probe some cases, or those of a file. If none has variants, each gets ten that need no LLM.

        `on_progress` is called after each wording. A system that fails or hangs never raises: see the report.
        """
        return run_sync(self.arun(cases, on_progress=on_progress))

    async def arun(
        self, cases: str | Path | Iterable[Case], *, on_progress: Callable[[], object] = lambda: None
    ) -> Report:
        """`run`, without blocking the event loop."""
        listed: list[Case] = await call(self._prepared, cases)
        before = None if self.baseline is None else await call(right_before, self.baseline, listed)
        async with open_target(self.target, self.k) as target:
            if target.history_fix and any(one.history for case in listed for one in (case.original, *case.variants)):
                raise ConfigError(f"Some questions have a history, and the target takes none. {target.history_fix}")
            llm = None if self.judge is None else await call(connect, self.judge, self.judge_url)
            judge = None if llm is None else Judge(llm)
            run = Run(
                target=target,
                checker=Checker(judge=judge, only=self.checks),
                read=partial(read_response, answer_path=self.answer_path, ids_path=self.ids_path, k=self.k),
                timeout_s=self.timeout_s,
                concurrency=self.concurrency,
                on_progress=on_progress,
            )
            try:
                questions = await run.probe(listed)
            finally:
                if isinstance(self.judge, str):
                    await call(close, llm)
        usage = judge.usage if judge else Usage()
        return Report(target=target.name, questions=questions, pass_mark=self.pass_mark, usage=usage, before=before)

    def _prepared(self, cases: str | Path | Iterable[Case]) -> list[Case]:
        given = read_cases(cases) if isinstance(cases, str | Path) else cases
        listed = [replace(case, id=case.id or str(number)) for number, case in enumerate(given, 1)]
        if not listed:
            raise InputError("There are no questions to send.")
        for check, needs in (("ids", "ids"), ("keywords", "keywords"), ("judge", "reference")):
            if check in self.checks and not any(getattr(case, needs) for case in listed):
                raise InputError(f"The {check} check needs a column of {needs}. Name it with --{needs}-column.")
        return listed if any(case.variants for case in listed) else add_variants(listed, Augmenter(n=DEFAULT_VARIANTS))
