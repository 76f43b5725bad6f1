"""What a log of queries looks like, and what that makes worth trying. It needs no labels."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from querylift import handbook
from querylift.errors import InputError
from querylift.evaluate.advice import advise
from querylift.evaluate.data import check_log_format, is_handbook
from querylift.evaluate.evaluation import Setup, read_settings
from querylift.evaluate.saved import FORMAT
from querylift.evaluate.tuning.choices import plainest
from querylift.expand.periods import find_periods
from querylift.expand.queries import acronyms, count_words, exact_code, is_comparison, query_type
from querylift.files.datasets import LabelledTurn, read_log_turns
from querylift.files.rows import RowError
from querylift.files.sources import display_name
from querylift.llm.replies import sameness
from querylift.rewriter import Rewriter
from querylift.text.glossary import Glossary
from querylift.text.history import MAX_QUERY_CHARACTERS
from querylift.text.language import language
from querylift.text.small_talk import is_small_talk

_GATED_TURNS = 400
_MOST_ACRONYMS, _MOST_REPEATS = 30, 5
_TRAITS = (
    "with_history",
    "repeats",
    "small_talk",
    "glossary_terms",
    "unknown_acronyms",
    "fiscal_periods",
    "comparisons",
    "exact_codes",
)


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Shares are of all the queries. `follow_ups` is None if the log has no histories and no conversation ids.

    `unknown_acronyms` and `most_repeated` count queries, and `worth_trying` gives each suggestion its reason.
    """

    log: str
    queries: int
    lengths: Mapping[str, Mapping[str, float]]
    languages: Mapping[str, float]
    types: Mapping[str, float]
    follow_ups: float | None
    shares: Mapping[str, float]
    unknown_acronyms: Mapping[str, int]
    most_repeated: Mapping[str, int]
    worth_trying: Mapping[str, str]
    warnings: Sequence[str]
    settings: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def profile(log: str | Path, *, settings: Setup = None) -> Profile:
    """Read any table of queries, or one query a line. `settings` may name a glossary and a model. No LLM is asked."""
    given, tally = read_settings(settings), _Tally()
    bad: list[RowError] = []
    local = plainest(given).changed(glossary=given.glossary, retriever=None, reranker=None, embedder=None)
    with Rewriter(**dict(local)) as rewriter:
        for turn in _turns(handbook.TURNS if is_handbook(log) else log, bad):
            tally.add(turn, rewriter.parts.glossary)
        if not (total := len(tally.sizes)):
            raise bad[0] if bad else InputError(f"{display_name(log)} has no queries.")
        gated = [(rewriter.rewrite(turn.query, turn.history).dependence or 0) >= 0.5 for turn in tally.with_history]
    shares = {trait: tally.traits[trait] / total for trait in _TRAITS}
    follow_ups = shares["with_history"] * sum(gated) / len(gated) if gated else None
    languages, types = (
        {name: n / total for name, n in counts.most_common()} for counts in (tally.languages, tally.types)
    )
    percentiles = np.percentile(tally.sizes, [50, 95, 100], axis=0).round(1).T.tolist()
    return Profile(
        log=display_name(log),
        queries=total,
        lengths={
            unit: dict(zip(("P50", "P95", "max"), row, strict=True))
            for unit, row in zip(("words", "characters"), percentiles, strict=True)
        },
        languages=languages,
        types=types,
        follow_ups=follow_ups,
        shares=shares,
        unknown_acronyms=dict(tally.acronyms.most_common(_MOST_ACRONYMS)),
        most_repeated={tally.spellings[key]: n for key, n in tally.asked.most_common(_MOST_REPEATS) if n > 1},
        worth_trying=advise(
            {**shares, **types, "follow_ups": follow_ups or 0, "languages": 1 - max(languages.values())}
        ),
        warnings=[f"Rows that were left out: {len(bad):,}. The first: {bad[0]}"] if bad else [],
        settings=local.to_dict(),
    )


def _turns(log: str | Path, bad: list[RowError]) -> Iterator[LabelledTurn]:
    for turn in read_log_turns(log, unique_ids=False, on_error=bad.append):
        check_log_format(turn)
        yield replace(turn, query=turn.query[:MAX_QUERY_CHARACTERS])


class _Tally:
    """`with_history` is an even sample of such turns, so that the model reads only a few hundred of a large log."""

    def __init__(self) -> None:
        self.traits, self.languages, self.types, self.acronyms, self.asked = (Counter[str]() for _ in range(5))
        self.sizes: list[tuple[int, int]] = []
        self.spellings: dict[str, str] = {}
        self.with_history: list[LabelledTurn] = []
        self._random = random.Random(0)

    def add(self, turn: LabelledTurn, glossary: Glossary) -> None:
        query, key = turn.query, sameness(turn.query)
        unknown = [acronym for acronym in acronyms(query) if acronym not in glossary]
        found = (
            turn.history,
            key in self.asked,
            is_small_talk(query, turn.history),
            glossary.find(query),
            unknown,
            list(find_periods(query)),
            is_comparison(query),
            exact_code(query),
        )
        self.traits.update(trait for trait, has in zip(_TRAITS, found, strict=True) if has)
        if key in self.asked:
            self.spellings.setdefault(key, query)
        self.asked[key] += 1
        self.acronyms.update(unknown)
        self.languages[language(query)] += 1
        self.types[query_type(query)] += 1
        self.sizes.append((count_words(query), len(query)))
        if turn.history and len(self.with_history) < _GATED_TURNS:
            self.with_history.append(turn)
        elif turn.history and (place := self._random.randrange(self.traits["with_history"])) < _GATED_TURNS:
            self.with_history[place] = turn
